"""Users and tags to choose from, for someone who knows none by name."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from arcrec.bundle.contents import Bundle
from arcrec.bundle.strings import MISSING
from arcrec.recommender.items import LiveItems
from arcrec.schemas.answers import Json
from arcrec.schemas.requests import TagQuery


def shuffled_users(bundle: Bundle) -> Iterator[str]:
    """Every user id in random order. Those with seen items to judge a list by come first."""
    random = np.random.default_rng()
    has_seen = np.diff(bundle.history.seen.offsets) > 0
    for group in (has_seen, ~has_seen):
        for user_row in random.permutation(np.flatnonzero(group)):
            yield bundle.user_ids.strings[user_row]


def find_tags(items: LiveItems, request: TagQuery) -> Json:
    """The fields of `schemas.answers.TagCounts`."""
    part = request.q.casefold()
    found = [(tag, count) for tag, count in _tag_counts(items).items() if part in tag.casefold()]
    found.sort(key=lambda pair: (pair[0] != request.q, -pair[1], pair[0]))
    tags = [{"tag": tag, "items": count} for tag, count in found[: request.k]]
    return {"tags": tags, "total": len(found)}


def _tag_counts(items: LiveItems) -> Counter[str]:
    """For each tag, how many items that can be recommended carry it now."""
    listing, learnt = items.bundle.listing, items.learnt
    as_trained = np.pad(~items.hidden[:learnt], (0, len(listing.ids) - learnt))
    counts: Counter[str] = Counter()
    changed = [
        item_id for item_id, item in items.facts.items() if item.like or item.tags is not None
    ]
    for item_id, row in zip(changed, items.rows(changed).tolist(), strict=True):
        if row != MISSING and not items.hidden[row]:
            counts.update(items.described(item_id)["tags"])
            if row < learnt:
                as_trained[row] = False
    tag_rows = listing.tags.rows[np.repeat(as_trained, np.diff(listing.tags.offsets))]
    totals = np.bincount(tag_rows, minlength=len(listing.tag_names)).tolist()
    return counts + Counter(dict(zip(items.loaded.tag_names, totals, strict=True)))
