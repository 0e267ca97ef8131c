"""Quotes in delimited text.

DuckDB either refuses a file for one stray quote or lets that quote swallow the rows after it. So
it reads the files whose every line is a well-formed row, and `split_records` reads the others.
"""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from arcrec_trainer.data.formats.records import Record
from arcrec_trainer.data.formats.text import blocks


def is_regular(path: Path, separator: str) -> bool:
    """Whether lines and rows are the same thing."""
    for block in blocks(path):
        if b"\r" in block and block.count(b"\r") != block.count(b"\r\n"):
            return False
        if separator == " " and (b"  " in block or b"\n " in block):
            return False
        if b'"' in block and not _quotes_pair_up(block, separator):
            return False
    return True


def _quotes_pair_up(block: bytes, separator: str) -> bool:
    text = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(text == ord('"'))
    if len(separator.encode()) > 1 or len(quotes) % 2:
        return False
    borders = np.zeros(256, bool)
    borders[list(f'{separator}"\r\n'.encode())] = True
    quotes_before_line_ends = np.searchsorted(quotes, np.flatnonzero(text == ord("\n")))
    return bool(
        borders[text[quotes[::2] - 1]].all()  # Position -1 is the block's final line feed.
        and borders[text[quotes[1::2] + 1]].all()
        and not (quotes_before_line_ends % 2).any()
    )


def split_records(lines: Iterable[str], separator: str) -> Iterator[Record]:
    """The rows that are not blank. A line that breaks the rules of CSV harms no other."""
    source = iter(lines)
    pending: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := pending.popleft() if pending else next(source, ""):
            taken.append(line)
            yield line

    number = 1
    for line in feed():
        cells: list[str] | None
        if '"' in line and len(separator) == 1:
            pending.appendleft(taken.pop())
            try:
                cells = next(
                    csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=True)
                )
            except csv.Error:
                pending.extendleft(reversed(taken[1:]))
                del taken[1:]
                cells = _split_loosely(line.rstrip("\r\n"), separator)
        else:
            cells = line.split() if separator == " " else line.rstrip("\r\n").split(separator)
        if line.strip("\r\n"):
            yield number, cells
        number += len(taken)
        taken.clear()


def _split_loosely(line: str, separator: str) -> list[str] | None:
    """Quotes that do not enclose a whole cell are part of it, unless one is never closed."""
    border = re.escape(separator)
    found = re.findall(rf' *"((?:[^"]|"")*)" *{border}|(.*?){border}', line + separator)
    if any(bare.startswith('"') and bare.count('"') == 1 for _, bare in found):
        return None
    return [bare or quoted.replace('""', '"') for quoted, bare in found]
