"""Lists for many users at once."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from arcrec.arrays import Floats, Mask, Rows
from arcrec.bundle.strings import MISSING
from arcrec.cores import available_cores
from arcrec.facts import NO_FACTS, UserFacts
from arcrec.recommender.answering import rank
from arcrec.recommender.items import LiveItems
from arcrec.schemas.answers import Json, Source
from arcrec.schemas.requests import RecommendRequest
from arcrec.state.store import Store

SOURCES: tuple[Source, ...] = get_args(Source)
_BATCH_ENTRIES = 40_000


@dataclass(frozen=True)
class Lists:
    """Line n of each array is the answer for `user_ids[n]`."""

    user_ids: Sequence[str]
    item_ids: Sequence[str]  # by item row; the same list in every batch
    rows: Rows  # (users, k), best first; MISSING past the end of a short list
    scores: Floats  # (users, k)
    sources: NDArray[np.uint8]  # positions in SOURCES
    titles: Sequence[str | None] | None = None  # by item row, with `details`
    tags: Sequence[list[str]] | None = None  # likewise

    def answers(self) -> Iterator[Json]:
        """For each user: `user_id`, `source`, and `items` with their `id` and `score`."""
        for line, user_id in enumerate(self.user_ids):
            pairs = zip(self.rows[line].tolist(), self.scores[line].tolist(), strict=True)
            items = [self._entry(row, score) for row, score in pairs if row >= 0]
            yield {"user_id": user_id, "source": SOURCES[self.sources[line]], "items": items}

    def _entry(self, row: int, score: float) -> Json:
        entry: Json = {"id": self.item_ids[row], "score": score}
        if self.titles is not None and self.tags is not None:
            entry["title"], entry["tags"] = self.titles[row], self.tags[row]
        return entry


def rank_many(
    items: LiveItems,
    request: RecommendRequest,
    user_ids: Sequence[str] | None,
    store: Store | None,
    threads: int | None,
) -> Iterator[Lists]:
    """In order, holding only a few batches at a time. Without `user_ids`, for every known user."""
    item_ids = items.ids(np.arange(len(items.hidden), dtype=np.int32))
    details = items.details(item_ids) if request.details else (None, None)
    size = max(_BATCH_ENTRIES // request.k, 1)

    def ranked(batch: Sequence[str]) -> Lists:
        mark = items.bundle.manifest.mark
        facts = store.read_users(batch, mark) if store else [NO_FACTS] * len(batch)
        if user_ids is None and any(user.erased for user in facts):
            kept = [n for n, user in enumerate(facts) if user.events or not user.erased]
            batch, facts = [batch[n] for n in kept], [facts[n] for n in kept]
        return Lists(batch, item_ids, *_ranked(items, request, batch, facts), *details)

    batches = _everyone(items, store, size) if user_ids is None else _split(user_ids, size)
    threads = threads or available_cores()
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Lists]] = deque()
        for batch in batches:
            pending.append(pool.submit(ranked, batch))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _split(user_ids: Sequence[str], size: int) -> Iterator[Sequence[str]]:
    return (user_ids[start : start + size] for start in range(0, len(user_ids), size))


def _everyone(items: LiveItems, store: Store | None, size: int) -> Iterator[Sequence[str]]:
    """The bundle's users, then those known only from events."""
    known = items.bundle.user_ids
    for start in range(0, len(known), size):
        yield known.strings.take(np.arange(start, min(start + size, len(known)), dtype=np.int32))
    if store:
        newcomers: set[str] = set()
        for events in store.scan_events(store.mark().number):
            senders = list({user_id for user_id, _ in events})
            newcomers.update(senders[n] for n in np.flatnonzero(known.rows(senders) == MISSING))
        yield from _split(sorted(newcomers), size)


def _ranked(
    items: LiveItems, request: RecommendRequest, user_ids: Sequence[str], facts: list[UserFacts]
) -> tuple[Rows, Floats, NDArray[np.uint8]]:
    bundle, k = items.bundle, min(request.k, len(items.hidden))
    rows = np.full((len(user_ids), k), MISSING, np.int32)
    scores = np.zeros(rows.shape, np.float32)
    sources = np.full(len(user_ids), SOURCES.index("model"), np.uint8)
    user_rows = bundle.user_ids.rows(user_ids)
    plain = _plain(items, request, user_rows, facts)
    if plain.any():
        rows[plain], scores[plain] = items.loaded.searcher.search_many(
            bundle.model.user_vectors[user_rows[plain]],
            k,
            bundle.history.seen.take(user_rows[plain]),
            items.selection(request.tags).subset,
        )
    for line in np.flatnonzero(~plain).tolist():
        outcome = rank(items, request, user_ids[line], facts[line])
        found, values = outcome.ranked
        rows[line, : len(found)], scores[line, : len(found)] = found, values
        sources[line] = SOURCES.index(outcome.source)
    return rows, scores, sources


def _plain(
    items: LiveItems, request: RecommendRequest, user_rows: Rows, facts: list[UserFacts]
) -> Mask:
    """The users for whom `rank` comes down to one search that leaves out their seen items."""
    bundle = items.bundle
    bare = RecommendRequest(**request.model_dump(include={"k", "seen", "tags", "details"}))
    if (
        request != bare
        or (request.seen or items.loaded.default_seen) != "exclude"
        or items.overlay.ids
    ):
        return np.zeros(len(user_rows), np.bool_)
    offsets = bundle.history.disliked.offsets
    unchanged = np.fromiter((user is NO_FACTS for user in facts), np.bool_, len(facts))
    plain: Mask = (
        unchanged & (user_rows != MISSING) & (offsets[user_rows] == offsets[user_rows + 1])
    )
    return plain
