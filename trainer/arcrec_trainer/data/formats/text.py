"""Text files: their bytes, their encoding and their line numbers."""

import codecs
import gzip
import io
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, cast

import numpy as np

from arcrec_trainer.data.database import Database

_BLOCK_BYTES = 1 << 20
_GZIP = b"\x1f\x8b"


def starts_with(path: Path, magic: bytes | tuple[bytes, ...]) -> bool:
    with path.open("rb") as file:
        return file.read(8).startswith(magic)


def open_bytes(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if starts_with(path, _GZIP) else path.open("rb")


def open_text(path: Path, encoding: str | None) -> IO[str]:
    """Lines keep their own ends, as the `csv` module needs."""
    codec = "utf-8-sig" if _is_utf8(encoding) else encoding
    return io.TextIOWrapper(open_bytes(path), codec, newline="")


def as_utf8(database: Database, path: Path, encoding: str | None) -> Path:
    """`path` itself if it is plain UTF-8, and else a copy that is. Raises UnicodeError."""
    if _is_utf8(encoding) and not starts_with(path, (_GZIP, codecs.BOM_UTF8)):
        for block in blocks(path):
            block.decode()  # DuckDB would only pass over the lines that are not UTF-8.
        return path
    copy = database.scratch_file()
    with open_text(path, encoding) as file, copy.open("w", encoding="utf-8", newline="") as output:
        shutil.copyfileobj(file, output, _BLOCK_BYTES)
    return copy


def blocks(path: Path) -> Iterator[bytes]:
    """Runs of whole lines, each with a final line feed."""
    with open_bytes(path) as file:
        while block := file.read(_BLOCK_BYTES) + file.readline():
            yield block if block.endswith(b"\n") else block + b"\n"


def line_numbers(path: Path, skip: int, positions: Sequence[int]) -> list[int]:
    """A `Locate` for a file with a row on each line, except blank lines and the first `skip`."""
    found: list[int] = []
    lines = rows = 0
    for block in blocks(path):
        text = np.frombuffer(block, np.uint8)
        ends = np.flatnonzero(text == ord("\n"))
        lengths = np.diff(ends, prepend=-1) - 1 - (text[ends - 1] == ord("\r"))
        numbers = lines + 1 + np.flatnonzero(lengths > 0)
        numbers = numbers[numbers > skip]
        found += [int(numbers[at - rows]) for at in positions if 0 <= at - rows < len(numbers)]
        lines, rows = lines + len(ends), rows + len(numbers)
        if len(found) == len(positions):
            break
    return found


def _is_utf8(encoding: str | None) -> bool:
    try:
        "".encode(encoding or "utf-8")
    except LookupError as error:
        raise UnicodeError(f"unknown encoding {encoding}") from error
    return encoding is None or codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
