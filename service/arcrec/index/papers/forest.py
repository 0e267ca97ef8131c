"""Complete binary trees that split at medians, so that they need no pointers.

Node 1 is the root, and node n has the children 2n and 2n + 1. Of 2^depth leaves, leaf l holds the
positions from l · items / 2^depth, rounded down, in its tree's order of rows. Each leaf is stored
in the same number of slots, and the points in blocks of 16 slots that a search scores together.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from arcrec.arrays import Floats, NamedArrays, Rows
from arcrec.index.papers.checks import finite, rows_below
from arcrec.index.protocol import stored
from arcrec.lanes import LANES, whole_lanes

LOW, CUT, HIGH = range(3)
_MOST_STEPS = 32_000
_ENDLESS = np.finfo(np.float32).max

Positions = NDArray[np.int64]
# From a level, the rows in order, and where its nodes start: the coordinate that each splits on.
Chooser = Callable[[int, Rows, Positions], NDArray[np.integer[Any]]]


class Form(NamedTuple):
    trees: int
    depth: int
    rotated: bool = False
    boosting: bool = False


class Forest(NamedTuple):
    rows: Rows  # (slots,): tree after tree, leaf after leaf
    blocks: NDArray[np.int16]  # (slots / 16, dim, 16): -2 times the points, in steps
    terms: Floats  # (slots,): their squared lengths
    coordinates: Rows  # (trees · 2^depth,): by node
    edges: Floats  # (trees · 2^depth, 3): on that coordinate, the node's two ends and its cut
    axes: Floats  # (dim, lanes): the rotation; (0, lanes) without one
    shifts: Floats  # (lanes,): added after the rotation, to take the mean away
    depth: int
    stride: int  # the slots of a leaf
    step: float
    reach: float  # the largest term
    boosting: bool

    @classmethod
    def open(cls, arrays: NamedArrays, form: Form, items: int, dim: int) -> Self:
        trees, depth = form.trees, form.depth
        lanes, stride = whole_lanes(dim), _stride(items, depth)
        slots = whole_lanes(trees * stride << depth)
        terms = finite(arrays, "tree_terms", (slots,))
        return cls(
            rows_below(arrays, "tree_rows", (slots,), items),
            stored(arrays, "tree_blocks", np.int16, (slots // LANES, dim, LANES)),
            terms,
            rows_below(arrays, "tree_coordinates", (trees << depth,), dim),
            finite(arrays, "tree_edges", (trees << depth, 3)),
            finite(arrays, "tree_axes", (dim if form.rotated else 0, lanes)),
            finite(arrays, "tree_shifts", (lanes,)),
            depth,
            stride,
            float(finite(arrays, "tree_step", (1,))[0]),
            float(terms.max()),
            form.boosting,
        )


def grow(points: Floats, depth: int, choose: Chooser) -> tuple[Rows, Rows, Floats]:
    """One tree's rows, coordinates and edges. No level above the leaves may have an empty node."""
    items, dim = points.shape
    rows = np.arange(items, dtype=np.int32)
    coordinates, edges = np.zeros(1 << depth, np.int32), np.zeros((1 << depth, 3), np.float32)
    lows, highs = np.full((1, dim), -_ENDLESS), np.full((1, dim), _ENDLESS)
    for level in range(depth):
        nodes = np.arange(1 << level)
        halves = np.arange(2 * len(nodes) + 1) * items >> level + 1
        starts, middles, stops = halves[:-1:2], halves[1::2], halves[2::2]
        chosen = choose(level, rows, starts)
        node_of = np.repeat(nodes, stops - starts)
        values = points[rows, chosen[node_of]]
        order = np.lexsort((values, node_of))
        rows, values = rows[order], values[order]
        below, above = np.maximum(middles - 1, starts), np.minimum(middles, stops - 1)
        cuts = (values[below].astype(np.float64) + values[above]) / 2
        coordinates[len(nodes) + nodes] = chosen
        edges[len(nodes) + nodes] = np.stack([lows[nodes, chosen], cuts, highs[nodes, chosen]], 1)
        lows, highs = np.repeat(lows, 2, axis=0), np.repeat(highs, 2, axis=0)
        highs[2 * nodes, chosen] = lows[2 * nodes + 1, chosen] = cuts
    return rows, coordinates, edges


def leaf_arrays(orders: Rows, points: Floats, terms: NDArray[Any], depth: int) -> NamedArrays:
    """Lays out the leaves of trees whose rows are `orders` (trees, items)."""
    items, stride = len(points), _stride(len(points), depth)
    starts = np.arange(1 << depth) * items >> depth
    # A spare slot repeats some other row. No search heeds it.
    rows = orders[:, np.minimum(starts[:, None] + np.arange(stride), items - 1)].ravel()
    rows = np.pad(rows, (0, whole_lanes(len(rows)) - len(rows)))
    # A search waits on memory, so two bytes a coordinate make it nearly twice as quick as four.
    step = np.float32(max(2 * float(np.abs(points).max()) / _MOST_STEPS, 1e-30))
    steps = np.rint(-2 * points / step).astype(np.int16)
    return {
        "tree_rows": rows,
        "tree_blocks": np.ascontiguousarray(steps[rows.reshape(-1, LANES)].transpose(0, 2, 1)),
        "tree_terms": terms[rows].astype(np.float32),
        "tree_step": np.array([step]),
    }


def _stride(items: int, depth: int) -> int:
    """Whole blocks, unless leaves are so small that this would waste most of them."""
    largest = -(-items >> depth)
    return whole_lanes(largest) if 2 * largest > LANES else largest
