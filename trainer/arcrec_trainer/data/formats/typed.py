"""Sources that name their own columns: Parquet, JSON, frames and sparse matrices."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from arcrec.errors import InputError
from arcrec_trainer.data.database import Database, file_literal, literal
from arcrec_trainer.data.faults import Fault
from arcrec_trainer.data.formats.layout import HEAD_ROWS
from arcrec_trainer.data.formats.table import Scan, Table, row_numbers
from arcrec_trainer.data.formats.text import as_utf8, line_numbers, open_text

_NESTED = re.compile(r"(STRUCT|MAP)\(.*|.*\]")


def open_parquet(
    database: Database, name: str, paths: Sequence[Path], partitioned: bool = False
) -> Table:
    """Where `paths` are partitioned, a folder such as `event=view` holds a column of its rows."""
    files = ", ".join(map(file_literal, paths))
    relation = f"""read_parquet([{files}], union_by_name=true, hive_partitioning={partitioned},
        hive_types_autocast=false)"""
    return _relation_table(database, name, relation)


def open_json(database: Database, path: Path, encoding: str | None) -> Table:
    """One object a line, or an array of objects. A key may be missing from any of them."""
    plain = as_utf8(database, path, encoding)
    with open_text(plain, None) as file:
        is_array = file.read(4096).lstrip().startswith("[")
    form = "format='array'" if is_array else "format='newline_delimited', ignore_errors=true"
    objects = f"""read_json_objects({file_literal(plain)}, {form}, compression='uncompressed',
        hive_partitioning=false)"""
    keys = database.rows(f"SELECT DISTINCT unnest(json_keys(json)) FROM {objects} ORDER BY 1")
    header = tuple(key for (key,) in keys)
    if not header:
        raise InputError(f"{path} holds no JSON objects, one a line or in an array")
    pointers = ", ".join(literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in header)
    scan = Scan(
        f"(SELECT json, json_extract_string(json, [{pointers}]) AS cells FROM {objects})",
        [f"cells[{at + 1}]" for at in range(len(header))],
        f"if(starts_with(json, '{{'), 0, {Fault.MALFORMED})",
        row_numbers if is_array else partial(line_numbers, plain, 0),
    )
    shapes = database.rows(f"SELECT json_type(json, [{pointers}]) FROM {objects} LIMIT {HEAD_ROWS}")
    columns = zip(*(types for (types,) in shapes if types), strict=True)
    nested = frozenset(at for at, types in enumerate(columns) if _is_mostly_nested(types))
    return Table(str(path), header, lambda: scan, nested=nested)


def _is_mostly_nested(json_types: Sequence[str | None]) -> bool:
    filled = [kind for kind in json_types if kind not in (None, "NULL")]
    return 2 * sum(kind in ("ARRAY", "OBJECT") for kind in filled) > len(filled)


def open_matrix(database: Database, matrix: Any) -> Table:
    """Every stored entry of a SciPy matrix, row by row."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError("the matrix must hold real numbers, with users as rows, items as columns")
    compressed = matrix.tocsr(copy=True)
    compressed.sum_duplicates()
    entries = compressed.tocoo(copy=False)
    columns = {"user": entries.row, "item": entries.col, "value": entries.data.astype(np.float32)}
    return _relation_table(database, "the matrix", database.register(columns))


def open_frame(database: Database, frame: Any) -> Table:
    if not hasattr(frame, "reset_index"):
        return _relation_table(database, "the frame", database.register(_ArrowStream(frame)))
    keys = [name for name in frame.index.names if name is not None and name not in frame.columns]
    relation = database.register(frame.reset_index(keys) if keys else frame)
    table = _relation_table(database, "the frame", relation)
    if list(frame.columns) != list(range(table.width)):
        return table
    # These are the labels that pandas gives to the columns of a file without a header.
    sample = database.rows(
        f"SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM {relation} LIMIT {HEAD_ROWS}"
    )
    return replace(table, header=None, sample=sample) if sample else table


class _ArrowStream:
    """Hides that a frame is of Polars, which DuckDB would convert through pyarrow."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._frame.__arrow_c_stream__(requested_schema)


def _relation_table(database: Database, name: str, relation: str) -> Table:
    types = database.types(relation)
    cells = [f"c{at}" for at in range(len(types))]
    nested = frozenset(at for at, kind in enumerate(types.values()) if _NESTED.fullmatch(kind))
    scan = Scan(f"{relation} AS source({', '.join(cells)})", cells)
    return Table(name, tuple(types), lambda: scan, nested=nested)
