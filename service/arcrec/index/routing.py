"""Orders cells by their promise: a guess at the best score that each holds."""

from typing import Any

import numpy as np

from arcrec.compiled import INNER, kernel
from arcrec.index.codes import RADIUS, Blocks
from arcrec.index.lanes import LANES, first_lane, greater, largest, load, reaching, splat, store
from arcrec.index.probe import Probe, estimate, terms_of
from arcrec.index.scratch import Scratch

VISITED = np.float32(-np.inf)
_LOWEST = np.finfo(np.float32).min


@kernel(**INNER)
def weigh_cells(means: Blocks, scratch: Scratch, probe: Probe, effort: Any) -> None:
    """promise = the mean's score, with the cell's highest bias, + effort · |query| · radius."""
    for block in range(len(means.codes)):
        products, errors = estimate(means, scratch, probe, block)
        store(scratch.leads, block * LANES, products + errors)
        reach = terms_of(means, RADIUS, block) * splat(probe.length * effort)
        promises = products + errors + terms_of(means, probe.side, block) + reach
        promises = greater(promises, splat(_LOWEST))
        store(scratch.promises, block * LANES, promises)
        scratch.peaks[block] = largest(promises)


@kernel(**INNER)
def best_cell(scratch: Scratch) -> tuple[int, Any]:
    """The most promising cell that is not yet visited, and its promise."""
    peaks = scratch.peaks
    highest = splat(VISITED)
    for start in range(0, len(peaks), LANES):
        highest = greater(highest, load(peaks, start))
    promise = largest(highest)
    block = 0
    for start in range(len(peaks) - LANES, -1, -LANES):
        here = reaching(load(peaks, start), promise)
        block = start + first_lane(here) if here else block
    lane = first_lane(reaching(load(scratch.promises, block * LANES), promise))
    return block * LANES + lane, promise


@kernel(**INNER)
def mark_visited(scratch: Scratch, cell: int) -> None:
    scratch.promises[cell] = VISITED
    scratch.peaks[cell // LANES] = largest(load(scratch.promises, cell & -LANES))
