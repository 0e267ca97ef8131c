"""The item files of MovieLens and of the Netflix Prize, as they are distributed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

from arcrec_trainer.data.database import Database
from arcrec_trainer.data.formats.records import scan_records
from arcrec_trainer.data.formats.table import Table
from arcrec_trainer.data.formats.text import open_text

_GENRE_FLAGS = (  # noqa: SIM905
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy "
    "Film-Noir Horror Musical Mystery Romance Sci-Fi Thriller War Western"
).split()


@dataclass(frozen=True)
class _ItemFormat:
    line: re.Pattern[str]  # with the groups id, title and genres
    tags: Callable[[str], str] = str


def _flagged_genres(flags: str) -> str:
    return "|".join(compress(_GENRE_FLAGS, map(int, flags.split("|")[1:])))


_ITEM_FORMATS = {
    "movies.dat": _ItemFormat(re.compile(r"(\d+)::(.*)::(.*)")),
    "u.item": _ItemFormat(re.compile(r"(\d+)\|([^|]*)\|.*((?:\|[01]){19})"), _flagged_genres),
    "movie_titles.csv": _ItemFormat(re.compile(r"(\d+),(?:\d{4}|NULL),(.*)()")),
}
_ITEM_FORMATS["movie_titles.txt"] = _ITEM_FORMATS["movie_titles.csv"]


def open_movie_list(database: Database, path: Path, encoding: str | None) -> Table | None:
    """None unless both the name and the first line are those of a known item file."""
    known = _ITEM_FORMATS.get(path.name.lower().removesuffix(".gz"))
    if known is None:
        return None
    with open_text(path, encoding) as file:
        lines = [(number, line.rstrip("\r\n")) for number, line in enumerate(file, start=1)]
    matches = [(number, known.line.fullmatch(line)) for number, line in lines if line]
    if not matches or matches[0][1] is None:
        return None
    records = [
        (number, (match[1], match[2], known.tags(match[3])) if match else None)
        for number, match in matches
    ]
    header = ("movie_id", "title", "genres")
    return Table(str(path), header, lambda: scan_records(database, records, len(header), "0"))
