"""Best-bin-first search: always go on at the branch whose box is nearest to the query.

A box's distance is a true lower bound: when a path cuts one coordinate twice, the new gap replaces
the old one. So a search with a full budget is exact, and may stop early all the same.
"""

from typing import Any

import numpy as np

from arcrec.arrays import Floats, Rows
from arcrec.compiled import INNER, OUTER, kernel
from arcrec.index.papers.candidates import Candidates, aim, begin, keep, offer, project
from arcrec.index.papers.forest import CUT, HIGH, LOW, Forest
from arcrec.index.papers.heap import Heap, pop, push
from arcrec.lanes import LANES, first_lane, load, reaching, splat, store, to_float


@kernel(**OUTER)
def search(
    forest: Forest,
    found: Candidates,
    branches: Heap,
    point: Floats,
    excluded: Rows,
    count: int,
    budget: int,
) -> tuple[int, int]:
    """Puts the nearest rows at the front of `found.rows`. Returns how many, and of how many.

    A branch is numbered tree · 2^(depth + 1) + node.
    """
    begin(found, excluded)
    _place(forest, point, found.target)
    square, slack = aim(found, count, forest.reach)
    for coordinate in range(len(point)):  # Each of two costs may be off by half a step.
        slack += np.float32(forest.step) * abs(found.target[coordinate])
    trees, items = len(forest.coordinates) >> forest.depth, len(found.costs)
    waiting = listed = scanned = 0
    for tree in range(trees):
        waiting = push(branches, waiting, -square, (tree << forest.depth + 1) + 1)
    ceiling, first, home = np.float32(np.inf), True, 0
    while waiting and (first or scanned < budget) and not branches.costs[0] > ceiling:
        branch, bound = branches.entries[0], branches.costs[0]
        waiting = pop(branches, waiting)
        tree, leaf, waiting = _descend(forest, found, branches, waiting, branch, bound, ceiling)
        # Boosting takes, at the start, each leaf whose code of turns differs in one place.
        home = leaf if first else home
        if forest.boosting and not first and (leaf ^ home) & (leaf ^ home) - 1 == 0:
            continue
        for flip in range(forest.depth + 1 if first and forest.boosting else 1):
            code = leaf ^ (1 << flip >> 1)
            start = ((tree << forest.depth) + code) * forest.stride
            stop = start + ((code + 1) * items >> forest.depth) - (code * items >> forest.depth)
            for slot in range(start & -LANES, stop, LANES):
                span = (max(start - slot, 0), min(stop - slot, LANES))
                room = (items if first else budget) - scanned
                live, number = _admit(forest, found, slot, span, room, excluded)
                scanned += number
                if live:
                    listed, ceiling = _scan(forest, found, slot, live, count, listed, slack)
        first = False
    return keep(found, listed, ceiling), scanned


@kernel(**INNER)
def _admit(
    forest: Forest, found: Candidates, slot: Any, span: tuple[Any, Any], room: Any, excluded: Rows
) -> tuple[int, int]:
    """A bit for each of up to `room` new rows in this span of a block's lanes, and how many."""
    start, stop = span
    if len(excluded) == 0 and len(forest.coordinates) == 1 << forest.depth:
        number = min(stop - start, room)  # One tree meets no row twice.
        return (1 << number) - 1 << start, number
    live, number, mark = 0, 0, found.marks[-1]
    for lane in range(start, stop):
        row = np.uint32(forest.rows[np.uint64(slot + lane)])
        new: Any = np.int64((found.marks[row] != mark) & (number < room))
        found.marks[row] = mark
        live, number = live | new << lane, number + new
    return live, number


@kernel(**INNER)
def _scan(
    forest: Forest, found: Candidates, slot: Any, live: Any, count: int, listed: Any, slack: Any
) -> tuple[int, Any]:
    """Lists a block's `live` rows that may be among the nearest. Also returns the new ceiling."""
    costs = _costs(forest, found.target, slot)
    ceiling = slack - found.best.costs[0]
    hopeful = reaching(splat(ceiling) - costs, np.float32(0)) & live
    store(found.block, 0, costs)
    while hopeful:
        lane = first_lane(hopeful)
        hopeful &= hopeful - 1
        found.rows[listed], found.costs[listed] = forest.rows[slot + lane], found.block[lane]
        ceiling = offer(found, count, found.costs[listed]) + slack
        listed += 1
    return listed, ceiling


@kernel(**INNER)
def _costs(forest: Forest, target: Floats, slot: Any) -> Any:
    """A block's squared distances from `target`, less the target's squared length."""
    dim = forest.blocks.shape[1]
    even = odd = splat(np.float32(0))  # two sums, since each addition waits for the one before
    for pair in range(dim >> 1):
        position = slot * dim + 2 * LANES * pair
        even = even + to_float(load(forest.blocks, position)) * splat(target[2 * pair])
        odd = odd + to_float(load(forest.blocks, position + LANES)) * splat(target[2 * pair + 1])
    if dim & 1:
        last = load(forest.blocks, slot * dim + (dim - 1) * LANES)
        odd = odd + to_float(last) * splat(target[dim - 1])
    return (even + odd) * splat(np.float32(forest.step)) + load(forest.terms, slot)


@kernel(**INNER)
def _place(forest: Forest, point: Floats, target: Floats) -> None:
    """Centres the query, and rotates it if the tree's points were."""
    project(point, forest.axes, forest.shifts, target)
    for coordinate in range(len(forest.axes), len(point)):
        target[coordinate] += point[coordinate]


@kernel(**INNER)
def _descend(
    forest: Forest,
    found: Candidates,
    branches: Heap,
    waiting: Any,
    branch: Any,
    bound: Any,
    ceiling: Any,
) -> tuple[int, int, int]:
    """Follows the query down, queueing the other sides. Returns the tree, leaf and queue size."""
    leaves = 1 << forest.depth
    tree, node = branch >> forest.depth + 1, branch & 2 * leaves - 1
    while node < leaves:
        split = np.uint64(tree * leaves + node)
        value = found.target[np.uint32(forest.coordinates[split])]
        gap = value - forest.edges[split, CUT]
        outside = max(forest.edges[split, LOW] - value, value - forest.edges[split, HIGH])
        outside = max(outside, np.float32(0))
        further = bound + (gap * gap - outside * outside)
        node = 2 * node + (gap > 0)
        if not further > ceiling:
            waiting = push(branches, waiting, further, 2 * leaves * tree + (node ^ 1))
    return tree, node - leaves, waiting
