"""Filters, prepared once for the many searches that use them."""

from dataclasses import dataclass, field

import numpy as np

from arcrec.arrays import Mask
from arcrec.index.scanning.codes import (
    NO_BLOCKS,
    VACANT,
    Blocks,
    Layout,
    aligned,
    in_blocks,
    lane_bits,
    undivided,
)
from arcrec.index.scanning.pinning import Pinned, Pins
from arcrec.index.scanning.scoring import NO_ITEMS, Items
from arcrec.lanes import LANES

# A subset is copied if it is this small, since scanning all of the copy then beats picking its
# items out of the cells. The limit in bytes keeps a server's prepared filters small.
COPIED_SHARE = 1 / 6
COPIED_BYTES = 2 << 20


_NO_LAYOUT = Layout(
    NO_ITEMS.biases, NO_BLOCKS, np.empty((0, 0), np.int32), np.empty(0, np.uint16), undivided(0)
)
_PINS = Pins((NO_ITEMS, _NO_LAYOUT))
searched_at = _PINS.at


@dataclass(frozen=True, slots=True)
class Subset:
    items: Items  # of the searcher that made it
    allowed: Mask  # by item row
    size: int
    layout: Layout
    efforts: tuple[float, ...]  # short, long; then the same without the bias
    pinned: Pinned = field(init=False)  # `items` and `layout`, for `searched_at`

    def __post_init__(self) -> None:
        object.__setattr__(self, "pinned", _PINS.pin((self.items, self.layout)))


def restrict(layout: Layout, allowed: Mask) -> Layout:
    """`layout` with only the allowed rows live, or a copy of those rows without cells."""
    wanted = np.take(allowed, layout.rows) & (layout.rows != VACANT)
    size = np.count_nonzero(wanted)
    item_bytes = layout.blocks.codes[0].nbytes // LANES
    if size > min(len(allowed) * COPIED_SHARE, COPIED_BYTES / item_bytes):
        return layout._replace(live=lane_bits(wanted))
    slots = in_blocks(np.flatnonzero(wanted))
    _, groups, group_bytes = layout.blocks.codes.shape
    blocks = Blocks(
        aligned((len(slots), groups, group_bytes), np.uint8), aligned((4, *slots.shape), np.float32)
    )
    first_words = (slots // LANES * (groups * LANES) + slots % LANES).astype(np.intp)
    words = first_words[:, None] + np.arange(groups)[:, None] * LANES
    np.take(layout.blocks.codes.view(np.uint32), words, out=blocks.codes.view("u4"), mode="clip")
    blocks.terms[:] = np.take(layout.blocks.terms.reshape(4, -1), slots, axis=1)
    rows = np.take(layout.rows, slots)
    return Layout(layout.centre, blocks, rows, lane_bits(slots != VACANT), undivided(len(slots)))
