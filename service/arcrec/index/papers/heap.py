"""A binary min-heap in arrays that the caller owns. The caller also keeps its size."""

from typing import Any, NamedTuple, Self

import numpy as np

from arcrec.arrays import Floats, Rows
from arcrec.compiled import INNER, kernel


class Heap(NamedTuple):
    costs: Floats
    entries: Rows

    @classmethod
    def with_room(cls, room: int) -> Self:
        return cls(np.empty(room, np.float32), np.empty(room, np.int32))


@kernel(**INNER)
def push(heap: Heap, size: Any, cost: Any, entry: Any) -> Any:
    """Adds an entry, and returns the new size."""
    hole = np.uint64(size)
    while hole > 0:
        parent = (hole - np.uint64(1)) >> np.uint64(1)
        if not cost < heap.costs[parent]:
            break
        heap.costs[hole], heap.entries[hole] = heap.costs[parent], heap.entries[parent]
        hole = parent
    heap.costs[hole], heap.entries[hole] = cost, entry
    return size + 1


@kernel(**INNER)
def pop(heap: Heap, size: Any) -> Any:
    """Drops the cheapest entry, which is at position 0, and returns the new size."""
    replace_cheapest(heap, size - 1, heap.costs[size - 1], heap.entries[size - 1])
    return size - 1


@kernel(**INNER)
def replace_cheapest(heap: Heap, size: Any, cost: Any, entry: Any) -> None:
    hole, child = np.uint64(0), np.uint64(1)
    while child < np.uint64(size):
        sibling = min(child + np.uint64(1), np.uint64(size - 1))
        child += np.uint64(heap.costs[sibling] < heap.costs[child])
        if not heap.costs[child] < cost:
            break
        heap.costs[hole], heap.entries[hole] = heap.costs[child], heap.entries[child]
        hole, child = child, child + child + np.uint64(1)
    heap.costs[hole], heap.entries[hole] = cost, entry
