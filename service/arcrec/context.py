"""How context moves a query: a posterior mean, in closed form, for every score rule.

    query = start + Σ wᵢ (anchorᵢ - start) / (κ + Σ |wᵢ|)

`start` is the prior for a visitor, and κ says how many items `start` is worth. One click therefore
moves a visitor a little way from the prior, and a long history leaves the prior behind.

An item's anchor is a linear map of its vector. One item tells only a broad taste and many tell a
fine one, so the map goes from a broad to a sharp one as Σ |wᵢ| grows.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from arcrec.arrays import Floats, Rows, frozen
from arcrec.compiled import BRIEF, kernel, unchecked
from arcrec.errors import InputError
from arcrec.lanes import LANES, prefetch
from arcrec.model import Anchors, ContextConstants
from arcrec.weighting import Weighting

_HISTORY_AGAINST_A_REQUEST = 2
_HALF_SHARP = 10.0  # With this many items, the two maps count alike.
_VECTOR = frozen(np.empty(0, np.float32))


class Space(NamedTuple):
    """`Anchors`, and the vectors of the model's items and then of those placed since."""

    prior: Floats
    centre: Floats
    maps: Floats
    learnt: Floats
    placed: Floats

    @classmethod
    def of(cls, anchors: Anchors, learnt: Floats, placed: Floats | None = None) -> Self:
        arrays = anchors.prior, anchors.centre, anchors.maps, learnt
        return cls._make(
            map(np.ascontiguousarray, (*arrays, learnt[:0] if placed is None else placed))
        )


def live_weighting(weighting: Weighting, half_life: float) -> Weighting:
    """The training's weighting, with the half-life that suits one user's latest events."""
    return Weighting(**{**weighting.model_dump(), "half_life": half_life})


def start_weight(constants: ContextConstants, seen_items: int) -> float:
    """κ against stored events, for a vector learnt from `seen_items` items; 0 for the prior."""
    return constants.prior_weight + constants.history_weight * math.sqrt(seen_items)


def request_weight(constants: ContextConstants, is_prior: bool) -> float:
    """κ against a request's own items. They say what is wanted now, however long the history."""
    return constants.prior_weight + (0 if is_prior else _HISTORY_AGAINST_A_REQUEST)


def moved(start: Floats, weight: float, space: Space, rows: Rows, weights: Floats) -> Floats:
    """`start` (dim,), worth `weight` items, pulled to each row, or pushed if its weight is < 0."""
    summed, query = np.zeros(len(start), np.float32), np.empty(len(start), np.float32)
    _move()(start, weight, rows, weights, *space, summed, query)
    return query


def blended(query: Floats, context_vector: Floats, share: float) -> Floats:
    """(1 - share)·query + share·context_vector, both at the query's length."""
    own, other = query.astype(np.float64), context_vector.astype(np.float64)
    length = math.sqrt(own @ own) or math.sqrt(other @ other)
    blend = (1 - share) * own + (share * length / math.sqrt(other @ other)) * other
    if math.sqrt(blend @ blend) < 1e-6 * length:
        raise InputError("cancels the query out at this context_weight", "context_vector")
    return np.asarray(blend, np.float32)


@unchecked(
    *(_VECTOR, 0.0, np.empty(0, np.int32), _VECTOR),
    *(_VECTOR, _VECTOR, _VECTOR[None, None], _VECTOR[None], _VECTOR[None]),
    *(_VECTOR, _VECTOR),
)
@kernel(**BRIEF)
def _move(
    start: Floats,
    weight: float,
    rows: Rows,
    weights: Floats,
    prior: Floats,
    centre: Floats,
    maps: Floats,
    learnt: Floats,
    placed: Floats,
    summed: Floats,
    query: Floats,
) -> None:
    dim, net, evidence = len(start), 0.0, 0.0
    for row in rows:
        for axis in range(0, dim, LANES):
            prefetch(learnt, np.int64(row) * dim + axis)
    for position in range(len(rows)):
        row = rows[position]
        vector = learnt[row] if row < len(learnt) else placed[row - len(learnt)]
        net, evidence = net + weights[position], evidence + abs(weights[position])
        for axis in range(dim):
            summed[axis] += weights[position] * (vector[axis] - centre[axis])
    total = weight + evidence
    for axis in range(dim):
        query[axis] = start[axis] + np.float32(net / total) * (prior[axis] - start[axis])
    sharpness = evidence / (evidence + _HALF_SHARP)
    for line in range(dim):
        broad = np.float32(summed[line] * (1 - sharpness) / total)
        sharp = np.float32(summed[line] * sharpness / total)
        for axis in range(dim):
            query[axis] += broad * maps[0, line, axis] + sharp * maps[1, line, axis]
