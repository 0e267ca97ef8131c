"""The ratings of the Netflix Prize, as they are distributed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from arcrec_trainer.data.database import Database
from arcrec_trainer.data.formats.delimited import scan_delimited
from arcrec_trainer.data.formats.layout import Layout
from arcrec_trainer.data.formats.table import Scan, Table
from arcrec_trainer.data.formats.text import blocks

FIRST_LINE = re.compile(rb"\d+:")
_MOVIE_LINE = re.compile(rb"\n(\d+):(?![^\n])")
_RATING_START = re.compile(rb"\n(?=[^\n])")
_COLUMNS = ("movie_id", "customer_id", "rating", "date")


def open_netflix(database: Database, name: str, paths: Sequence[Path]) -> Table:
    """A line `17:` opens each movie's ratings. Lines are counted on through all of `paths`."""

    def scan() -> Scan:
        flat = database.scratch_file()
        with flat.open("wb") as file:
            file.writelines(_with_movie_ids(block for path in paths for block in blocks(path)))
        return scan_delimited(database, flat, ",", Layout(None, 1, (), len(_COLUMNS), ()))

    return Table(name, _COLUMNS, scan)


def _with_movie_ids(texts: Iterable[bytes]) -> Iterator[bytes]:
    """The same lines, with each movie's own line blank and its id in front of its ratings."""
    movie = b""
    for text in texts:
        pieces = _MOVIE_LINE.split(b"\n" + text.replace(b"\r", b"")[:-1])
        movies = [movie, *pieces[1::2]]
        parts = [
            _RATING_START.sub(b"\n" + movie + b",", ratings)
            for movie, ratings in zip(movies, pieces[::2], strict=True)
        ]
        yield b"\n".join(parts)[1:] + b"\n"
        movie = movies[-1]
