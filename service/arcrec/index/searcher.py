"""Answers top-k queries from a model and its index."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy import ascontiguousarray, empty  # Each `np.` would add 1% to a search.

from arcrec.arrays import Floats, Mask, NamedArrays, RowLists, Rows
from arcrec.errors import BundleError, InputError
from arcrec.index.kinds import PROPOSERS, Efforts, parse_parameters
from arcrec.index.options import IndexInfo
from arcrec.index.proposals import Proposals
from arcrec.index.scanning import scan
from arcrec.index.scanning.codes import open_layout
from arcrec.index.scanning.scan import EXHAUSTIVE, SHORT_LIST
from arcrec.index.scanning.scoring import NO_ROWS, REFUSED, Items, refusal, score_rows, true_scores
from arcrec.index.scanning.scratch import Scratches
from arcrec.index.scanning.subsets import Subset, restrict
from arcrec.model import Model

__all__ = ["NO_ROWS", "Searcher", "Subset", "true_scores"]

FEW_HIDDEN = 0.01  # a subset that lacks at most this share of the items counts as a long list
FILTER_BOOST = 1.25  # more effort than the filters that were tried needed, for those that were not
BYTES_PER_MICROSECOND = 15_000
_INT32, _FLOAT32 = np.dtype(np.int32), np.dtype(np.float32)
_EXACT = (EXHAUSTIVE,) * 4


class Searcher:
    """Every answer holds min(k, eligible) distinct rows with their true scores.

    They are ordered by score descending, then by row. Safe to share between threads.
    """

    def __init__(self, model: Model, info: IndexInfo, arrays: NamedArrays) -> None:
        try:
            self._items = Items.of(model.metric, model.item_vectors, model.item_biases)
            settings, self._efforts = parse_parameters(info.kind, info.parameters)
        except InputError as error:
            raise BundleError(f"the index does not fit its bundle: {error}") from error
        items, self._dim = self._items.vectors.shape
        self._info, self._shape = info, (self._dim,)
        layout = open_layout(arrays, items, self._dim)
        self._scratches = Scratches(items, self._dim, len(layout.cells.starts) - 1)
        self.proposals = (
            Proposals(model, info, settings, arrays) if info.kind in PROPOSERS else None
        )
        everything = np.broadcast_to(np.True_, items)
        self._everything = Subset(self._items, everything, items, layout, _by_sort(self._efforts))

    def search(
        self,
        query: Floats,
        k: int,
        excluded: Rows = NO_ROWS,
        subset: Subset | None = None,
        biased: bool = True,
        effort: float | None = None,
    ) -> tuple[Rows, Floats]:
        """The best k rows of `subset` that are not `excluded`, and their scores.

        An `effort` overrides the tuned one. The search itself takes a few microseconds, so this
        method avoids every Python call that it can.
        """
        if subset is None:
            subset = self._everything
        elif subset.items is not self._items:
            raise _foreign_subset()
        if effort is None:
            effort = subset.efforts[(k > SHORT_LIST) + (0 if biased else 2)]
        query = ascontiguousarray(query, _FLOAT32)
        if query.shape != self._shape:
            raise refusal(query, self._dim)
        if excluded is not NO_ROWS:
            excluded = ascontiguousarray(excluded, _INT32).ravel()
        if not 0 <= k <= subset.size:
            k = min(_not_negative(k), subset.size)
        rows, scores = empty(k, _INT32), empty(k, _FLOAT32)
        searched, scratch = subset.pinned.address, self._scratches.address
        if self.proposals and effort != EXHAUSTIVE:
            request = (query, excluded, subset.allowed, biased, effort)
            if self.proposals.fill(scratch, request, rows, scores):
                return rows, scores
            effort = EXHAUSTIVE
        count = self._scan(searched, scratch, query, excluded, biased, effort, rows, scores)
        if count == k:
            return rows, scores
        if count == REFUSED:
            raise refusal(query, self._dim)
        return rows[:count], scores[:count]

    def search_exact(
        self,
        query: Floats,
        k: int,
        excluded: Rows = NO_ROWS,
        subset: Subset | None = None,
        biased: bool = True,
    ) -> tuple[Rows, Floats]:
        return self.search(query, k, excluded, subset, biased, EXHAUSTIVE)

    def search_many(
        self,
        queries: Floats,
        k: int,
        excluded: RowLists,
        subset: Subset | None = None,
        biased: bool = True,
        effort: float | None = None,
    ) -> tuple[Rows, Floats]:
        """What `search` gives for each query, as (queries, k) arrays padded with -1 and -inf."""
        subset = subset or self._everything
        if subset.items is not self._items:
            raise _foreign_subset()
        if effort is None:
            effort = subset.efforts[(k > SHORT_LIST) + (0 if biased else 2)]
        queries = ascontiguousarray(queries, np.float32)
        if queries.shape != (len(excluded), self._dim):
            raise InputError(f"must have shape {len(excluded), self._dim}", "queries")
        rows = np.full((len(queries), _not_negative(k)), -1, np.int32)
        scores = np.full((len(queries), k), -np.inf, np.float32)
        done = 0
        if not self.proposals or effort == EXHAUSTIVE:
            lists = (
                ascontiguousarray(excluded.offsets, np.int64).ravel(),
                ascontiguousarray(excluded.rows, np.int32).ravel(),
            )
            state = subset.pinned.address, self._scratches.address
            done = scan.compiled_many()(*state, queries, lists, biased, effort, rows, scores)
        for number in range(done, len(queries)):  # The kernel stops at a query that it refuses.
            found, values = self.search(
                queries[number], k, excluded[number], subset, biased, effort
            )
            rows[number, : len(found)], scores[number, : len(found)] = found, values
        return rows, scores

    def score(self, query: Floats, rows: Rows, biased: bool = True) -> Floats:
        return score_rows(self._items, query, rows, biased)

    def candidates(self, query: Floats, count: int, effort: float | None = None) -> Rows:
        """The index's own distinct rows for a list of `count`: unranked, and possibly too few."""
        if self.proposals is None:
            return self.search(query, count, effort=effort)[0]
        self.score(query, NO_ROWS)  # refuses a bad query
        effort = self._efforts.effort if effort is None else effort
        return self.proposals.raw(np.asarray(query, np.float32), count, effort)

    def subset(self, allowed: Mask) -> Subset:
        """Prepares searches among the rows where `allowed` (items,) is true."""
        whole = self._everything
        if allowed.shape != (whole.size,) or allowed.dtype != np.bool_:
            raise InputError(f"must be {whole.size} booleans", "allowed")
        size = int(np.count_nonzero(allowed))
        if size == whole.size:
            return replace(whole, allowed=allowed)
        layout = restrict(whole.layout, allowed)
        _, wide, _, wide_similar = whole.efforts
        efforts: tuple[float, ...] = (wide, wide, wide_similar, wide_similar)
        if size < whole.size * (1 - FEW_HIDDEN):
            # Only cells adapt their search to a filter; other indexes would lose recall unnoticed.
            efforts = _EXACT if self.proposals else tuple(map(_boosted, efforts))
        return Subset(self._items, allowed, size, layout, efforts)

    def warm(self) -> None:
        """Compiles or loads every kernel that a single search can reach."""
        query = np.ones(self._dim, np.float32)
        self.score(query, NO_ROWS)
        self.search(query, 1, effort=0.0)
        self.search_exact(query, 1)

    def cost(self, k: int, subset: Subset | None = None) -> float:
        """Roughly how many microseconds a search takes."""
        subset = subset or self._everything
        size, layout = subset.size, subset.layout
        k = min(k, size)
        depth = max(k, 1) / SHORT_LIST * self._everything.size / max(size, 1)
        share = self._info.scanned_share * depth**0.6 if len(layout.cells.means.codes) else 1
        scanning = layout.blocks.codes.nbytes * min(share, 1) / BYTES_PER_MICROSECOND
        return (50 if self.proposals else 4) + 0.15 * k + scanning

    @property
    def blocks_scanned(self) -> int:
        """By this thread's searches so far: a measure of work that does not depend on a clock."""
        return int(self._scratches.mine.tally[0])

    @cached_property
    def _scan(self) -> Callable[..., int]:
        return scan.compiled_one()


def _not_negative(k: int) -> int:
    if k < 0:
        raise InputError("must not be negative", "k")
    return k


def _foreign_subset() -> InputError:
    return InputError("was prepared for another model", "subset")


def _boosted(effort: float) -> float:
    return effort if effort == EXHAUSTIVE else effort * FILTER_BOOST


def _by_sort(efforts: Efforts) -> tuple[float, ...]:
    """The effort for short and long lists with the bias, then for those without."""
    plain, wide, similar = (
        EXHAUSTIVE if effort is None else effort
        for effort in (efforts.effort, efforts.wide_effort, efforts.similar_effort)
    )
    both = EXHAUSTIVE if EXHAUSTIVE in (wide, similar) else max(wide, similar)
    return plain, wide, similar, both
