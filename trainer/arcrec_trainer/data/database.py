"""A private DuckDB that downloads nothing and spills to disk rather than grow."""

import glob
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, cast

import duckdb

from arcrec.arrays import NamedArrays
from arcrec.cores import available_cores
from arcrec.errors import ArcrecError

SLICE_ROWS = 1 << 20
_MAX_THREADS = 8
_MEGABYTES_PER_THREAD = 64
_MEGABYTES = 192


class Database:
    """A connection and a scratch folder, both gone at the end of a `with` block."""

    def __init__(self) -> None:
        self._folder = TemporaryDirectory(prefix="arcrec-")
        self._numbers = count()
        threads = min(available_cores(), _MAX_THREADS)
        self._connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "temp_directory": str(Path(self._folder.name, "spill")),
                "memory_limit": f"{_MEGABYTES + threads * _MEGABYTES_PER_THREAD}MiB",
                "threads": threads,
            }
        )
        # Judged by a sample, a pandas column of 7 and "007" could be cast to integers.
        self._connection.execute(
            "SET TimeZone = 'UTC'; SET enable_progress_bar = false;"
            "SET pandas_analyze_sample = 4000000000"
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._connection.close()
        self._folder.cleanup()
        if isinstance(error, duckdb.IOException | duckdb.OutOfMemoryException):
            raise ArcrecError(
                f"{str(error).splitlines()[0]} (large tables need room in the folder TMPDIR)"
            ) from error

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        return self._connection.execute(query).fetchall()

    def create(self, query: str) -> str:
        """Store a result, in its order, and return the new table's name."""
        name = self._new_name()
        self._connection.execute(f"CREATE TABLE {name} AS {query}")
        return name

    def drop(self, table: str) -> None:
        self._connection.execute(f"DROP TABLE {table}")

    def count(self, table: str) -> int:
        return int(self.rows(f"SELECT count(*) FROM {table}")[0][0])

    def types(self, relation: str) -> dict[str, str]:
        return {name: kind for name, kind, *_ in self.rows(f"DESCRIBE FROM {relation}")}

    def slices(self, table: str, columns: str) -> Iterator[tuple[int, NamedArrays]]:
        """Each slice's first row and its `columns`, which hold no NULL."""
        for start in range(0, self.count(table), SLICE_ROWS):
            rows = f"rowid >= {start} AND rowid < {start + SLICE_ROWS}"
            result = self._connection.execute(f"SELECT {columns} FROM {table} WHERE {rows}")
            yield start, cast(NamedArrays, result.fetchnumpy())

    def register(self, frame: object) -> str:
        name = self._new_name()
        self._connection.register(name, frame)
        return name

    def scratch_file(self) -> Path:
        return Path(self._folder.name, self._new_name())

    def _new_name(self) -> str:
        return f"table_{next(self._numbers)}"


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def file_literal(path: Path) -> str:
    """Names this one local file, which DuckDB would otherwise take for a pattern or a URL."""
    return literal(glob.escape(str(path.absolute())))
