"""Millions of ids without a Python object for each."""

from collections.abc import Iterator, Sequence
from typing import Any, overload

import numpy as np

_SLICE = 1 << 16


class IdList(Sequence[str]):
    """Behaves as a list of str that cannot change. An id of up to 15 bytes takes 16."""

    def __init__(self, texts: np.ndarray[Any, np.dtypes.StringDType]) -> None:
        self._texts = texts

    def __len__(self) -> int:
        return len(self._texts)

    @overload
    def __getitem__(self, row: int) -> str: ...
    @overload
    def __getitem__(self, row: slice) -> list[str]: ...
    def __getitem__(self, row: int | slice) -> str | list[str]:
        found: str | list[str] = (
            self._texts[row].tolist() if isinstance(row, slice) else self._texts[row]
        )
        return found

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _SLICE):
            yield from self[start : start + _SLICE]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, IdList | list) and self[:] == other[:]

    def __repr__(self) -> str:
        return f"IdList({self._texts})"
