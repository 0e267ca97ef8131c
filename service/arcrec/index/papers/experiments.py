"""The indexes as the papers measure them: raw lists that may be short, with their work and time."""

from collections.abc import Callable
from itertools import starmap
from time import thread_time
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arcrec.arrays import Floats, NamedArrays, RowLists, Rows
from arcrec.errors import InputError
from arcrec.index.kinds import parse_parameters
from arcrec.index.options import Parameters
from arcrec.index.papers import PAPER_INDEXES
from arcrec.index.papers.budgeted import BucketIndex, BudgetedIndex
from arcrec.index.papers.candidates import Points, squared_lengths
from arcrec.index.papers.hashes import MATCHING_WIDTH, Hashes
from arcrec.index.protocol import Job
from arcrec.index.reduction import Reduction, centre_of, directions, item_terms, reduce_items
from arcrec.index.scanning.scoring import true_scores
from arcrec.index.searcher import Searcher
from arcrec.model import Model


class RawLists(NamedTuple):
    rows: Rows  # (queries, k), best first, padded with -1
    scores: Floats  # (queries, k): true scores, padded with -inf
    scanned: NDArray[np.int64]  # (queries,): distinct items scored; excluded ones are not
    seconds: float  # a query, at one query a call; set it beside `exact_seconds`


class RawIndex:
    """One of `lsh`, `kd-tree`, `pca-tree` and `inverted`, built without tuning.

    Without `reduce`, it indexes the vectors as they are: biases, and for a dot product lengths,
    play no part in finding candidates. `lsh` then hashes a Euclidean model by L2.
    """

    def __init__(
        self, model: Model, kind: str, parameters: Parameters, reduce: bool = True, seed: int = 0
    ) -> None:
        if kind not in PAPER_INDEXES:
            raise InputError(f"must be one of {', '.join(PAPER_INDEXES)}", "kind")
        if kind == "lsh":
            parameters = {"width": _width_for(model, reduce)} | parameters
        settings, efforts = parse_parameters(kind, parameters)
        self._model, self._effort = model, efforts.effort or 0.0
        self.points, self.reduction = points_of(model, reduce)
        points, centre = self.points, self.reduction.centre
        settings = settings.sized_for(*points.shape)
        arrays = PAPER_INDEXES[kind].build(points, settings, Job(seed, 1))
        self.index: BudgetedIndex = PAPER_INDEXES[kind](arrays, settings, *points.shape)
        scoring = Points.arrays(model.item_vectors - centre, -item_terms(model, centre)[0])
        self._by_score = Points.open(scoring, *model.item_vectors.shape)

    def lists(
        self,
        queries: Floats,
        k: int,
        excluded: RowLists,
        effort: float | None = None,
        pool: int = 0,
    ) -> RawLists:
        """Each query's best k candidates by the model's score. Nothing widens a short list.

        `effort` is the KD-tree's c; 0, the default, is the plain lookup of the other three. `lsh`
        and `inverted` rank all that they find. A tree hands over its nearest max(k, `pool`).

        The clock covers the lookup, the scoring of candidates and the choice of the best. It
        leaves out making the query's point, and rounding and ordering the chosen few's scores.
        """
        queries = np.ascontiguousarray(queries, np.float32)
        if queries.shape != (len(excluded), self._model.dim) or not np.isfinite(queries).all():
            raise InputError(f"must be {len(excluded)} x {self._model.dim} and finite", "queries")
        effort = self._effort if effort is None else effort
        if k < 1 or not effort >= 0:
            raise InputError(f"k must be at least 1 and effort at least 0, not {k} and {effort}")
        seconds, found = self._timed_scans(queries, k, excluded, effort, max(k, pool))
        rows = np.full((len(queries), k), -1, np.int32)
        scores = np.full((len(queries), k), -np.inf, np.float32)
        items = (self._model.metric, self._model.item_vectors, self._model.item_biases)
        for number, (candidates, _) in enumerate(found):
            if self.reduction.tails is None and not isinstance(self.index, BucketIndex):
                # A tree also hands over near ties, which the true score must not get to choose.
                gaps = self.points[candidates] - self.reduction.point(queries[number])
                candidates = candidates[np.argsort(squared_lengths(gaps))[: max(k, pool)]]
            values = true_scores(*items, queries[number], candidates)
            best = np.lexsort((candidates, -values))[:k]
            rows[number, : len(best)], scores[number, : len(best)] = candidates[best], values[best]
        scanned = np.array([count for _, count in found], np.int64)
        return RawLists(rows, scores, scanned, seconds / max(len(queries), 1))

    def _timed_scans(
        self, queries: Floats, k: int, excluded: RowLists, effort: float, pool: int
    ) -> tuple[float, list[tuple[Rows, int]]]:
        points = [self.reduction.point(query) for query in queries]
        lists = [excluded[number] for number in range(len(queries))]
        calls: list[tuple[Any, ...]]
        scan: Callable[..., tuple[Rows, int]]
        if isinstance(self.index, BucketIndex):
            targets = directions(self._model.metric, queries, self.reduction.centre) / 2
            scan = self.index.scan_by
            calls = [
                (self._by_score, target, point, k, effort, own)
                for target, point, own in zip(targets, points, lists, strict=True)
            ]
        else:
            scan = self.index.scan
            calls = [(point, pool, effort, own) for point, own in zip(points, lists, strict=True)]
        found = [(rows.copy(), scanned) for rows, scanned in starmap(scan, calls)]
        return _seconds(scan, calls), found


def exact_seconds(searcher: Searcher, queries: Floats, k: int, excluded: RowLists) -> float:
    """What the exact scan takes for a query, timed in the same way as `RawIndex.lists`."""
    calls = [(query, k, excluded[number]) for number, query in enumerate(queries)]
    _seconds(searcher.search_exact, calls[:100])
    return _seconds(searcher.search_exact, calls) / max(len(calls), 1)


def hash_codes(
    model: Model, count: int, seed: int, reduce: bool = False
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The (users, count) and (items, count) hash values, for ranking by how many differ.

    They are L2 for a Euclidean model without `reduce`, and otherwise signs.
    """
    items, reduction = points_of(model, reduce)
    users = model.user_vectors
    if reduce:
        users = np.array([reduction.point(user) for user in users]).reshape(-1, reduction.dim)
    hashes = Hashes.draw(items, count, _width_for(model, reduce), seed)
    return hashes.codes(users), hashes.codes(items)


def points_of(model: Model, reduce: bool) -> tuple[Floats, Reduction]:
    """The items as an index sees them, and what turns a query into a point among them."""
    points, centre = model.item_vectors, centre_of(model.item_vectors)
    tails: NamedArrays = {}
    if reduce:
        queries = model.user_vectors if len(model.user_vectors) else points
        points, tails = reduce_items(model, centre, queries)
    return points, Reduction.open(model, tails | {"centre": centre}, reduce)


def _seconds(function: Callable[..., Any], calls: list[tuple[Any, ...]]) -> float:
    """Of this thread's CPU time, which other work on the machine disturbs least."""
    started = thread_time()
    for arguments in calls:
        function(*arguments)
    return thread_time() - started


def _width_for(model: Model, reduce: bool) -> float:
    return MATCHING_WIDTH if model.metric == "euclidean" and not reduce else 0
