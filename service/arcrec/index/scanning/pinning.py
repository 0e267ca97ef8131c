"""Passes a tuple of arrays to a kernel as one address.

numba converts every array argument at every call, and a search has more than twenty. Those that
do not change are converted once, and kept in that form.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numba import types
from numba.extending import intrinsic

from arcrec.compiled import OUTER, entry_point, kernel, numba_type

Value = TypeVar("Value")

_ROOM = 2048  # bytes; an array takes 40, and 16 more for each dimension


class Pinned(NamedTuple):
    """`address` is valid for as long as this lives."""

    address: int
    owners: object


class Pins(Generic[Value]):
    """For values whose types are those of `example`, which the caller answers for."""

    def __init__(self, example: Value) -> None:
        kind = numba_type(example)

        def load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pointer = builder.inttoptr(values[0], context.get_data_type(kind).as_pointer())
            return context.unpack_value(builder, kind, pointer)

        self.at: Callable[[int], Value] = intrinsic(lambda _, address: (kind(address), load))
        """In a kernel without reference counts, the value that was pinned at an address."""
        self._writer = cache(lambda: entry_point(_write, 0, example))

    def pin(self, value: Value) -> Pinned:
        memory = np.empty(_ROOM // 8, np.int64)
        self._writer()(memory.ctypes.data, value)
        return Pinned(memory.ctypes.data, (memory, value))


@kernel(**OUTER)
def _write(address: int, value: Any) -> None:
    _store(address, value)


@intrinsic  # type: ignore[untyped-decorator]
def _store(typing_context: Any, address: Any, kind: Any) -> Any:
    def store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        stored = context.get_data_type(kind)
        if context.get_abi_sizeof(stored) > _ROOM:
            raise TypeError(f"{kind} is too large to pin")
        pointer = builder.inttoptr(values[0], stored.as_pointer())
        context.pack_value(builder, kind, values[1], pointer)
        return context.get_dummy_value()

    return types.void(address, kind), store
