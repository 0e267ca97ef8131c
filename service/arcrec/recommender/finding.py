"""Finding items by title."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from arcrec.bundle.strings import MISSING
from arcrec.errors import NotFoundError
from arcrec.recommender.items import LiveItems
from arcrec.schemas.answers import Json
from arcrec.schemas.requests import ItemQuery

_ROWS_AT_ONCE = 256  # Enough to filter quickly, and few enough to stop soon after k are found.


def read_item(items: LiveItems, item_id: str) -> Json:
    if not items.knows(item_id):
        raise NotFoundError(f"no item {item_id!r}", "id")
    return items.described(item_id)


def find_items(items: LiveItems, request: ItemQuery) -> Json:
    """The item with that id, then those whose titles hold every word, most popular first."""
    words = request.q.casefold().split()

    def wanted(item: Json) -> bool:
        return (
            (item["id"] == request.q or _holds(item["title"], words))
            and item["hidden"] == request.hidden
            and set(request.tag) <= set(item["tags"])
        )

    exact = [request.q] if items.knows(request.q) else []
    others = (item_id for item_id in _shortlist(items, request, words) if item_id != request.q)
    found = filter(wanted, map(items.described, chain(exact, others)))
    return {"items": list(islice(found, request.k))}


def _holds(title: str | None, words: list[str]) -> bool:
    return all(map((title or "").casefold().__contains__, words))


def _shortlist(items: LiveItems, request: ItemQuery, words: list[str]) -> Iterator[str]:
    """Every item that may match, passing over most of the rest without describing them."""
    listing, learnt = items.bundle.listing, items.learnt
    changed = list(items.facts)
    changed_rows = listing.ids.rows(changed)
    is_retitled = np.array([item.title is not None for item in items.facts.values()], np.bool_)
    retitled = changed_rows[is_retitled & (changed_rows != MISSING)]
    possible = items.loaded.title_sieve.may_hold(words)
    possible[retitled] = True
    possible[:learnt] &= (items.carrying(request.tag) & (items.hidden == request.hidden))[:learnt]
    popular = items.loaded.popular
    unlearnt = learnt + np.flatnonzero(possible[learnt:])
    rows = np.concatenate([popular[possible.take(popular)], unlearnt], dtype=np.int32)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[start : start + _ROWS_AT_ONCE]
        for item_id, title in zip(
            listing.ids.strings.take(some), listing.titles.take(some), strict=True
        ):
            if item_id in items.facts or _holds(title, words):
                yield item_id
    yield from (changed[position] for position in np.flatnonzero(changed_rows == MISSING))
