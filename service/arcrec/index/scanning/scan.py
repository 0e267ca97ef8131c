"""The compiled search behind `exact` and `ivf`: scan byte codes, then rescore the best few."""

from collections.abc import Callable
from functools import cache

import numpy as np

from arcrec.arrays import Floats, Offsets, Rows
from arcrec.compiled import OUTER, entry_point, kernel
from arcrec.index.scanning.probe import make_probe
from arcrec.index.scanning.ranking import exclude, rank, release, row_of, score_of
from arcrec.index.scanning.scoring import NO_ROWS, REFUSED, fetch_item, take_query
from arcrec.index.scanning.scratch import scratch_at
from arcrec.index.scanning.shortlist import nothing_found, sweep, visit_cells
from arcrec.index.scanning.subsets import searched_at

EXHAUSTIVE = -1.0  # the effort of an exact search
SHORT_LIST = 10  # what `effort` is tuned for; a shorter list is the start of such a list
FIRST_LOOK = 0.3  # the effort with which an exact search raises its floor before it sweeps


@cache
def compiled_one() -> Callable[..., int]:
    floats = np.empty(0, np.float32)
    return entry_point(search, 0, 0, floats, NO_ROWS, True, 0.0, NO_ROWS, floats)


@cache
def compiled_many() -> Callable[..., int]:
    floats, rows = np.empty((0, 0), np.float32), np.empty((0, 0), np.int32)
    lists = (np.empty(0, np.int64), NO_ROWS)
    return entry_point(_search_many, 0, 0, floats, lists, True, 0.0, rows, floats)


@kernel(**OUTER)
def _search_many(
    subset_address: int,
    scratch_address: int,
    queries: Floats,
    lists: tuple[Offsets, Rows],
    biased: bool,
    effort: float,
    rows: Rows,
    scores: Floats,
) -> int:
    """Searches for each query up to the first that is refused, and returns how many that is."""
    offsets, excluded = lists
    for number in range(len(queries)):
        own = excluded[offsets[number] : offsets[number + 1]]
        query, found, values = queries[number], rows[number], scores[number]
        count = search(subset_address, scratch_address, query, own, biased, effort, found, values)
        if count == REFUSED:
            return number
    return len(queries)


@kernel(**OUTER)
def search(
    subset_address: int,
    scratch_address: int,
    query: Floats,
    excluded: Rows,
    biased: bool,
    effort: float,
    rows: Rows,
    scores: Floats,
) -> int:
    """Fills `rows` and `scores`, of length k, and returns how far, or `REFUSED`."""
    (items, layout), scratch = searched_at(subset_address), scratch_at(scratch_address)
    if not take_query(items.metric, query, scratch.target):
        return REFUSED
    if len(rows) == 0:
        return 0
    divided = len(layout.cells.means.codes) > 0
    exact = effort == EXHAUSTIVE or not divided
    depth = len(rows) if exact else max(len(rows), SHORT_LIST)
    probe = make_probe(items.metric, layout, scratch, biased, exact, depth)
    exclude(scratch.taken, excluded)
    found = nothing_found(scratch, depth)
    if divided:
        effort = FIRST_LOOK if exact else effort
        found = visit_cells(layout, scratch, probe, np.float32(effort), exact, found)
    candidates, floor = sweep(layout, scratch, probe, found) if exact else found
    keys = scratch.keys
    release(scratch.taken, excluded, keys, candidates)
    count = 0
    for position in range(candidates):
        keys[count] = keys[position]
        count += not score_of(keys[count]) < floor
    for position in range(count):
        fetch_item(items, row_of(keys[position]))
    return rank(items, scratch.target, biased, keys, count, (rows, scores))
