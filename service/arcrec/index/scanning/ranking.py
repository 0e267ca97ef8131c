"""Eligibility and order, for candidates from any index."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from arcrec.arrays import Floats, Rows
from arcrec.compiled import INNER, kernel
from arcrec.index.scanning.scoring import Doubles, Items, true_score

Keys = NDArray[np.int64]  # a score and a row each, packed so that the best is the smallest
Taken = NDArray[np.uint8]  # a bit for each row that is excluded or already a candidate
_RUN = 160


@kernel(**INNER)
def pack(score: np.float32, row: Any) -> Any:
    """A key that sorts by score descending, then by row ascending."""
    bits = np.int64(np.float32(score).view(np.int32))
    return (~(bits ^ ((bits >> 31) & 0x7FFFFFFF)) << 32) | row


@kernel(**INNER)
def score_of(key: Any) -> Any:
    bits = ~(key >> 32)
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF)).view(np.float32)


@kernel(**INNER)
def row_of(key: Any) -> Any:
    return key & 0x7FFFFFFF


@kernel(**INNER)
def take(taken: Taken, row: Any) -> bool:
    """Marks `row`, and tells whether it was still free."""
    before = taken[row >> 3]
    taken[row >> 3] = before | (1 << (row & 7))
    return bool((before >> (row & 7)) & 1 == 0)


@kernel(**INNER)
def exclude(taken: Taken, excluded: Rows) -> None:
    for position in range(len(excluded)):
        if 0 <= excluded[position] >> 3 < len(taken):
            take(taken, np.int64(excluded[position]))


@kernel(**INNER)
def release(taken: Taken, excluded: Rows, keys: Keys, count: int) -> None:
    """Clears the marks of one search, which costs less than clearing them all."""
    for position in range(len(excluded)):
        if 0 <= excluded[position] >> 3 < len(taken):
            taken[excluded[position] >> 3] = 0
    for position in range(count):
        taken[row_of(keys[position]) >> 3] = 0


@kernel(**INNER)
def rank(
    items: Items, target: Doubles, biased: bool, keys: Keys, count: int, out: tuple[Rows, Floats]
) -> int:
    """Writes the best of the rows in `keys[:count]` to `out`, and returns how many.

    `keys` has room for twice `count`.
    """
    for position in range(count):
        row = row_of(keys[position])
        keys[position] = pack(true_score(items, target, row, biased), row)
    start = _sort(keys, count)
    rows, scores = out
    count = min(count, len(rows))
    for position in range(count):
        rows[position] = row_of(keys[start + position])
        scores[position] = score_of(keys[start + position])
    return count


@kernel(**INNER)
def _sort(keys: Keys, count: int) -> int:
    """Sorts the distinct `keys[:count]`, and returns where the result starts: 0 or `count`.

    No branch depends on a key, since the CPU would guess half of them wrong. Within a run, a key's
    place is the number of smaller keys; runs are then merged.
    """
    for start in range(0, count, _RUN):
        run = keys[start : min(start + _RUN, count)]
        for position in range(len(run)):
            smaller = 0
            for other in range(len(run)):
                smaller += run[other] < run[position]
            keys[count + start + smaller] = run[position]
    source, spare, width = count, 0, _RUN
    while width < count:
        for start in range(0, count, 2 * width):
            middle, stop = min(start + width, count), min(start + 2 * width, count)
            left, right = start, middle
            for position in range(start, stop):
                first, second = keys[source + left], keys[source + min(right, count - 1)]
                from_left = (right >= stop) | ((left < middle) & (first < second))
                keys[spare + position] = first if from_left else second
                left += from_left
                right += 1 - from_left
        source, spare, width = spare, source, 2 * width
    return source
