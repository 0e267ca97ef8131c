"""The one writer of tables: CSV, gzipped CSV or Parquet."""

import gzip
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from secrets import token_hex
from typing import IO

from arcrec.errors import InputError
from arcrec_trainer.data.csv_encoder import Coded, Column, CsvEncoder

__all__ = ["Coded", "write_table"]

Batches = Iterable[Mapping[str, Column]]


def write_table(path: Path | str | None, batches: Batches) -> int:
    """Write `batches` in the format that the suffix names, or as CSV on stdout. Returns the rows.

    The first batch names the columns, so an empty table needs one batch of empty columns.
    None and NaN are empty cells, and datetime64 is UTC. The file appears whole or not at all.
    """
    if path is None:
        sys.stdout.flush()
        rows = _write_csv(sys.stdout.buffer, batches, CsvEncoder())
        sys.stdout.buffer.flush()
        return rows
    path = Path(path)
    if not path.name.lower().endswith((".csv", ".csv.gz", ".parquet")):
        raise InputError(f"{path}: the name must end in .csv, .csv.gz or .parquet")
    draft = path.absolute().with_name(f".{token_hex(8)}.part")
    try:
        rows = _write_file(draft, path.suffix.lower(), batches)
        draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if draft.exists():
            draft.unlink()
    return rows


def _write_file(draft: Path, suffix: str, batches: Batches) -> int:
    with draft.open("xb") as file:
        if suffix == ".parquet":
            rows = _write_parquet(draft, batches)
        elif suffix == ".gz":
            with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as packed:
                rows = _write_csv(packed, batches, CsvEncoder())
        else:
            rows = _write_csv(file, batches, CsvEncoder())
        file.flush()
        os.fsync(file.fileno())
    return rows


def _write_csv(file: IO[bytes] | gzip.GzipFile, batches: Batches, encoder: CsvEncoder) -> int:
    for batch in batches:
        file.write(encoder.encode(batch))
    return encoder.rows


def _write_parquet(draft: Path, batches: Batches) -> int:
    """By way of CSV, which DuckDB streams. It would have to hold arrays until the last batch."""
    from arcrec_trainer.data.database import Database, file_literal, literal  # slow to import

    encoder = CsvEncoder(guard_formulas=False)
    with Database() as database:
        text = database.scratch_file()
        with text.open("wb") as file:
            _write_csv(file, batches, encoder)
        if not encoder.types:
            raise ValueError("a Parquet file needs one batch, to name its columns")
        columns = ", ".join(
            f"{literal(name)}: '{kind or 'VARCHAR'}'" for name, kind in encoder.types.items()
        )
        database.rows(
            f"""COPY (FROM read_csv({file_literal(text)}, columns={{{columns}}}, header=true,
                    auto_detect=false, delim=',', quote='"', escape='"', new_line='\\n'))
                TO {literal(str(draft))} (FORMAT parquet, USE_TMP_FILE false)"""
        )
    return encoder.rows
