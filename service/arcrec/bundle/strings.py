"""Lists of strings kept in flat arrays, so that workers share them and loading builds nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from arcrec.arrays import Offsets, RowLists, Rows, frozen
from arcrec.compiled import BRIEF, INNER, kernel, unchecked
from arcrec.lanes import prefetch

Bytes = NDArray[np.uint8]

MISSING = -1

_AT_ONCE = 64
_USUAL_BYTES = 40  # room for a string at the first try; a UUID takes 37
_INT32 = np.dtype(np.int32)
_BYTES, _OFFSETS, _ROWS = (frozen(np.empty(0, kind)) for kind in (np.uint8, np.int64, np.int32))


@dataclass(frozen=True)
class Strings:
    """UTF-8 strings, each ended by a NUL. String `row` starts at `text[offsets[row]]`."""

    text: Bytes
    offsets: Offsets

    @classmethod
    def of(cls, strings: Iterable[str]) -> Self:
        packed = "".join([string.replace("\0", "") + "\0" for string in strings]).encode()
        text = np.frombuffer(packed, np.uint8)
        return cls(text, frozen(np.concatenate([[0], np.flatnonzero(text == 0) + 1])))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> str:
        return self.text[self.offsets[row] : self.offsets[row + 1] - 1].tobytes().decode()

    def take(self, rows: Rows) -> list[str]:
        rows, text = np.ascontiguousarray(rows, _INT32), self.text
        gathered = bytearray(_USUAL_BYTES * len(rows))
        size = _gather()(text, self.offsets, rows, gathered)
        if size > len(gathered):
            gathered = bytearray(size)
            _gather()(text, self.offsets, rows, gathered)
        strings = gathered.decode().split("\0", len(rows))
        strings.pop()
        return strings

    def tolist(self) -> list[str]:
        return self.text.tobytes().decode().split("\0")[:-1]


@dataclass(frozen=True)
class Ids:
    """Distinct strings with a hash table from string to row."""

    strings: Strings
    buckets: RowLists  # the rows whose FNV-1a hash, modulo the number of buckets, is each value

    @classmethod
    def of(cls, ids: Iterable[str]) -> Self:
        strings = Strings.of(ids)
        count = max(len(strings), 1)
        buckets = _buckets(strings.text, strings.offsets, count)
        return cls(strings, RowLists.grouping(buckets, count))

    def __len__(self) -> int:
        return len(self.strings)

    def rows(self, ids: Sequence[str]) -> Rows:
        """The row of each id, or MISSING. No id may hold a NUL."""
        strings, buckets = self.strings, self.buckets
        wanted, found = ("\0".join(ids) + "\0").encode(), np.empty(len(ids), _INT32)
        _find()(wanted, strings.text, strings.offsets, buckets.offsets, buckets.rows, found)
        return found

    def row(self, wanted: str) -> int:
        strings, buckets = self.strings, self.buckets
        ended = (wanted + "\0").encode()
        return _find_one()(ended, strings.text, strings.offsets, buckets.offsets, buckets.rows)


@kernel(**INNER)
def _bucket(text: Bytes | bytes, start: int, count: int) -> tuple[int, int]:
    """The bucket of the string at `start`, and where the next string starts."""
    digest, end = np.uint64(0xCBF29CE484222325), start
    while text[end] != 0:
        digest = (digest ^ np.uint64(text[end])) * np.uint64(0x100000001B3)
        end += 1
    return int(np.int64(digest % np.uint64(count))), end + 1


@kernel()
def _buckets(text: Bytes, offsets: Offsets, count: int) -> Rows:
    buckets = np.empty(len(offsets) - 1, np.int32)
    for row in range(len(buckets)):
        buckets[row] = _bucket(text, offsets[row], count)[0]
    return buckets


@kernel(**INNER)
def _matching(wanted: bytes, start: int, text: Bytes, offsets: Offsets, rows: Rows) -> int:
    """The one of `rows` that holds the string at `start`, or MISSING."""
    for position in range(len(rows)):
        first, same = offsets[rows[position]], 0
        while text[first + same] == wanted[start + same]:
            if wanted[start + same] == 0:
                return int(rows[position])
            same += 1
    return MISSING


@unchecked(b"", _BYTES, _OFFSETS, _OFFSETS, _ROWS)
@kernel(**BRIEF)
def _find_one(wanted: bytes, text: Bytes, offsets: Offsets, starts: Offsets, members: Rows) -> int:
    start = int(np.int64(0))
    bucket, _ = _bucket(wanted, start, len(starts) - 1)
    return _matching(wanted, start, text, offsets, members[starts[bucket] : starts[bucket + 1]])


@unchecked(b"", _BYTES, _OFFSETS, _OFFSETS, _ROWS, _ROWS)
@kernel(**BRIEF)
def _find(
    wanted: bytes, text: Bytes, offsets: Offsets, starts: Offsets, members: Rows, found: Rows
) -> None:
    """A look-up is four cache misses in a row. Taking many step by step lets them overlap."""
    start = int(np.int64(0))
    for first in range(0, len(found), _AT_ONCE):
        buckets, end = found[first : first + _AT_ONCE], start
        for position in range(len(buckets)):
            buckets[position], end = _bucket(wanted, end, len(starts) - 1)
            prefetch(starts, buckets[position])
        for position in range(len(buckets)):
            bucket = buckets[position]
            if starts[bucket] < len(members):
                prefetch(text, offsets[members[starts[bucket]]])
        for position in range(len(buckets)):
            rows = members[starts[buckets[position]] : starts[buckets[position] + 1]]
            buckets[position] = _matching(wanted, start, text, offsets, rows)
            while wanted[start] != 0:
                start += 1
            start += 1


@unchecked(_BYTES, _OFFSETS, _ROWS, bytearray())
@kernel(**BRIEF)
def _gather(text: Bytes, offsets: Offsets, rows: Rows, gathered: bytearray) -> int:
    """Returns the size of the strings at `rows`, and copies them if they fit."""
    size = 0
    for row in rows:
        size += offsets[row + 1] - offsets[row]
        prefetch(text, offsets[row])
    if size > len(gathered):
        return size
    size = 0
    for row in rows:
        for position in range(offsets[row], offsets[row + 1]):
            gathered[size] = text[position]
            size += 1
    return size
