"""Estimates scores from byte codes, with a bound on the error."""

from typing import Any, NamedTuple

import numpy as np

from arcrec.compiled import INNER, kernel
from arcrec.index.scanning.byte_products import (
    GROUP,
    GROUP_BYTES,
    HEAVIEST_HALF,
    SPAN,
    add_group,
    add_span,
    heaviest_half,
)
from arcrec.index.scanning.codes import CODE_RANGE, CODE_ZERO, SCALE, Blocks, Layout
from arcrec.index.scanning.scoring import EUCLIDEAN
from arcrec.index.scanning.scratch import Scratch
from arcrec.lanes import (
    LANES,
    absolute,
    greater,
    largest,
    load,
    prefetch_for,
    rounded,
    splat,
    store,
    to_byte,
    to_double,
    to_float,
    total,
)


class Probe(NamedTuple):
    """A query as the scan needs it: score ≈ scale · (step · products ± error) + term + shift."""

    step: Any  # what one unit of a query byte is worth
    zero: Any  # takes the codes' zero point out of a sum of products
    error: Any
    shift: Any  # the same for all items, so it matters only to rounding
    length: Any
    side: Any  # which of the terms apply: 0 with the bias, 1 without
    k: Any
    by_distance: Any  # whether cells promise by their distance from the query, not by its length


@kernel(**INNER)
def make_probe(
    metric: int, layout: Layout, scratch: Scratch, biased: bool, exact: bool, k: int
) -> Probe:
    """Rounds the query to bytes. `reduction.py` shows how each rule becomes a product."""
    centre = layout.centre
    moved, doubled = (splat(1.0), splat(2.0)) if metric == EUCLIDEAN else (splat(0.0), splat(1.0))
    sizes = squares = peaks = along = splat(0.0)
    heaviest = 0.0
    for start in range(0, len(centre), LANES):
        middle = to_double(load(centre, start))
        values = (load(scratch.target, start) - moved * middle) * doubled
        sizes, peaks = sizes + absolute(values), greater(peaks, absolute(values))
        squares, along = squares + values * values, along + values * middle
        above, below = greater(values, splat(0.0)), greater(splat(0.0) - values, splat(0.0))
        heaviest = max(heaviest, heaviest_half(above), heaviest_half(below))
    # Rounding adds at most a half to each of a half's eight numbers.
    step = max(largest(peaks) / 127, heaviest / (HEAVIEST_HALF - 4), 1e-30)
    sums = losses = splat(0.0)
    for start in range(0, len(centre), LANES):
        values = (load(scratch.target, start) - moved * to_double(load(centre, start))) * doubled
        whole = rounded(values * splat(1 / step))
        store(scratch.query_bytes, start, to_byte(whole))
        sums, losses = sums + whole, losses + absolute(values - whole * splat(step))
    # A code is off by half a unit at most; the spare hundredth covers float32 arithmetic.
    error = 0.51 * total(sizes) + CODE_RANGE * total(losses)
    if not exact:
        # Roundings are as good as independent: this leaves about 1.5 standard deviations.
        error *= 0.7 / np.sqrt(len(centre))
    return Probe(
        np.float32(step),
        np.int32(-CODE_ZERO * total(sums)),
        np.float32(error),
        np.float32(total(squares) / 4 if metric == EUCLIDEAN else abs(total(along))),
        np.float32(np.sqrt(total(squares))),
        0 if biased else 1,
        k,
        metric == EUCLIDEAN and len(layout.cells.drops) > 0,
    )


@kernel(**INNER)
def estimate(blocks: Blocks, scratch: Scratch, probe: Probe, block: int) -> tuple[Any, Any]:
    """The query's products with a block's 16 vectors, and how far off each may be."""
    groups = blocks.codes.shape[1]
    sums = splat(probe.zero)
    first, spanned = block * groups, groups & -SPAN
    for group in range(0, spanned, SPAN):
        position = (first + group) * GROUP_BYTES
        sums = add_span(sums, blocks.codes, position, scratch.query_bytes, group * GROUP)
    for group in range(spanned, groups):
        position = (first + group) * GROUP_BYTES
        sums = add_group(sums, blocks.codes, position, scratch.query_bytes, group * GROUP)
    scales = terms_of(blocks, SCALE, block)
    return to_float(sums) * splat(probe.step) * scales, scales * splat(probe.error)


@kernel(**INNER)
def terms_of(blocks: Blocks, which: Any, block: int) -> Any:
    return load(blocks.terms, (which * len(blocks.codes) + block) * LANES)


@kernel(**INNER)
def fetch_block(layout: Layout, probe: Probe, block: int) -> None:
    """Starts to fetch what scanning a block will read."""
    (codes, terms), once = layout.blocks, layout.streamed
    count, groups, _ = codes.shape
    for group in range(groups):
        prefetch_for(codes, (block * groups + group) * GROUP_BYTES, once)
    prefetch_for(terms, (SCALE * count + block) * LANES, once)
    prefetch_for(terms, (probe.side * count + block) * LANES, once)
