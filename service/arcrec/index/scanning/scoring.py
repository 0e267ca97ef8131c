"""True scores: the one place where a rule and a bias become a number that a user sees."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import NDArray

from arcrec.arrays import Floats, Rows, frozen
from arcrec.compiled import INNER, OUTER, entry_point, kernel
from arcrec.errors import InputError
from arcrec.lanes import LANES, load, prefetch, splat, store, to_double, total, whole_lanes
from arcrec.model import Metric

COSINE, DOT, EUCLIDEAN = range(3)  # in the order of `Metric`
NO_ROWS: Rows = frozen(np.empty(0, np.int32))
REFUSED = -1  # what a kernel returns for a query that cannot be scored
LONGEST_QUERY = 1e18  # its square still fits a float32
_AHEAD = 6  # rows between the one being fetched and the one being scored

Doubles = NDArray[np.float64]


class Items(NamedTuple):
    metric: int
    vectors: Floats  # (items, dim)
    biases: Floats  # (items,)

    @classmethod
    def of(cls, metric: Metric, vectors: Floats, biases: Floats) -> Self:
        if vectors.ndim != 2 or biases.shape != vectors.shape[:1]:
            raise InputError(f"vectors {vectors.shape} and biases {biases.shape} do not match")
        return cls(
            get_args(Metric).index(metric),
            np.ascontiguousarray(vectors, np.float32),
            np.ascontiguousarray(biases, np.float32),
        )


NO_ITEMS = Items(COSINE, np.empty((0, 1), np.float32), np.empty(0, np.float32))


def refusal(query: Floats, dim: int) -> InputError:
    """Says what is wrong with a query that a kernel cannot take."""
    if query.shape != (dim,):
        cause = f"must hold {dim} numbers, not {' x '.join(map(str, query.shape))}"
    elif not np.isfinite(query).all():
        cause = "must hold only finite numbers that fit a float32"
    elif query.any():
        cause = f"must be shorter than {LONGEST_QUERY:g}"
    else:
        cause = "must not be all zeros, which has no direction"
    return InputError(cause, "vector")


def true_scores(
    metric: Metric, vectors: Floats, biases: Floats, query: Floats, rows: Rows
) -> Floats:
    """rule(query, vectors[rows]) + biases[rows], bit for bit as a search gives them."""
    return score_rows(Items.of(metric, vectors, biases), query, rows, biased=True)


def score_rows(items: Items, query: Floats, rows: Rows, biased: bool) -> Floats:
    query = np.ascontiguousarray(query, np.float32)
    rows = np.ascontiguousarray(rows, np.int32).ravel()
    scores = np.empty(len(rows), np.float32)
    dim = items.vectors.shape[1]
    if query.shape != (dim,):
        raise refusal(query, dim)
    done = _compiled_score_rows()(items, query, np.zeros(whole_lanes(dim)), rows, biased, scores)
    if done == REFUSED:
        raise refusal(query, dim)
    if done < len(rows):
        raise IndexError(f"row {rows[done]} is not among the {len(items.vectors)} items")
    return scores


@cache
def _compiled_score_rows() -> Callable[..., int]:
    floats = np.empty(0, np.float32)
    return entry_point(_score_rows, NO_ITEMS, floats, np.empty(0), NO_ROWS, True, floats)


@kernel(**OUTER)
def _score_rows(
    items: Items, query: Floats, target: Doubles, rows: Rows, biased: bool, scores: Floats
) -> int:
    if not take_query(items.metric, query, target):
        return REFUSED
    for position in range(len(rows)):
        if not 0 <= rows[position] < len(items.vectors):
            return position
        fetch_item(items, np.int64(rows[min(position + _AHEAD, len(rows) - 1)]))
        scores[position] = true_score(items, target, np.int64(rows[position]), biased)
    return len(rows)


@kernel(**INNER)
def take_query(metric: int, query: Floats, target: Doubles) -> bool:
    """Copies `query` to `target`, whose padding is zero; for cosine at length 1. False if bad."""
    for coordinate in range(len(query)):
        target[coordinate] = query[coordinate]
    squares = splat(0.0)
    for start in range(0, len(target), LANES):
        squares = squares + load(target, start) * load(target, start)
    length = np.sqrt(total(squares))
    if metric != COSINE:
        return bool(length < LONGEST_QUERY)
    if not 0 < length < np.inf:
        return False
    for start in range(0, len(target), LANES):
        store(target, start, load(target, start) * splat(1 / length))
    return True


@kernel(**INNER)
def true_score(items: Items, target: Doubles, row: Any, biased: bool) -> np.float32:
    """Summed in float64 in a fixed order and rounded once, so it is the same on every CPU."""
    dim = items.vectors.shape[1]
    whole = dim & -LANES
    distance = items.metric == EUCLIDEAN
    sums = splat(0.0)
    for start in range(0, whole, LANES):
        ours, theirs = load(target, start), to_double(load(items.vectors, row * dim + start))
        sums = sums + ((ours - theirs) * (theirs - ours) if distance else ours * theirs)
    score = total(sums)
    for coordinate in range(whole, dim):
        our, their = target[coordinate], items.vectors[row, coordinate]
        score += (our - their) * (their - our) if distance else our * their
    return np.float32(score + items.biases[row] if biased else score) + np.float32(0)  # never -0


@kernel(**INNER)
def fetch_item(items: Items, row: Any) -> None:
    """Starts to fetch what `true_score` will read, so that the cache misses of a list overlap."""
    dim = items.vectors.shape[1]
    for start in range(0, dim, LANES):
        prefetch(items.vectors, row * dim + start)
    prefetch(items.biases, row)
