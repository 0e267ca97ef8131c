"""Picks the reader for a source, and puts its failures into words."""

import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import duckdb

from arcrec.errors import InputError
from arcrec_trainer.data.database import Database
from arcrec_trainer.data.formats import netflix, typed
from arcrec_trainer.data.formats.delimited import open_delimited
from arcrec_trainer.data.formats.movie_lists import open_movie_list
from arcrec_trainer.data.formats.table import Table
from arcrec_trainer.data.formats.text import open_bytes, starts_with
from arcrec_trainer.data.formats.workbook import open_workbook
from arcrec_trainer.data.schema import Schema

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_JSON = (".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')
_ZIP, _TAR, _TAR_AT = b"PK\x03\x04", (b"ustar\0", b"ustar  \0"), 257
_PARQUET = b"PAR1\x15"
_ARCHIVES = (_ZIP, b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf")


class Frame(Protocol):
    """Of pandas or Polars."""

    @property
    def columns(self) -> Any: ...


class SparseMatrix(Protocol):
    def tocsr(self) -> Any: ...


Source = str | os.PathLike[str] | Frame | SparseMatrix


def open_table(database: Database, source: Source, schema: Schema) -> Table:
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        with explained(str(path), schema):
            if path.is_dir():
                return _open_folder(database, path)
            return _open_file(database, path, schema)
    with explained("the frame", schema):
        if hasattr(source, "tocsr"):
            return typed.open_matrix(database, source)
        if hasattr(type(source), "__arrow_c_stream__"):
            return typed.open_frame(database, source)
    raise InputError(
        f"cannot read a {type(source).__name__}: pass a path, a pandas or Polars DataFrame, "
        "or a SciPy sparse matrix"
    )


@contextmanager
def explained(name: str, schema: Schema) -> Iterator[None]:
    """Whatever goes wrong in reading the source `name` becomes an InputError."""
    option = f"{schema.prefix}encoding"
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{name} is not {schema.encoding or 'UTF-8'} text{_near(error)}. Name its encoding, "
            f"such as {option} cp1252 or {option} utf-16."
        ) from error
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror or error}") from error
    except (duckdb.Error, zlib.error, EOFError) as error:
        raise InputError(f"cannot read {name}: {str(error).splitlines()[0]}") from error


def _near(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return ""
    return f" at {error.object[max(error.start - 20, 0) : error.end + 10]!r}".replace("b", "", 1)


def _open_file(database: Database, path: Path, schema: Schema) -> Table:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a pipe or a device. Save it as a file first.")
    name = path.name.lower()
    if name.endswith(_WORKBOOKS):
        return open_workbook(database, path, schema)
    if name.endswith(".parquet") or starts_with(path, _PARQUET):
        return typed.open_parquet(database, str(path), [path])
    with open_bytes(path) as file:
        head = file.read(4096)
    if head.startswith((*_ARCHIVES, _PARQUET)) or head.startswith(_TAR, _TAR_AT):
        workbook = ", or name it .xlsx if it is a workbook" if starts_with(path, _ZIP) else ""
        raise InputError(
            f"{path} is an archive, and only gzipped text is read as it is. Unpack it{workbook}."
        )
    if name.removesuffix(".gz").endswith(_JSON) or _JSON_START.match(head):
        return typed.open_json(database, path, schema.encoding)
    first_line = head.partition(b"\n")[0].rstrip()
    if netflix.FIRST_LINE.fullmatch(first_line):
        return netflix.open_netflix(database, str(path), [path])
    if schema.is_log and first_line == ",".join(schema.exported_names).encode():
        schema = replace(schema, header=None, separator=",", encoding=None)
    known = open_movie_list(database, path, schema.encoding)
    return known or open_delimited(database, path, schema)


def _open_folder(database: Database, path: Path) -> Table:
    if movies := sorted(path.glob("mv_*.txt")):
        return netflix.open_netflix(database, str(path), movies)
    if parts := _parquet_parts(path):
        partitioned = all("=" in str(part.relative_to(path).parent) for part in parts)
        if partitioned:  # DuckDB would also take columns from the folders above this one.
            (link := database.scratch_file()).symlink_to(path.absolute())
            parts = [link / part.relative_to(path) for part in parts]
        return typed.open_parquet(database, str(path), parts, partitioned)
    raise InputError(
        f"{path} is a folder, but not of Parquet parts or of the Netflix Prize's mv_*.txt files. "
        "Name the files to read."
    )


def _parquet_parts(folder: Path) -> list[Path]:
    """Without the drafts and logs that Spark keeps under names such as `_temporary`."""
    return [
        part
        for part in sorted(folder.rglob("*.parquet"))
        if not any(re.fullmatch(r"[._][^=]*", name) for name in part.relative_to(folder).parts)
    ]
