"""Orders cells by their promise: a guess at the best score that each holds.

A block of 16 neighbouring cells is a district, which has a promise of its own. Its cells are
weighed only when that promise is as high as the next cell's.
"""

from typing import Any

import numpy as np

from arcrec.compiled import INNER, kernel
from arcrec.index.scanning.codes import RADIUS, UNBIASED, Blocks, Cells
from arcrec.index.scanning.probe import Probe, estimate, terms_of
from arcrec.index.scanning.scratch import Scratch
from arcrec.lanes import (
    LANES,
    first_lane,
    greater,
    largest,
    load,
    reaching,
    splat,
    square_root,
    store,
)

VISITED = np.float32(-np.inf)
_LOWEST = np.finfo(np.float32).min


@kernel(**INNER)
def start_routing(cells: Cells, scratch: Scratch, probe: Probe, effort: Any, whole: bool) -> Any:
    """Weighs the best district's cells, or the `whole` lot. Returns the best promise left."""
    count = len(cells.means.codes)
    if whole or len(cells.districts.codes) == 0:
        for district in range(count):
            _weigh_cells(cells.means, scratch, probe, effort, district)
        return VISITED
    # At this effort, districts hide few of the cells that would be visited.
    highest, wider = splat(VISITED), np.float32(0.5 + 0.6 * effort)
    for block in range(len(cells.districts.codes)):
        _, promises = _promises(cells.districts, scratch, probe, wider, block, False)
        store(scratch.outlooks, block * LANES, promises)
        store(scratch.peaks, block * LANES, splat(VISITED))
        highest = greater(highest, promises)
    scratch.outlooks[count:] = VISITED
    return _open_districts(cells.means, scratch, probe, effort, largest(highest))


@kernel(**INNER)
def next_cell(
    means: Blocks, scratch: Scratch, probe: Probe, effort: Any, floor: Any, outlook: Any
) -> tuple[int, Any, Any]:
    """The most promising cell that is not yet visited, its promise, and the new `outlook`.

    `outlook` is the best promise of a district whose cells are not yet weighed.
    """
    while True:
        cell, promise = _best_cell(scratch)
        bar = max(floor if floor > promise else promise, _LOWEST)
        if outlook < bar:
            return cell, promise, outlook
        outlook = _open_districts(means, scratch, probe, effort, bar)


@kernel(**INNER)
def mark_visited(scratch: Scratch, cell: int) -> None:
    scratch.promises[cell] = VISITED
    scratch.peaks[cell // LANES] = largest(load(scratch.promises, cell & -LANES))


@kernel(**INNER)
def _open_districts(means: Blocks, scratch: Scratch, probe: Probe, effort: Any, bar: Any) -> Any:
    """Weighs the cells of the districts that reach `bar`, and returns the best promise left."""
    count = 0
    for start in range(0, len(scratch.outlooks), LANES):
        chosen = reaching(load(scratch.outlooks, start), bar)
        while chosen:
            scratch.queue[count] = start + first_lane(chosen)
            count += 1
            chosen &= chosen - 1
    for position in range(count):
        district = int(scratch.queue[position])
        scratch.outlooks[district] = VISITED
        _weigh_cells(means, scratch, probe, effort, district)
    return _highest(scratch.outlooks)


@kernel(**INNER)
def _weigh_cells(means: Blocks, scratch: Scratch, probe: Probe, effort: Any, district: int) -> None:
    leads, promises = _promises(means, scratch, probe, effort, district, True)
    store(scratch.leads, district * LANES, leads)
    store(scratch.promises, district * LANES, promises)
    scratch.peaks[district] = largest(promises)


@kernel(**INNER)
def _promises(
    means: Blocks, scratch: Scratch, probe: Probe, effort: Any, block: int, of_items: bool
) -> tuple[Any, Any]:
    """promise = the mean's score, with the highest bias within, + effort · |query| · radius."""
    products, errors = estimate(means, scratch, probe, block)
    radii, scores, lengths = terms_of(means, RADIUS, block), products, splat(probe.length)
    if probe.by_distance:
        # -|q - x|² = -|q - m|² + 2(q - m) · (x - m) - |x - m|², and few items lie at the mean m.
        scores = products - radii * radii if of_items else products
        squares = splat(probe.shift) - scores - terms_of(means, UNBIASED, block)
        lengths = splat(np.float32(2)) * square_root(greater(squares, splat(np.float32(0))))
    reach = radii * lengths * splat(effort)
    promises = scores + errors + terms_of(means, probe.side, block) + reach
    return products + errors, greater(promises, splat(_LOWEST))


@kernel(**INNER)
def _best_cell(scratch: Scratch) -> tuple[int, Any]:
    peaks = scratch.peaks
    promise = _highest(peaks)
    block = 0
    for start in range(len(peaks) - LANES, -1, -LANES):
        here = reaching(load(peaks, start), promise)
        block = start + first_lane(here) if here else block
    lane = first_lane(reaching(load(scratch.promises, block * LANES), promise))
    return block * LANES + lane, promise


@kernel(**INNER)
def _highest(promises: Any) -> Any:
    highest = splat(VISITED)
    for start in range(0, len(promises), LANES):
        highest = greater(highest, load(promises, start))
    return largest(highest)
