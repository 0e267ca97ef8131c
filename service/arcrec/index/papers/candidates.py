"""What the four searches do alike: list each row once, and keep the nearest of those listed."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from arcrec.arrays import Floats, NamedArrays, Rows
from arcrec.compiled import INNER, OUTER, kernel
from arcrec.index.papers.checks import finite
from arcrec.index.papers.heap import Heap, replace_cheapest
from arcrec.lanes import LANES, load, prefetch, splat, store, total, whole_lanes

# Of the squared lengths. Costs this close may be in the wrong order, so both rows are kept.
ROUNDING = np.float32(4e-6)
_AHEAD = 12  # rows fetched before their turn


class Points(NamedTuple):
    """A row's cost for a target t is term - 2 t · vector: the squared distance, less |t|²."""

    vectors: Floats  # (items · dim + 16,): the tail lets the last one be read in whole lanes
    terms: Floats  # (items,)
    reach: float  # the largest term's size

    @staticmethod
    def arrays(vectors: Floats, terms: NDArray[Any]) -> NamedArrays:
        return {
            "points": np.concatenate([vectors.ravel(), np.zeros(LANES)], dtype=np.float32),
            "point_terms": terms.astype(np.float32),
        }

    @classmethod
    def open(cls, arrays: NamedArrays, items: int, dim: int) -> Self:
        terms = finite(arrays, "point_terms", (items,))
        vectors = finite(arrays, "points", (items * dim + LANES,))
        return cls(vectors, terms, float(np.abs(terms).max()))


class Candidates(NamedTuple):
    """One thread's working memory."""

    rows: Rows  # those listed so far
    costs: Floats  # beside `rows`
    marks: NDArray[np.uint8]  # by row: the latest search that met it; last, the current search
    best: Heap  # the lowest costs so far, negated
    target: Floats  # the query, padded with zeros
    block: Floats  # (16,): the costs of the rows that were last scored together

    @classmethod
    def with_room(cls, items: int, dim: int) -> Self:
        return cls(
            np.empty(items + 1, np.int32),
            np.empty(items, np.float32),
            np.zeros(items + 1, np.uint8),
            Heap.with_room(items),
            np.zeros(whole_lanes(dim), np.float32),
            np.empty(LANES, np.float32),
        )


def squared_lengths(vectors: NDArray[Any]) -> NDArray[np.float64]:
    return np.asarray(np.einsum("id,id->i", vectors, vectors, dtype=np.float64))


def on_sphere(points: Floats) -> bool:
    """Whether every point has length 1, or 0, as a cosine model's item without a direction has."""
    squares = squared_lengths(points)
    return bool(((np.abs(squares - 1) < 1e-4) | (squares == 0)).all())


@kernel(**INNER)
def begin(found: Candidates, excluded: Rows) -> None:
    """Starts a search in which `excluded` count as met. One in 255 has to clear the marks."""
    marks = found.marks
    items = len(marks) - 1
    if marks[items] == 255:
        for row in range(items + 1):
            marks[row] = 0
    marks[items] += 1
    for position in range(len(excluded)):
        if 0 <= excluded[position] < items:
            marks[excluded[position]] = marks[items]


@kernel(**INNER)
def add(found: Candidates, listed: Any, rows: Rows, start: Any, stop: Any) -> Any:
    """Lists those of `rows[start:stop]` that are new, and returns the list's length."""
    mark = found.marks[-1]
    for position in range(start, stop):
        row = np.uint32(rows[np.uint64(position)])
        found.rows[np.uint64(listed)] = row
        listed += found.marks[row] != mark
        found.marks[row] = mark
    return listed


@kernel(**INNER)
def add_all(found: Candidates) -> int:
    listed = 0
    for row in range(len(found.costs)):
        found.rows[listed] = row
        listed += found.marks[row] != found.marks[-1]
    return listed


@kernel(**INNER)
def aim(found: Candidates, count: int, reach: float) -> tuple[Any, Any]:
    """Prepares to keep `count` rows. Returns the target's squared length and the costs' slack."""
    for position in range(count):
        found.best.costs[position] = -np.inf
    squares = splat(np.float32(0))
    for start in range(0, len(found.target), LANES):
        squares = squares + load(found.target, start) * load(found.target, start)
    return total(squares), ROUNDING * (total(squares) + np.float32(reach))


@kernel(**INNER)
def offer(found: Candidates, count: int, cost: Any) -> Any:
    """Notes a cost, and returns the `count`-th lowest so far."""
    if cost < -found.best.costs[0]:
        replace_cheapest(found.best, count, -cost, 0)
    return -found.best.costs[0]


@kernel(**INNER)
def keep(found: Candidates, listed: Any, ceiling: Any) -> int:
    """Moves the rows that cost no more than `ceiling` to the front, and returns how many."""
    kept = 0
    for position in range(listed):
        found.rows[np.uint64(kept)] = found.rows[position]
        kept += not found.costs[position] > ceiling
    return kept


@kernel(**OUTER)
def keep_nearest(points: Points, found: Candidates, target: Floats, listed: int, count: int) -> int:
    """Cuts the list down to the `count` cheapest, and any that may tie with them."""
    dim = len(target)
    for coordinate in range(dim):
        found.target[coordinate] = target[coordinate]
    ceiling, (_, slack) = np.float32(np.inf), aim(found, count, points.reach)
    for position in range(listed):
        row = np.uint32(found.rows[position])
        later = found.rows[np.uint64(min(position + _AHEAD, listed - 1))]
        products = splat(np.float32(0))
        for lane in range(0, dim, LANES):
            prefetch(points.vectors, later * dim + lane)
            vector = load(points.vectors, np.int64(row) * dim + lane)
            products = products + vector * load(found.target, lane)
        found.costs[position] = points.terms[row] - np.float32(2) * total(products)
        ceiling = offer(found, count, found.costs[position])
    return keep(found, listed, ceiling + slack)


@kernel(**INNER)
def project(vector: Floats, axes: Floats, shifts: Floats, out: Floats) -> None:
    """out = vector @ axes + shifts, where the last three are whole lanes wide."""
    width = len(shifts)
    for start in range(0, width, LANES):
        sums = load(shifts, start)
        for coordinate in range(len(axes)):
            sums = sums + load(axes, coordinate * width + start) * splat(vector[coordinate])
        store(out, start, sums)
