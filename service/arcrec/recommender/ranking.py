"""The result contract: exactly min(k, eligible) distinct items, best first, ties by row."""

from dataclasses import dataclass

import numpy as np

from arcrec.arrays import Floats, Rows
from arcrec.recommender.items import LiveItems, Selection
from arcrec.recommender.rowsets import union, within, without

Ranked = tuple[Rows, Floats]


@dataclass(slots=True)
class Eligible:
    """The items in `selection`, less `excluded`, within `only`. Both lists are ascending."""

    selection: Selection
    excluded: Rows
    only: Rows | None = None

    def among(self, rows: Rows) -> Rows:
        rows = without(rows[self.selection.allowed[rows]], self.excluded)
        return rows if self.only is None else within(rows, self.only)

    def rows(self) -> Rows:
        """All of them, ascending."""
        if self.only is not None:
            return self.among(self.only)
        allowed = self.selection.allowed.copy()
        allowed[self.excluded] = False
        return np.flatnonzero(allowed).astype(np.int32)


def by_popularity(items: LiveItems, eligible: Eligible, k: int) -> Ranked:
    if eligible.only is not None:
        rows = eligible.rows()
        return _best(k, (rows, items.popularity[rows]))
    leaders = eligible.selection.popular[: k + len(eligible.excluded)]
    rows = without(leaders, eligible.excluded)[:k]
    return rows, items.popularity[rows]


def by_score(
    items: LiveItems, eligible: Eligible, k: int, query: Floats, biased: bool = True
) -> Ranked:
    if eligible.only is not None:
        rows = eligible.rows()
        return _best(k, (rows, items.scores(query, rows, biased)))
    selection, excluded = eligible.selection, eligible.excluded
    if not items.overlay.ids:
        return items.loaded.searcher.search(query, k, excluded, selection.subset, biased)
    learnt = excluded[: excluded.searchsorted(items.learnt)]
    found = items.loaded.searcher.search(query, k, learnt, selection.subset, biased)
    placed = without(selection.placed, excluded)
    return _best(k, found, (placed, items.scores(query, placed, biased)))


def with_bonuses(
    items: LiveItems, eligible: Eligible, k: int, query: Floats, own: Rows, bonuses: Floats
) -> Ranked:
    """As `by_score`, where the ascending rows `own` gain `bonuses`. Those are scored exactly."""
    rows = eligible.among(own)
    scores = items.scores(query, rows) + bonuses[own.searchsorted(rows)]
    others = Eligible(eligible.selection, union(eligible.excluded, own), eligible.only)
    return _best(k, (rows, scores), by_score(items, others, k, query))


def _best(k: int, *parts: Ranked) -> Ranked:
    rows, scores = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
    order = np.lexsort((rows, -scores))[:k]
    return rows[order], scores[order]
