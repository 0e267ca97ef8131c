"""Items as one byte a coordinate, in blocks of 16 that a scan scores together.

Every bundle holds them, whatever its index, since any search may fall back on an exact scan. The
layout is the same on every CPU.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arcrec.arrays import Floats, NamedArrays, Rows
from arcrec.cores import cache_bytes
from arcrec.errors import BundleError
from arcrec.index.protocol import stored
from arcrec.index.reduction import item_terms
from arcrec.index.scanning.byte_products import GROUP, GROUP_BYTES
from arcrec.lanes import LANES, whole_lanes
from arcrec.model import Model

CODE_ZERO = 64
CODE_RANGE = 63
VACANT = -1  # the row of a slot that only fills up its block
UNBIASED, SCALE, RADIUS = 1, 2, 3  # rows of `Blocks.terms`
SHORTCUTS = {"district_codes", "district_terms", "drops", "usual_length"}  # cells have all or none
_CHUNK = 256  # blocks encoded at a time, to stay in the CPU's cache


class Blocks(NamedTuple):
    """vector - centre = scale · (code - CODE_ZERO), to within half a scale in each coordinate."""

    codes: NDArray[np.uint8]  # (blocks, groups, 64): four coordinates of each of 16 items
    terms: Floats  # (4, blocks, 16): the term with the bias, the term without, scale, radius


class Cells(NamedTuple):
    """An item's radius is its distance from its cell's mean; a cell's is that of a typical item."""

    means: Blocks  # one slot a cell, with the highest bias in that cell; none if undivided
    starts: Rows  # (cells + 1,): each cell's first block
    districts: Blocks  # one slot for each block of `means`, or none
    drops: Floats  # (blocks,) or none: how much less than its cell a block promises
    usual_length: float  # of a query; `drops` are for that length


class Layout(NamedTuple):
    centre: Floats  # padded with zeros to whole lanes
    blocks: Blocks
    rows: Rows  # (blocks, 16)
    live: NDArray[np.uint16]  # (blocks,): a bit for each slot that a search may return
    cells: Cells
    streamed: bool = False  # the codes are so many that the CPU's cache should not keep them


def encode(model: Model, centre: Floats, rows: Rows, radii: Floats) -> Blocks:
    """The codes of the items at `rows` (blocks, 16)."""
    groups = _groups(model.dim)
    blocks = Blocks(
        aligned((len(rows), groups, GROUP_BYTES), np.uint8), aligned((4, *rows.shape), np.float32)
    )
    blocks.terms[:2] = item_terms(model, centre)[:, rows]
    blocks.terms[RADIUS] = radii[rows]
    for start in range(0, len(rows), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        centred = np.zeros((*rows[chunk].shape, groups * GROUP), np.float32)
        centred[..., : model.dim] = model.item_vectors[rows[chunk]] - centre
        scales = np.maximum(np.abs(centred).max(axis=2) / CODE_RANGE, 1e-30)
        codes = (np.rint(centred / scales[..., None]) + CODE_ZERO).astype(np.uint8)
        blocks.codes[chunk].view(np.uint32)[:] = codes.view(np.uint32).transpose(0, 2, 1)
        blocks.terms[SCALE, chunk] = scales
    return blocks


def in_blocks(rows: NDArray[np.integer[Any]]) -> Rows:
    """`rows` as (blocks, 16), with the last block filled up."""
    slots = np.full(whole_lanes(len(rows)), VACANT, np.int32)
    slots[: len(rows)] = rows
    return slots.reshape(-1, LANES)


def lane_bits(flags: NDArray[np.bool_]) -> NDArray[np.uint16]:
    """One number for each 16 flags, the first flag in the lowest bit."""
    return np.packbits(flags, bitorder="little").view("<u2")


def aligned(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """An empty array that starts on a cache line, as mapped arrays do."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.empty(size + 64, np.uint8)
    return np.ndarray(shape, dtype, memory, offset=-memory.ctypes.data % 64)


NO_BLOCKS = Blocks(np.empty((0, 0, GROUP_BYTES), np.uint8), np.empty((4, 0, LANES), np.float32))
_NO_DROPS = np.empty(0, np.float32)


def undivided(blocks: int) -> Cells:
    return Cells(NO_BLOCKS, np.array([0, blocks], np.int32), NO_BLOCKS, _NO_DROPS, 1.0)


def item_arrays(model: Model, centre: Floats, rows: Rows, radii: Floats) -> NamedArrays:
    blocks = encode(model, centre, rows, radii)
    return {"centre": centre, "rows": rows, "codes": blocks.codes, "terms": blocks.terms}


def open_layout(arrays: NamedArrays, items: int, dim: int) -> Layout:
    """Checks all that the kernels rely on, since they check no bounds themselves."""
    rows = stored(arrays, "rows", np.int32, (None, LANES))
    filled = rows != VACANT
    if not np.array_equal(np.sort(rows[filled]), np.arange(items, dtype=np.int32)):
        raise BundleError(f"the index does not hold each of the {items} items once")
    live = lane_bits(filled)
    if not live.all():
        raise BundleError("the index has a block without items")
    centre = np.zeros(whole_lanes(dim), np.float32)
    centre[:dim] = stored(arrays, "centre", np.float32, (dim,))
    divided = any(name.startswith("cell_") for name in arrays)
    cells = _open_cells(arrays, len(rows), dim) if divided else undivided(len(rows))
    blocks = _open_blocks(arrays, "", len(rows), dim)
    return Layout(centre, blocks, rows, live, cells, blocks.codes.nbytes > 4 * cache_bytes())


def _open_cells(arrays: NamedArrays, blocks: int, dim: int) -> Cells:
    starts = stored(arrays, "cell_starts", np.int32, (None,))
    ascending = len(starts) > 1 and (starts[:-1] <= starts[1:]).all()
    if not ascending or (starts[0], starts[-1], len(starts) % LANES) != (0, blocks, 1):
        raise BundleError("the index's cells do not divide its items among them")
    count = len(starts) // LANES
    cells = undivided(blocks)._replace(
        means=_open_blocks(arrays, "cell_", count, dim), starts=starts
    )
    if not arrays.keys() & SHORTCUTS:
        return cells
    return cells._replace(
        districts=_open_blocks(arrays, "district_", whole_lanes(count) // LANES, dim),
        drops=stored(arrays, "drops", np.float32, (blocks,)),
        usual_length=stored(arrays, "usual_length", np.float32, (1,)).item(),
    )


def _open_blocks(arrays: NamedArrays, prefix: str, count: int, dim: int) -> Blocks:
    return Blocks(
        stored(arrays, f"{prefix}codes", np.uint8, (count, _groups(dim), GROUP_BYTES)),
        stored(arrays, f"{prefix}terms", np.float32, (4, count, LANES)),
    )


def _groups(dim: int) -> int:
    return -(-dim // GROUP)
