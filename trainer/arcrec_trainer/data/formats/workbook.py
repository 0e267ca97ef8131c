"""Spreadsheets, through python-calamine."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from arcrec.errors import InputError
from arcrec_trainer.data.database import Database
from arcrec_trainer.data.formats.layout import HEAD_ROWS, Layout, find_layout
from arcrec_trainer.data.formats.records import scan_records
from arcrec_trainer.data.formats.table import Scan, Table
from arcrec_trainer.data.schema import Schema

_EXACT_BELOW = 1e15  # A spreadsheet keeps 15 digits.
_POINT_OR_THOUSANDS = re.compile(r"\d\.\d{3}")


def open_workbook(database: Database, path: Path, schema: Schema) -> Table:
    try:
        rows = _sheet_rows(path, schema)
    except CalamineError as error:
        raise InputError(
            f"{path} is not a readable workbook: {error}. If it is delimited text, name it .csv."
        ) from error
    texts = enumerate(([_text(cell) for cell in row] for row in rows), start=1)
    records = [(line, cells) for line, cells in texts if any(cells)]

    def scan(layout: Layout) -> Scan:
        body = (record for record in records if record[0] >= layout.first_line)
        return scan_records(database, body, layout.width, "0")

    layout = find_layout(str(path), records[:HEAD_ROWS], schema)
    localised = frozenset(
        at
        for row in rows
        for at, cell in enumerate(row)
        if isinstance(cell, str) and _POINT_OR_THOUSANDS.search(cell)
    )
    return replace(layout.table(str(path), scan, delimited=False), localised=localised)


def _sheet_rows(path: Path, schema: Schema) -> Sequence[Sequence[object]]:
    with CalamineWorkbook.from_path(path) as workbook:
        names = workbook.sheet_names
        sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]
        sheets = [sheet for sheet in sheets if sheet.height]
        chosen = [sheet for sheet in sheets if schema.sheet in (None, sheet.name)]
        if sheets and len(chosen) != 1:
            listed = ", ".join(repr(sheet.name) for sheet in sheets)
            raise InputError(f"{path} has the sheets {listed}. Pick one with {schema.prefix}sheet.")
        return chosen[0].to_python(skip_empty_area=False) if chosen else []


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell)) if abs(cell) < _EXACT_BELOW else f"{cell:.14E}"
    return str(cell)
