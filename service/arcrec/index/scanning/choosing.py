"""Picks the best eligible items among those that another index proposes."""

from collections.abc import Callable
from functools import cache

import numpy as np

from arcrec.arrays import Floats, Rows
from arcrec.compiled import OUTER, entry_point, kernel
from arcrec.index.scanning.ranking import exclude, rank, release, take
from arcrec.index.scanning.scoring import NO_ITEMS, NO_ROWS, REFUSED, Items, take_query
from arcrec.index.scanning.scratch import scratch_at


@cache
def compiled_choice() -> Callable[..., int]:
    floats = np.empty(0, np.float32)
    return entry_point(_choose, NO_ITEMS, 0, floats, NO_ROWS, NO_ROWS, True, NO_ROWS, floats)


@kernel(**OUTER)
def _choose(
    items: Items,
    scratch_address: int,
    query: Floats,
    proposed: Rows,
    excluded: Rows,
    biased: bool,
    rows: Rows,
    scores: Floats,
) -> int:
    scratch = scratch_at(scratch_address)
    if not take_query(items.metric, query, scratch.target):
        return REFUSED
    exclude(scratch.taken, excluded)
    count = 0
    for position in range(len(proposed)):
        row = np.int64(proposed[position])
        if 0 <= row < len(items.vectors) and take(scratch.taken, row):
            scratch.keys[count] = row
            count += 1
    release(scratch.taken, excluded, scratch.keys, count)
    return rank(items, scratch.target, biased, scratch.keys, count, (rows, scores))
