"""Columns become CSV, with no Python object made per row of an array."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from arcrec.arrays import Offsets, frozen
from arcrec.compiled import kernel
from arcrec_trainer.data.formulas import guarded

Bytes = NDArray[np.uint8]

_SQL_TYPES = {"b": "BOOLEAN", "i": "BIGINT", "u": "BIGINT", "f": "DOUBLE", "M": "TIMESTAMPTZ"}
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')  # Some spreadsheets split at semicolons and tabs.


class Coded(NamedTuple):
    """The text column `labels[codes]`. Labels that the next batch shares are encoded once."""

    codes: NDArray[np.integer[Any]]
    labels: Sequence[str | None]


Column = NDArray[Any] | Sequence[Any] | Coded


class _Cells(NamedTuple):
    """Row r of a column is `text[starts[r]:ends[r]]`."""

    text: Bytes
    starts: Offsets
    ends: Offsets


class CsvEncoder:
    """Encodes the batches of one table, the first with a header."""

    def __init__(self, guard_formulas: bool = True) -> None:
        self.rows = 0
        self.types: dict[str, str | None] = {}  # SQL types; None until a column has a value
        self._guard_formulas = guard_formulas
        self._labels: dict[str, tuple[Sequence[str | None], _Cells]] = {}

    def encode(self, batch: Mapping[str, Column]) -> memoryview:
        header = b""
        if not self.types:
            self.types = dict.fromkeys(batch)
            header = b",".join(map(self._quoted, batch)) + b"\n"
        columns = [self._cells(name, batch[name]) for name in self.types]
        if len({len(column.starts) for column in columns}) > 1:
            raise ValueError("the columns of a batch differ in length")
        widths = sum(column.ends - column.starts for column in columns) + np.int64(len(columns))
        cursors = np.cumsum(widths) - widths + len(header)
        output = np.empty(len(header) + widths.sum(), np.uint8)
        output[: len(header)] = np.frombuffer(header, np.uint8)
        for text, starts, ends in columns:
            _append_cells(output, cursors, frozen(text), frozen(starts), frozen(ends))
        output[cursors - 1] = ord("\n")
        self.rows += len(cursors)
        return output.data

    def _cells(self, name: str, column: Column) -> _Cells:
        if isinstance(column, Coded):
            self.types[name] = "VARCHAR"
            if name not in self._labels or self._labels[name][0] is not column.labels:
                self._labels[name] = column.labels, self._text_cells(column.labels)
            text, starts, ends = self._labels[name][1]
            return _Cells(text, starts[column.codes], ends[column.codes])
        if isinstance(column, np.ndarray) and column.dtype.kind in _SQL_TYPES:
            single = column.dtype == np.float32
            self.types[name] = "FLOAT" if single else _SQL_TYPES[column.dtype.kind]
            return self._time_cells(column) if column.dtype.kind == "M" else _number_cells(column)
        values: list[Any] = column.tolist() if isinstance(column, np.ndarray) else list(column)
        present = [value for value in values if value is not None]
        if present and not isinstance(present[0], str):
            if self.types[name] != "DOUBLE":
                self.types[name] = _SQL_TYPES[np.array(present).dtype.kind]
            return _number_cells(values)
        return self._text_cells(values)

    def _time_cells(self, times: NDArray[np.datetime64]) -> _Cells:
        texts = np.datetime_as_string(times, unit="us", timezone="UTC")
        return self._text_cells(np.where(np.isnat(times), "", texts).tolist())

    def _text_cells(self, texts: Iterable[str | None]) -> _Cells:
        cells = [self._quoted(text) if text else b"" for text in texts]
        lengths = np.fromiter(map(len, cells), np.int64, len(cells))
        ends = np.cumsum(lengths)
        return _Cells(np.frombuffer(b"".join(cells), np.uint8), ends - lengths, ends)

    def _quoted(self, text: str) -> bytes:
        if text.isalnum():
            return text.encode()
        if self._guard_formulas:
            text = guarded(text)
        if _NEEDS_QUOTES.search(text):
            text = '"' + text.replace('"', '""') + '"'
        return text.encode()


def _number_cells(numbers: NDArray[Any] | list[Any]) -> _Cells:
    """Cut from a JSON array, since orjson writes the shortest exact digits at native speed."""
    if isinstance(numbers, np.ndarray):
        numbers = np.ascontiguousarray(numbers)
    text = np.frombuffer(orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY), np.uint8)
    edges = np.concatenate([[0], np.flatnonzero(text == ord(",")), [len(text) - 1]])
    starts, ends = edges[: len(numbers)] + 1, edges[1 : len(numbers) + 1]
    return _Cells(text, starts, np.where(text[starts] == ord("n"), starts, ends))  # null


@kernel()
def _append_cells(
    output: Bytes, cursors: Offsets, text: Bytes, starts: Offsets, ends: Offsets
) -> None:
    """Copy each row's cell and a comma to that row's cursor, and move the cursor on."""
    for row in range(len(cursors)):
        cursor = cursors[row]
        for position in range(starts[row], ends[row]):
            output[cursor] = text[position]
            cursor += 1
        output[cursor] = 44
        cursors[row] = cursor + 1
