"""The geometry-aware inverted index (after Bhowmik et al.), with one-hot slots.

Each coordinate z of a vector at length 1 falls in the slot ⌊d · z + ½⌋. An item is a candidate if
it shares a slot with the query on any coordinate.
"""

from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from arcrec.arrays import Floats, NamedArrays, Rows, unit
from arcrec.compiled import INNER, OUTER, kernel
from arcrec.index.papers.budgeted import BucketIndex, sphere_points
from arcrec.index.papers.candidates import Candidates, add, add_all, begin
from arcrec.index.papers.checks import finite, rows_below, starts_of
from arcrec.index.papers.heap import Heap, pop, push, replace_cheapest
from arcrec.index.protocol import Job, Settings

FINEST = 10_000


class InvertedSettings(Settings):
    resolution: int | None = Field(None, ge=2, le=FINEST, description="d: slots in a unit")

    def sized_for(self, items: int, dim: int) -> Settings:
        # Evenly spread items share a slot with about 0.28 · dim^1.5 / d of the others.
        usual = max(2, min(round(16 * dim**1.5), items // 2, FINEST))
        return InvertedSettings(resolution=self.resolution or usual)


class Postings(NamedTuple):
    rows: Rows  # (dim · items,): for each coordinate, all rows in order of their slots
    starts: Rows  # (dim, 2d + 2): where each slot starts among its coordinate's rows
    means: Floats  # (dim,): the items' mean slot


class Inverted(BucketIndex):
    """Effort 0 reads the query's own slots; more goes on to those that add most to a score."""

    settings_type: ClassVar[type[Settings]] = InvertedSettings

    @staticmethod
    def build(points: Floats, settings: InvertedSettings, job: Job) -> NamedArrays:
        resolution = settings.resolution or 2
        slots = np.floor(resolution * unit(points).T.astype(np.float64) + 0.5) + resolution
        slots = slots.astype(np.int16, order="C")
        sizes = [np.bincount(own + 1, minlength=2 * resolution + 2) for own in slots]
        return sphere_points(points) | {
            "slot_rows": np.argsort(slots, axis=1, kind="stable").astype(np.int32).ravel(),
            "slot_starts": np.cumsum(sizes, axis=1, dtype=np.int32),
            "slot_means": slots.mean(axis=1).astype(np.float32),
        }

    def __init__(
        self, arrays: NamedArrays, settings: InvertedSettings, items: int, dim: int
    ) -> None:
        postings = Postings(
            rows_below(arrays, "slot_rows", (dim * items,), items),
            starts_of(arrays, "slot_starts", (dim, 2 * (settings.resolution or 2) + 2), items),
            finite(arrays, "slot_means", (dim,)),
        )
        super().__init__(arrays, (items, dim), postings, _look_up, partial(Heap.with_room, dim))


@kernel(**OUTER)
def _look_up(
    postings: Postings, found: Candidates, queue: Heap, point: Floats, excluded: Rows, budget: int
) -> int:
    begin(found, excluded)
    if budget >= len(found.costs):
        return add_all(found)
    resolution = postings.starts.shape[1] // 2 - 1
    square, listed = 0.0, 0
    for coordinate in range(len(point)):
        square += np.float64(point[coordinate]) * point[coordinate]
    for coordinate in range(len(point)):
        slot = np.floor(resolution * (point[coordinate] / np.sqrt(square)) + 0.5) + resolution
        if 0 <= slot <= 2 * resolution:  # A query without a direction has no slots.
            listed = _add_slot(postings, found, listed, coordinate, np.int64(slot))
    return listed if listed >= budget else _widen(postings, found, queue, point, listed, budget)


@kernel(**INNER)
def _add_slot(
    postings: Postings, found: Candidates, listed: Any, coordinate: Any, slot: Any
) -> Any:
    first, starts = coordinate * len(found.costs), postings.starts
    start, stop = first + starts[coordinate, slot], first + starts[coordinate, slot + 1]
    return add(found, listed, postings.rows, start, stop)


@kernel(**INNER)
def _widen(
    postings: Postings, found: Candidates, queue: Heap, point: Floats, listed: Any, budget: int
) -> Any:
    """Walks each coordinate inwards from the end that the query favours, greatest gain first.

    An entry of the queue is coordinate · 2^15 + slot.
    """
    last, waiting = postings.starts.shape[1] - 2, 0
    for coordinate in range(len(point)):
        slot = last if point[coordinate] > 0 else 0
        waiting = push(queue, waiting, np.float32(-np.inf), (coordinate << 15) + slot)
    while waiting and listed < budget:
        coordinate, slot = queue.entries[0] >> 15, queue.entries[0] & (1 << 15) - 1
        listed = _add_slot(postings, found, listed, coordinate, slot)
        slot = _next_slot(postings.starts, coordinate, slot, point[coordinate] > 0)
        if 0 <= slot <= last:
            loss = point[coordinate] * (postings.means[coordinate] - np.float32(slot))
            replace_cheapest(queue, waiting, loss, (coordinate << 15) + slot)
        else:
            waiting = pop(queue, waiting)
    return listed


@kernel(**INNER)
def _next_slot(starts: Rows, coordinate: Any, slot: Any, downwards: bool) -> Any:
    """The next slot that holds a row, or one past the end. Gallops, since most may be empty."""
    step, last = (-1 if downwards else 1), starts.shape[1] - 1
    edge = slot + (not downwards)
    level, stride = starts[coordinate, edge], 1
    while stride:
        further = edge + step * stride
        if 0 <= further <= last and starts[coordinate, further] == level:
            edge, stride = further, 2 * stride
        else:
            stride >>= 1
    return edge - downwards
