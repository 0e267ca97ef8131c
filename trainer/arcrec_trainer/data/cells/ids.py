"""Ids become row numbers. All that is done to an id's text is done once per distinct id."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from arcrec.arrays import Rows
from arcrec_trainer.data.cells.id_list import IdList
from arcrec_trainer.data.database import SLICE_ROWS
from arcrec_trainer.data.faults import MAX_ID_LENGTH, Fault
from arcrec_trainer.data.headers import PADDING
from arcrec_trainer.data.options import ReadOptions
from arcrec_trainer.data.staging import MISSING, Stage, spans

_ROUNDED = r"(?i)-?\d\.\d+e\+\d\d"
_FLOAT = r"-?\d+(\.0+|,00?)"  # But 17,000 may well be seventeen thousand.


@dataclass(frozen=True)
class Numbering:
    """Ids by length and then by their bytes, which puts numbers in their natural order."""

    ids: np.ndarray[Any, np.dtypes.StringDType]
    rows: list[Rows]  # one array a role, with an entry for every row of every stage
    lookups: list[str]  # tables of `raw` text and `code`: each stage of the first role, and so on


def number_ids(stages: Sequence[Stage], roles: Sequence[str], options: ReadOptions) -> Numbering:
    """Number the ids in the columns `roles` together, and reject the rows that have a bad one."""
    database = stages[0].database
    spellings = [_spellings(stage, role, options) for role in roles for stage in stages]
    every = " UNION ALL ".join(f"SELECT id FROM {table} WHERE fault = 0" for table in spellings)
    ids = database.create(f"SELECT DISTINCT id FROM ({every}) ORDER BY strlen(id), id")
    lookups = [
        database.create(
            f"""SELECT raw, if(fault = 0, {ids}.rowid, -fault)::INTEGER AS code
                FROM {table} LEFT JOIN {ids} USING (id)"""
        )
        for table in spellings
    ]
    rows = [np.empty(sum(map(len, stages)), np.int32) for _ in roles]
    lookup = iter(lookups)
    for role, role_rows in zip(roles, rows, strict=True):
        for stage, span in spans(stages):
            _look_up(stage, role, next(lookup), role_rows[span])
    texts = np.empty(database.count(ids), np.dtypes.StringDType())
    for start, arrays in database.slices(ids, "id"):
        texts[start : start + len(arrays["id"])] = arrays["id"]
    return Numbering(texts, rows, lookups)


def drop_unused(numbering: Numbering) -> IdList:
    """Forget the ids that only rejected rows had. The rows are renumbered in place."""
    pieces = [
        rows[start : start + SLICE_ROWS]
        for rows in numbering.rows
        for start in range(0, len(rows), SLICE_ROWS)
    ]
    used = np.zeros(len(numbering.ids), bool)
    for piece in pieces:
        used[piece] = True
    if used.all():
        return IdList(numbering.ids)
    new_rows = np.cumsum(used, dtype=np.int32) - 1
    for piece in pieces:
        piece[:] = new_rows[piece]
    return IdList(numbering.ids[used])


def _look_up(stage: Stage, role: str, lookup: str, rows: Rows) -> None:
    # A join need not keep the order of rows, so each brings its position along.
    codes = stage.database.create(
        f"""SELECT {stage.name}.rowid::UINTEGER AS position, code
            FROM {stage.name} JOIN {lookup} ON "{role}" = raw"""
    )
    for _, arrays in stage.database.slices(codes, "position, code"):
        rows[arrays["position"]] = arrays["code"]
    stage.database.drop(codes)
    bad = (rows < 0) & (stage.faults == 0)
    stage.faults[bad] = -rows[bad]


def _spellings(stage: Stage, role: str, options: ReadOptions) -> str:
    """A table of each `raw` text in a column, the `id` that it stands for and its `fault`."""
    database = stage.database
    text = f"trim(raw, '{PADDING}')" if stage.table.padded and not stage.exported else "raw"
    literally = stage.exported or options.float_ids == "keep"
    rounded = "false" if literally else f"contains(id, '+') AND regexp_full_match(id, '{_ROUNDED}')"
    table = database.create(
        f"""SELECT raw, id, CASE
                WHEN id = '' THEN {Fault.NO_USER if role == "user" else Fault.NO_ITEM}
                WHEN length(id) > {MAX_ID_LENGTH} THEN {Fault.LONG_ID}
                WHEN contains(id, chr(0)) THEN {Fault.NUL_IN_ID}
                WHEN {rounded} THEN {Fault.ROUNDED_ID} ELSE 0 END AS fault
            FROM (SELECT raw, {text} AS id FROM (
                SELECT DISTINCT "{role}" AS raw FROM {stage.name}))"""
    )
    if not stage.exported:
        _note_placeholders(stage, role, table)
    if literally or not _saved_as_floats(stage, table):
        return table
    if options.float_ids is None:
        raise stage.error(
            role,
            f"""regexp_full_match(trim("{role}"), '{_FLOAT}')""",
            "looks like a whole number that was saved as a float. Pass --float-ids strip if "
            "your application knows such ids without the .0, or else --float-ids keep.",
        )
    stage.notes.append(f"the .0 was taken off the ids in {stage.label(role)}")
    whole = r"regexp_extract(id, '-?\d+')"
    return f"""(SELECT * REPLACE (if(regexp_full_match(id, '{_FLOAT}'), {whole}, id) AS id)
        FROM {table})"""


def _note_placeholders(stage: Stage, role: str, spellings: str) -> None:
    """All the guests of a shop whose export calls them NULL would be one user."""
    for (text,) in stage.database.rows(
        f"SELECT DISTINCT id FROM {spellings} WHERE fault = 0 AND lower(id) IN {MISSING} ORDER BY 1"
    ):
        stage.notes.append(
            f"'{text}' in {stage.label(role)} counts as an id: empty those cells if it means none"
        )


def _saved_as_floats(stage: Stage, spellings: str) -> bool:
    """Whether most ids end in .0, or some do and all the others are whole numbers."""
    marked = "contains(id, '.0') OR contains(id, ',0')"
    if not stage.database.rows(f"FROM {spellings} WHERE {marked} LIMIT 1"):
        return False
    [(floats, integers, count)] = stage.database.rows(
        rf"""SELECT count_if(regexp_full_match(id, '{_FLOAT}')),
            count_if(regexp_full_match(id, '-?\d+')), count(*) FROM {spellings} WHERE fault = 0"""
    )
    return bool(floats) and (2 * floats > count or floats + integers == count)
