"""Scans byte codes for the few items that may be among the best k.

Each code gives a lower and an upper bound on its item's score. The k-th best lower bound so far is
a floor: an item, a block or a cell that cannot reach it is passed over. Candidates go to
`scratch.keys` with their upper bounds.
"""

from typing import Any

import numpy as np

from arcrec.arrays import Floats
from arcrec.compiled import INNER, kernel
from arcrec.index.scanning.codes import RADIUS, Layout
from arcrec.index.scanning.probe import Probe, estimate, fetch_block, terms_of
from arcrec.index.scanning.ranking import pack, take
from arcrec.index.scanning.routing import VISITED, mark_visited, next_cell, start_routing
from arcrec.index.scanning.scratch import LONGEST_TRACKED, Scratch
from arcrec.lanes import (
    LANES,
    first_lane,
    greater,
    lesser,
    load,
    prefetch,
    reaching,
    shifted,
    splat,
    store,
)

NO_FLOOR = np.float32(-np.inf)
_AHEAD = 2  # blocks between the one being fetched and the one being scanned
Found = tuple[int, Any]  # how many candidates there are, and the floor


@kernel(**INNER)
def nothing_found(scratch: Scratch, k: int) -> Found:
    for start in range(0, min(k, LONGEST_TRACKED), LANES):
        store(scratch.bounds, start, splat(NO_FLOOR))
    return 0, NO_FLOOR


@kernel(**INNER)
def visit_cells(
    layout: Layout, scratch: Scratch, probe: Probe, effort: Any, exact: bool, found: Found
) -> Found:
    """Scans cells, most promising first, until none promises to reach the floor.

    So a long list, a filter or an unusual query gets more cells without being told to.
    """
    means, starts, _, drops, usual_length = layout.cells
    dropping = len(drops) > 0 and probe.side == 0 and not exact
    # Drops and effort are tuned to the usual balance of vectors and biases, which a much longer or
    # shorter query upsets. Drops then count less. A long one also gets less help from the biases.
    ratio = probe.length / usual_length if dropping else 1.0
    weight = np.float32(min(ratio, 1 / ratio))
    effort = np.float32(effort * (1.5 - 0.5 / max(ratio, 1)))
    outlook = start_routing(layout.cells, scratch, probe, effort, exact)  # `sweep` needs them all.
    cell, promise, outlook = next_cell(means, scratch, probe, effort, found[1], outlook)
    while promise > VISITED and not promise < found[1]:
        first, last = np.int64(starts[cell]), np.int64(starts[cell + 1])
        while dropping and last > first and promise - weight * drops[last - 1] < found[1]:
            last -= 1
        mark_visited(scratch, cell)
        cell, promise, outlook = next_cell(means, scratch, probe, effort, found[1], outlook)
        prefetch(drops, starts[cell + 1] - 1)
        prefetch(layout.live, starts[cell])
        for block in range(first, last):
            fetch_block(layout, probe, block + 1 if block + 1 < last else starts[cell])
            found = _scan_block(layout, scratch, probe, block, found)
    return found


@kernel(**INNER)
def sweep(layout: Layout, scratch: Scratch, probe: Probe, found: Found) -> Found:
    """Scans every block that is not yet visited, unless it provably holds no candidate."""
    divided = len(layout.cells.means.codes) > 0
    count = _queue_blocks(layout, scratch, probe, found[1]) if divided else len(layout.live)
    for position in range(count):
        block, ahead = position, min(position + _AHEAD, count - 1)
        if divided:
            block, ahead = scratch.queue[block], scratch.queue[ahead]
        fetch_block(layout, probe, ahead)
        found = _scan_block(layout, scratch, probe, block, found)
    return found


@kernel(**INNER)
def _queue_blocks(layout: Layout, scratch: Scratch, probe: Probe, floor: Any) -> int:
    """For an item x in a cell with mean m, q · x ≤ q · m + |q| · |x - m| (Cauchy-Schwarz)."""
    blocks, starts = layout.blocks, layout.cells.starts
    count = 0
    for cell in range(len(starts) - 1):
        if scratch.promises[cell] == VISITED:
            continue
        for block in range(np.int64(starts[cell]), np.int64(starts[cell + 1])):
            reach = terms_of(blocks, RADIUS, block) * splat(probe.length)
            bounds = splat(scratch.leads[cell]) + reach + terms_of(blocks, probe.side, block)
            scratch.queue[count] = block
            count += reaching(bounds, floor) & layout.live[block] != 0
    return count


@kernel(**INNER)
def _scan_block(layout: Layout, scratch: Scratch, probe: Probe, block: int, found: Found) -> Found:
    if not layout.live[block]:
        return found
    scratch.tally[0] += 1
    count, floor = found
    products, errors = estimate(layout.blocks, scratch, probe, block)
    scores = products + terms_of(layout.blocks, probe.side, block)
    hopeful = reaching(scores + errors, floor) & layout.live[block]
    if not hopeful:
        return found
    store(scratch.pair, 0, scores + errors)
    store(scratch.pair, LANES, scores - errors)
    tracked = probe.k if probe.k <= LONGEST_TRACKED else 0
    while hopeful:
        lane = first_lane(hopeful)
        hopeful &= hopeful - 1
        row = np.int64(layout.rows[block, lane])
        if take(scratch.taken, row):
            scratch.keys[count] = pack(scratch.pair[lane], row)
            count += 1
            _insert(scratch.bounds, tracked, scratch.pair[LANES + lane])
    if not tracked:
        return count, floor
    bound = scratch.bounds[tracked - 1]
    # True scores are rounded to float32, so one just below the bound could still tie.
    return count, bound - np.float32(1e-6) * (abs(bound) + probe.shift) - np.float32(1e-36)


@kernel(**INNER)
def _insert(bounds: Floats, k: int, bound: Any) -> None:
    """Puts `bound` into the descending `bounds[:k]`, without a branch that depends on it."""
    before = splat(np.float32(np.inf))
    for start in range(0, k, LANES):
        current = load(bounds, start)
        store(bounds, start, lesser(shifted(before, current), greater(splat(bound), current)))
        before = current
