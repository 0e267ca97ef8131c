"""Where the table starts among a file's first rows, and whether it has a header."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from arcrec.errors import InputError
from arcrec_trainer.data.faults import Fault
from arcrec_trainer.data.formats.records import Record
from arcrec_trainer.data.formats.table import Scan, Table
from arcrec_trainer.data.schema import Schema

HEAD_ROWS = 200
_ROWS_ABOVE = 30
_FIGURE = re.compile(r"[-+]?\d[\d.,:/ TZ+-]*")  # a number or a date
_SMALL_NUMBER = re.compile(r"0|[1-9]\d{0,7}")

Cells = Sequence[str]


@dataclass(frozen=True)
class Layout:
    header: tuple[str, ...] | None
    first_line: int  # of those that may hold data
    above: tuple[int, ...]
    width: int
    sample: Sequence[Cells]
    notes: tuple[str, ...] = ()

    def table(self, name: str, scan: Callable[["Layout"], Scan], delimited: bool) -> Table:
        sample = [row for row in self.sample if len(row) == self.width]
        return Table(
            name,
            self.header,
            partial(scan, self),
            sample,
            self.above,
            delimited,
            padded=True,
            notes=self.notes,
        )

    def fault_sql(self) -> str:
        """Rows may end early, or in a separator, only if that is the habit of the file."""
        filled = max(at for at, name in enumerate(self.header or "-" * self.width) if name)
        habit = max(2, len(self.sample) // 20)
        ends_early = sum(1 < len(row) <= filled for row in self.sample) > habit
        ends_late = sum(len(row) > self.width for row in self.sample) * 2 > len(self.sample)
        extra = f"c{self.width}"
        return f"""CASE
            WHEN {f"trim({extra}) <> ''" if ends_late else f"{extra} IS NOT NULL"}
                THEN {Fault.TOO_MANY_FIELDS}
            WHEN c{0 if ends_early else filled} IS NULL THEN {Fault.TOO_FEW_FIELDS} ELSE 0 END"""


def find_layout(name: str, head: Sequence[Record], schema: Schema) -> Layout:
    filled = [(line, cells) for line, cells in head if cells and any(map(str.strip, cells))]
    if not filled:
        raise InputError(f"{name} is empty")
    lines = [line for line, _ in filled]
    rows = [[cell.strip() for cell in cells] for _, cells in filled]
    start = None if schema.header == "no" else find_header(rows, schema)
    if start is None:
        width = commonest_width(rows)
        full = (at for at, row in enumerate(rows) if len(row) == width and _count(row) > 1)
        start = next(full, 0)
        if not _is_header(name, rows[start], rows[start + 1 :], schema):
            layout = Layout(None, lines[start], (*lines[:start],), len(rows[start]), rows[start:])
            return layout if schema.header else _without_column_numbers(layout, schema)
    header = tuple(rows[start])
    return Layout(header, lines[start] + 1, (*lines[:start],), len(header), rows[start + 1 :])


def find_header(rows: Sequence[Cells], schema: Schema) -> int | None:
    """The row that names the most roles, if that can be no accident."""
    roles = [
        0 if any(map(_FIGURE.fullmatch, row)) else len(schema.named(row))
        for row in rows[:_ROWS_ABOVE]
    ]
    return roles.index(max(roles)) if roles and max(roles) > 1 else None


def commonest_width(rows: Sequence[Cells]) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _without_column_numbers(layout: Layout, schema: Schema) -> Layout:
    """pandas heads columns that have no names with 0,1,2, after an empty cell for its index."""
    first, *rest = layout.sample
    indexed = not first[0]
    numbers = list(first[indexed:])
    rest = [row for row in rest if len(row) == layout.width]
    if len(numbers) < 2 or numbers != [str(at) for at in range(len(numbers))] or not rest:
        return layout
    line = layout.first_line
    if indexed:  # An empty column is given no role.
        rest = [["", *row[1:]] for row in rest]
    elif all(any(map(_SMALL_NUMBER.fullmatch, column)) for column in zip(*rest, strict=True)):
        note = f"line {line} counts as data: remove it if it only numbers the columns"
        return replace(layout, notes=(note,))
    note = f"line {line} only numbers the columns: pass {schema.prefix}header no if it is data"
    return Layout(None, line + 1, (*layout.above, line), layout.width, rest, (note,))


def _count(row: Cells) -> int:
    return sum(map(bool, row))


def _is_header(name: str, first: Cells, rest: Sequence[Cells], schema: Schema) -> bool:
    if schema.header:
        return schema.header == "yes"
    if schema.required[0] in schema.named(first):
        return True
    if any(map(_FIGURE.fullmatch, first)):
        return False
    columns = zip(first, *(row for row in rest if len(row) == len(first)), strict=True)
    for top, *below in columns:
        looks_like_data = _has_digit if not _has_digit(top) else _FIGURE.fullmatch
        if top and below and all(map(looks_like_data, below)):
            return True
    if any(map(_has_digit, first)):
        return False
    raise InputError(
        f"{name}: cannot tell whether the first row ({', '.join(first)[:80]}) names the columns. "
        f"Pass {schema.prefix}header yes or {schema.prefix}header no."
    )


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))
