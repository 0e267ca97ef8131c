"""What every format is turned into."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

Locate = Callable[[Sequence[int]], list[int]]
"""From ascending positions of rows, counted from 0, to the lines that a user would look at."""


def row_numbers(positions: Sequence[int]) -> list[int]:
    return [position + 1 for position in positions]


@dataclass(frozen=True)
class Scan:
    """The SQL that reads a table's rows in order."""

    relation: str
    cells: Sequence[str]  # one expression a column
    fault: str = "0"  # the `Fault` of a row's shape
    locate: Locate = row_numbers
    multiline: bool = False  # whether quotes may have joined lines into one row


@dataclass(frozen=True)
class Table:
    """A source's columns. Opening one is cheap, and `scan` does what takes a pass over it."""

    name: str
    header: tuple[str, ...] | None
    scan: Callable[[], Scan]
    sample: Sequence[Sequence[str]] = ()  # the first rows, where there is no header
    above: tuple[int, ...] = ()  # lines of text before the table
    delimited: bool = False  # text, so numbers follow a locale and our own CSV has guards
    padded: bool = False  # whether spaces around a cell are layout rather than content
    nested: frozenset[int] = frozenset()  # the columns that hold lists or objects
    localised: frozenset[int] = frozenset()  # a workbook's columns with text such as 1.250
    notes: tuple[str, ...] = ()  # for the report

    @property
    def width(self) -> int:
        return len(self.header or self.sample[0])
