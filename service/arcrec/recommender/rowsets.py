"""Set operations on short lists of rows, where NumPy's own cost more than a search."""

import numpy as np

from arcrec.arrays import Rows
from arcrec.compiled import BRIEF, kernel, unchecked
from arcrec.index.searcher import NO_ROWS

_INT32 = np.dtype(np.int32)


def union(ascending: Rows, others: Rows) -> Rows:
    """The rows in either, ascending and distinct. `others` may repeat and be in any order."""
    if not len(others):
        return ascending
    others = others.copy()
    others.sort()
    merged = np.empty(len(ascending) + len(others), _INT32)
    return merged[: _merge()(ascending, others, merged)]


def without(rows: Rows, ascending: Rows) -> Rows:
    """`rows`, in their order, less those in `ascending`."""
    if not len(ascending):
        return rows
    kept = np.empty(len(rows), _INT32)
    return kept[: _keep_others()(rows, ascending, kept)]


def within(rows: Rows, ascending: Rows) -> Rows:
    """Those of the ascending `rows` that are in `ascending` too."""
    return without(rows, without(rows, ascending))


@unchecked(NO_ROWS, NO_ROWS, NO_ROWS)
@kernel(**BRIEF)
def _merge(first: Rows, second: Rows, merged: Rows) -> int:
    size = left = right = 0
    while left < len(first) or right < len(second):
        if right == len(second) or (left < len(first) and first[left] <= second[right]):
            row = first[left]
            left += 1
        else:
            row = second[right]
            right += 1
        if size == 0 or merged[size - 1] != row:
            merged[size] = row
            size += 1
    return size


@unchecked(NO_ROWS, NO_ROWS, NO_ROWS)
@kernel(**BRIEF)
def _keep_others(rows: Rows, ascending: Rows, kept: Rows) -> int:
    size = 0
    for row in rows:
        low, high = 0, len(ascending) - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if ascending[middle] < row else (low, middle)
        if ascending[low] != row:
            kept[size] = row
            size += 1
    return size
