"""CSV and its relatives."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from arcrec.errors import InputError
from arcrec_trainer.data.database import Database, file_literal, literal
from arcrec_trainer.data.formats.layout import (
    HEAD_ROWS,
    Layout,
    commonest_width,
    find_header,
    find_layout,
)
from arcrec_trainer.data.formats.quoting import is_regular, split_records
from arcrec_trainer.data.formats.records import scan_records
from arcrec_trainer.data.formats.table import Scan, Table
from arcrec_trainer.data.formats.text import as_utf8, line_numbers, open_text
from arcrec_trainer.data.schema import Schema

_SEPARATORS = ("::", "\t", ";", ",", "|")  # Where two split a file as well, the first wins.
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


def open_delimited(database: Database, path: Path, schema: Schema) -> Table:
    with open_text(path, schema.encoding) as file:
        lines = list(islice(file, HEAD_ROWS))
    separator = _given_separator(schema) or _find_separator(lines, schema)
    layout = find_layout(str(path), list(split_records(lines, separator)), schema)

    def scan(layout: Layout) -> Scan:
        return scan_delimited(database, as_utf8(database, path, schema.encoding), separator, layout)

    return layout.table(str(path), scan, delimited=True)


def scan_delimited(database: Database, path: Path, separator: str, layout: Layout) -> Scan:
    """`path` is plain UTF-8."""
    skip = layout.first_line - 1
    if not is_regular(path, separator):
        with open_text(path, None) as file:
            records = (record for record in split_records(file, separator) if record[0] > skip)
            scan = scan_records(database, records, layout.width, layout.fault_sql())
        return replace(scan, multiline=True)
    # Every row comes through: a spare column shows the long ones, and NULL, which no cell can be
    # since none is a line feed, the short ones.
    cells = [f"c{at}" for at in range(layout.width + 1)]
    columns = ", ".join(f"{cell}: 'VARCHAR'" for cell in cells)
    relation = f"""read_csv({file_literal(path)}, columns={{{columns}}}, auto_detect=false,
        header=false, skip={skip}, delim={literal(separator)}, quote='"', escape='"',
        strict_mode=false, null_padding=true, nullstr=chr(10), compression='none',
        hive_partitioning=false)"""
    return Scan(relation, cells[:-1], layout.fault_sql(), partial(line_numbers, path, skip))


def _given_separator(schema: Schema) -> str | None:
    if schema.separator is None:
        return None
    separator = _SPELLED.get(schema.separator, schema.separator)
    if not 1 <= len(separator.encode()) <= 4 or set(separator) & set('"\r\n\0'):
        raise InputError(f"{schema.prefix}separator: {schema.separator!r} cannot separate fields")
    return separator


def _find_separator(lines: Sequence[str], schema: Schema) -> str:
    """The one that reveals a header, or else splits the most rows into as many cells."""
    evenness = {}
    for separator in (*_SEPARATORS, " "):
        rows = [cells for _, cells in split_records(lines, separator) if cells]
        if separator != " " and find_header(rows, schema) is not None:
            return separator
        width = commonest_width([row for row in rows if len(row) > 1])
        evenness[separator] = sum(len(row) == width for row in rows) / max(len(rows), 1)
    best = max(_SEPARATORS, key=evenness.__getitem__)
    return " " if evenness[best] < 0.5 <= evenness[" "] else best
