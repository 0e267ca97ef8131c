"""The working memory of a search, made once per thread so that kernels allocate nothing."""

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arcrec.arrays import Floats, Rows
from arcrec.index.scanning.pinning import Pins
from arcrec.index.scanning.ranking import Keys, Taken
from arcrec.index.scanning.scoring import Doubles
from arcrec.lanes import LANES, whole_lanes

LONGEST_TRACKED = 2048  # for a longer list, keeping the bounds in order costs more than it saves


class Scratch(NamedTuple):
    target: Doubles  # the query, padded with zeros
    query_bytes: NDArray[np.int8]
    taken: Taken  # all clear between searches
    keys: Keys  # room for every item twice; the system backs only the pages that get used
    bounds: Floats  # the best lower bounds so far, descending
    pair: Floats  # one block's upper and lower bounds
    leads: Floats  # by cell: at most the query's product with its mean
    promises: Floats  # by cell
    peaks: Floats  # by district: the highest promise of its cells, once they are weighed
    outlooks: Floats  # by district: its own promise, until they are
    queue: Rows  # districts to weigh, or blocks that an exact search has yet to scan
    tally: NDArray[np.int64]  # (1,): blocks scanned so far


def _scratch(items: int, dim: int, cells: int) -> Scratch:
    return Scratch(
        np.zeros(whole_lanes(dim)),
        np.zeros(whole_lanes(dim), np.int8),
        np.zeros(items // 8 + 1, np.uint8),
        np.empty(2 * items, np.int64),
        np.empty(LONGEST_TRACKED, np.float32),
        np.empty(2 * LANES, np.float32),
        np.empty(cells, np.float32),
        np.empty(cells, np.float32),
        np.full(whole_lanes(cells // LANES), -np.inf, np.float32),
        np.empty(whole_lanes(cells // LANES), np.float32),
        np.empty(max(items, cells) + 1, np.int32),
        np.zeros(1, np.int64),
    )


_PINS = Pins(_scratch(0, 0, 0))
scratch_at = _PINS.at


class Scratches(threading.local):
    """`mine` is the calling thread's own, which kernels find with `scratch_at(address)`."""

    def __init__(self, items: int, dim: int, cells: int) -> None:
        self.mine = _scratch(items, dim, cells)
        self.address, self._owners = _PINS.pin(self.mine)
