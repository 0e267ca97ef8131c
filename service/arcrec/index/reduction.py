"""Turns any score rule and bias into a question that an index can answer.

Every rule is an inner product plus a term that belongs to the item. With c the items' centre,

    cosine, dot    q · x + b         = q · (x - c) + b                      + a constant
    euclidean      -|q - x|² + b     = 2(q - c) · (x - c) + b - |x - c|²    + a constant

The byte codes hold x - c and the term. Other indexes get the term as a coordinate, and one more
that gives all items the same length (Bachrach et al., "Speeding up the Xbox recommender system
using a Euclidean transformation for inner-product spaces"), so that the best is the nearest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self, get_args

import numpy as np

from arcrec.arrays import Floats, NamedArrays, unit
from arcrec.compiled import OUTER, entry_point, kernel
from arcrec.index.protocol import stored
from arcrec.index.scanning.scoring import COSINE, EUCLIDEAN, refusal
from arcrec.model import Metric, Model


def centre_of(vectors: Floats) -> Floats:
    """A median, which one wild item cannot drag away from all the others."""
    return np.median(vectors[:: len(vectors) // 1024 + 1], axis=0).astype(np.float32)


def item_terms(model: Model, centre: Floats) -> Floats:
    """(2, items): each item's own term, with its bias and without."""
    plain = np.zeros(len(model.item_vectors))
    if model.metric == "euclidean":
        centred = model.item_vectors - centre
        plain = -np.einsum("id,id->i", centred, centred, dtype=np.float64)
    return np.stack([plain + model.item_biases, plain], dtype=np.float32)


def directions(metric: Metric, queries: Floats, centre: Floats) -> Floats:
    """What multiplies x - c in the score of each query."""
    if metric == "euclidean":
        return 2 * (queries - centre)
    return unit(queries) if metric == "cosine" else queries


@dataclass(frozen=True)
class Reduction:
    """Maps queries to the points of an index. Switched off, vectors are their own points."""

    metric: Metric
    centre: Floats  # (dim,)
    tails: Floats | None  # (2, added): a query's added coordinates, with the bias and without

    @classmethod
    def open(cls, model: Model, arrays: NamedArrays, reduce: bool) -> Self:
        centre = stored(arrays, "centre", np.float32, (model.dim,))
        tails = stored(arrays, "query_tails", np.float32, (2, None)) if reduce else None
        return cls(model.metric, centre, tails)

    @cached_property
    def dim(self) -> int:
        return len(self.centre) + (0 if self.tails is None else self.tails.shape[1])

    def point(self, query: Floats, biased: bool = True) -> Floats:
        """Refuses a query that is not finite."""
        query, point = np.ascontiguousarray(query, np.float32), np.empty(self.dim, np.float32)
        fits = query.shape == self.centre.shape
        if not (fits and _compiled_point()(*self._frames[biased], query, point)):
            raise refusal(query, len(self.centre))
        return point

    @cached_property
    def _frames(self) -> list[tuple[int, Floats, Floats]]:
        """The kernel's first arguments, without the bias and with it."""
        tails = np.empty((2, 0), np.float32) if self.tails is None else self.tails
        return [(get_args(Metric).index(self.metric), self.centre, tail) for tail in tails[::-1]]


@cache
def _compiled_point() -> Callable[..., int]:
    return entry_point(_point, 0, *[np.empty(0, np.float32)] * 4)


@kernel(**OUTER)
def _point(metric: int, centre: Floats, tail: Floats, query: Floats, point: Floats) -> bool:
    """The query's direction and then `tail`, at length 1. Without a tail, only cosine scales."""
    moved = 1.0 if metric == EUCLIDEAN and len(tail) else 0.0
    square = tail_square = 0.0
    for coordinate in range(len(query)):
        square += (query[coordinate] - moved * centre[coordinate]) ** 2
    for coordinate in range(len(tail)):
        tail_square += np.float64(tail[coordinate]) ** 2
    scale = 1 / np.sqrt(square) if metric == COSINE and square else 1 + moved
    length = np.sqrt(scale * scale * square + tail_square)
    shrink = 1 / length if len(tail) and length else 1.0
    for coordinate in range(len(query)):
        point[coordinate] = (query[coordinate] - moved * centre[coordinate]) * scale * shrink
    for coordinate in range(len(tail)):
        point[len(query) + coordinate] = tail[coordinate] * shrink
    return bool(square < np.inf)


def reduce_items(model: Model, centre: Floats, queries: Floats) -> tuple[Floats, NamedArrays]:
    """The items as points of length 1, and the arrays from which `Reduction` opens."""
    if model.metric == "cosine" and np.ptp(model.item_biases) == 0:
        return model.item_vectors, {"query_tails": np.empty((2, 0), np.float32)}
    vectors = model.item_vectors - centre if model.metric == "euclidean" else model.item_vectors
    item_length = typical_length(vectors)
    query_length = typical_length(directions(model.metric, queries, centre))
    columns, tails = [vectors], []
    for term, applies in ((item_terms(model, centre)[1], (1, 1)), (model.item_biases, (1, 0))):
        if (reach := float(np.ptp(term)) / 2) > 0:
            # Only the product of the two coordinates counts. This split adds least to the
            # lengths of items and queries, and so keeps angles as far apart as they can be.
            weight = float(np.sqrt(reach * query_length / item_length))
            columns.append(((term - term.min() - reach) / weight)[:, None])
            tails.append(np.multiply(applies, weight))
    points = np.concatenate(columns, axis=1)
    squares = np.einsum("id,id->i", points, points, dtype=np.float64)
    points = np.concatenate([points, np.sqrt(squares.max() - squares)[:, None]], 1, dtype="f4")
    return unit(points), {"query_tails": np.stack([*tails, (0, 0)], axis=1).astype(np.float32)}


def typical_length(vectors: Floats) -> float:
    squares = np.einsum("id,id->i", vectors, vectors, dtype=np.float64)
    return float(np.sqrt(squares.mean())) or 1.0
