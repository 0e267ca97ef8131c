"""What is known of items apart from their events."""

from dataclasses import dataclass, field
from unicodedata import normalize

import numpy as np

from arcrec.arrays import Offsets
from arcrec_trainer.data.cells.ids import number_ids
from arcrec_trainer.data.cells.titles import titles_in_rows
from arcrec_trainer.data.database import Database
from arcrec_trainer.data.faults import Fault
from arcrec_trainer.data.formats.sources import Source
from arcrec_trainer.data.options import DEFAULT_OPTIONS, ReadOptions
from arcrec_trainer.data.report import DataReport
from arcrec_trainer.data.schema import items_schema
from arcrec_trainer.data.staging import Stage, stage_sources

_NO_TAGS = ("", "(no genres listed)")
_HIDDEN = """CASE WHEN lower(trim(hidden)) IN ('', '0.0') THEN false
    WHEN lower(trim(hidden)) IN ('x', '1.0') THEN true ELSE TRY_CAST(trim(hidden) AS BOOLEAN) END"""
# A list as JSON or Python writes it, or else tags between bars.
_TAGS = """coalesce(CASE
    WHEN regexp_matches(tags, '^\\[["0-9]') THEN TRY_CAST(TRY_CAST(tags AS JSON) AS VARCHAR[])
    WHEN tags LIKE '[''%]' OR tags = '[]' THEN TRY_CAST(tags AS VARCHAR[]) END,
    string_split(tags, '|'))"""


@dataclass(frozen=True)
class Catalogue:
    """By item id. An item without a title or tags has no entry there."""

    titles: dict[str, str] = field(default_factory=dict)
    tags: dict[str, tuple[str, ...]] = field(default_factory=dict)
    hidden: set[str] = field(default_factory=set)
    item_ids: list[str] = field(default_factory=list)


def read_catalogue(
    source: Source, options: ReadOptions = DEFAULT_OPTIONS
) -> tuple[Catalogue, DataReport]:
    """An item file. Of rows with the same id the first counts, but any of them can hide it."""
    with Database() as database:
        [stage] = stage_sources(database, [source], items_schema(options))
        _keep_short_rows(stage)
        numbering = number_ids([stage], ["id"], options)
        [rows] = numbering.rows
        usable = np.flatnonzero(stage.faults == 0)
        item_rows, firsts = np.unique(rows[usable], return_index=True)
        stage.faults[np.delete(usable, firsts)] = Fault.REPEATED_ITEM
        report = DataReport(sources=(stage.report(),), rows=len(firsts), items=len(firsts))
        positions = dict(zip(numbering.ids[item_rows].tolist(), usable[firsts], strict=True))
        catalogue = Catalogue(
            titles_in_rows(stage, positions),
            _tags(stage, positions),
            set(numbering.ids[rows[_hidden(stage, usable)]].tolist()),
            list(positions),
        )
    return catalogue, report


def _keep_short_rows(stage: Stage) -> None:
    """A row that ends after its title is still an item."""
    if "title" in stage.columns:
        titled = np.empty(len(stage), bool)
        stage.fill(titled, "title <> ''")
        stage.faults[titled & (stage.faults == Fault.TOO_FEW_FIELDS)] = 0


def _tags(stage: Stage, positions: dict[str, int]) -> dict[str, tuple[str, ...]]:
    if "tags" not in stage.columns:
        return {}
    is_list = stage.database.types(stage.name)["tags"].endswith("]")
    lists = "tags::VARCHAR[]" if is_list else _TAGS.replace("tags", "tags::VARCHAR")
    cells = stage.database.rows(f"SELECT {lists} FROM {stage.name}")
    found = {}
    for item_id, at in positions.items():
        trimmed = dict.fromkeys(normalize("NFC", tag.strip()) for tag in cells[at][0] or () if tag)
        if tags := tuple(tag for tag in trimmed if tag not in _NO_TAGS):
            found[item_id] = tags
    return found


def _hidden(stage: Stage, usable: Offsets) -> Offsets:
    """Those of the rows `usable` that hide their item. To skip an unclear one would show it."""
    if "hidden" not in stage.columns:
        return usable[:0]
    flags = np.empty(len(stage), np.int8)
    stage.fill(flags, f"coalesce(({_HIDDEN})::TINYINT, -1)")
    if len(unclear := usable[flags[usable] < 0]):
        raise stage.error(
            "hidden",
            f"rowid = {unclear[0]}",
            "is neither true nor false. Write one of these, or nothing.",
        )
    return np.compress(flags[usable] == 1, usable)
