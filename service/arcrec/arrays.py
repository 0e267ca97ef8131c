"""The array types that cross module boundaries. All are C-contiguous."""

from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Rows = NDArray[np.int32]
Offsets = NDArray[np.int64]
Times = NDArray[np.float64]
Mask = NDArray[np.bool_]
NamedArrays = dict[str, NDArray[Any]]

ArrayT = TypeVar("ArrayT", bound=NDArray[Any])


def frozen(array: ArrayT) -> ArrayT:
    """A read-only view. numba compiles once per writability, and mapped arrays are read-only."""
    view = array.view()
    view.flags.writeable = False
    return view


def unit(vectors: NDArray[np.floating[Any]]) -> Floats:
    """`vectors` scaled to length 1 along the last axis. A vector of zeros stays zero."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors, dtype=np.float64))
    unit_vectors = np.empty(vectors.shape, np.float32)
    np.divide(vectors, np.where(lengths > 0, lengths, 1)[..., None], out=unit_vectors)
    return unit_vectors


@dataclass(frozen=True)
class RowLists:
    """One ascending list of distinct rows per owner: `rows[offsets[owner]:offsets[owner + 1]]`."""

    offsets: Offsets
    rows: Rows

    @classmethod
    def empty(cls, owners: int) -> Self:
        return cls(np.zeros(owners + 1, np.int64), np.empty(0, np.int32))

    @classmethod
    def grouping(cls, owner_of: NDArray[np.integer[Any]], owners: int) -> Self:
        """For each owner, the positions in `owner_of` that name it."""
        offsets = np.concatenate([[0], np.cumsum(np.bincount(owner_of, minlength=owners))])
        return cls(frozen(offsets), frozen(np.argsort(owner_of, kind="stable").astype(np.int32)))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, owner: int) -> Rows:
        return self.rows[self.offsets.item(owner) : self.offsets.item(owner + 1)]

    def owners(self) -> Rows:
        """Beside `rows`, whose entry each is."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.offsets))

    def take(self, owners: NDArray[np.integer[Any]]) -> Self:
        """The lists of `owners`, in that order."""
        starts = self.offsets[owners]
        lengths = self.offsets[owners + 1] - starts
        offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
        positions = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
        return type(self)(offsets, self.rows[positions])
