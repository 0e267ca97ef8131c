"""A sieve that rules out nearly all titles for a search, without reading them."""

from collections.abc import Sequence

import numpy as np

from arcrec.arrays import Mask, Offsets
from arcrec.bundle.strings import Bytes, Strings
from arcrec.compiled import kernel

_SLICES = 256
_ROWS_AT_ONCE = 4096  # Folding holds the GIL, for about a millisecond at this size.


class TitleSieve:
    """Each pair of adjacent bytes belongs to a slice, which has a bit for each title with one.

    A title that holds a word is in the slices of all the word's pairs. That takes 32 bytes an item.
    """

    def __init__(self, titles: Strings) -> None:
        self._count = len(titles)
        rows = np.arange(self._count, dtype=np.int32)
        chunks = np.split(rows, rows[_ROWS_AT_ONCE::_ROWS_AT_ONCE])
        self._slices = np.hstack([_sliced(titles.take(chunk)) for chunk in chunks])

    def may_hold(self, words: Sequence[str]) -> Mask:
        """By row. True for every title that holds all of `words`, in any letter case."""
        needed = _sliced(words).any(axis=1)
        bits = np.bitwise_and.reduce(self._slices[needed], axis=0)
        return np.unpackbits(bits, count=self._count, bitorder="little").view(np.bool_)


def _sliced(texts: Sequence[str]) -> Bytes:
    folded = Strings.of(text.casefold() for text in texts)
    slices = np.zeros((_SLICES, -(-len(texts) // 8)), np.uint8)
    _mark_pairs(folded.text, folded.offsets, slices)
    return slices


@kernel()
def _mark_pairs(text: Bytes, offsets: Offsets, slices: Bytes) -> None:
    for row in range(len(offsets) - 1):
        for position in range(offsets[row], offsets[row + 1] - 2):
            pair = np.int64(text[position]) << 8 | np.int64(text[position + 1])
            slices[(pair * 40503 >> 8) % _SLICES, row >> 3] |= 1 << (row & 7)
