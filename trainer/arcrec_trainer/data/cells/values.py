"""Ratings and counts, however their numbers are written."""

import re
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np

from arcrec.arrays import Floats
from arcrec_trainer.data import names
from arcrec_trainer.data.faults import Fault
from arcrec_trainer.data.log import ValueKind
from arcrec_trainer.data.options import ReadOptions
from arcrec_trainer.data.staging import MISSING, Stage

_MARKS = {"point": (".", ","), "comma": (",", ".")}  # the decimal mark, then that of thousands
_COMPACT = r"""regexp_replace(translate(value, '−', '-'), '[\pZ\t''’]', '', 'g')"""  # noqa: RUF001
# Accounts write -3 as (3) or 3-.
_TIDY = rf"regexp_replace({_COMPACT}, '^\(([\d.,]+)\)$|^([\d.,]+)-$', '-\1\2')"
_RATING_FILE = re.compile(r"rating|^u\w?\.(data|base|test)(\.gz)?$", re.IGNORECASE)


def read_values(stage: Stage, values: Floats, options: ReadOptions) -> None:
    """Fill `values`, with NaN for an empty cell, and reject the rows that hold no number."""
    if stage.database.types(stage.name)["value"] == "VARCHAR":
        number = _parse_sql(stage, options)
    else:
        number = "if(value IS NULL, 'nan', TRY_CAST(value AS FLOAT))"
    stage.fill(values, f"coalesce({number}, 'inf')::FLOAT")
    stage.reject(np.isinf(values), Fault.VALUE)


def value_kind(stages: Sequence[Stage]) -> ValueKind | None:
    """What the names of the columns say, or those of files without a header, if they agree."""
    kinds: set[ValueKind] = set()
    for stage in stages:
        if "value" in stage.columns:
            name = names.plain_name(stage.label("value"))
            by_file = not stage.table.header and _RATING_FILE.search(
                PurePath(stage.table.name).name
            )
            if name in names.RATING or by_file:
                kinds.add("rating")
            elif name in names.COUNT:
                kinds.add("count")
    return kinds.pop() if len(kinds) == 1 else None


def _parse_sql(stage: Stage, options: ReadOptions) -> str:
    cells = stage.database.create(
        f"SELECT value, {_TIDY} AS tidy, count(*) AS rows FROM {stage.name} GROUP BY value"
    )
    style = "point" if stage.exported else options.decimal or _find_style(stage, cells)
    decimal, thousands = _MARKS[style]
    plain = f"replace(replace({_TIDY}, '{thousands}', ''), '{decimal}', '.')"
    number = f"""CASE
        WHEN regexp_full_match({_TIDY}, '{_pattern(style)}') THEN TRY_CAST({plain} AS FLOAT)
        WHEN value IS NULL OR lower(trim(value)) IN {MISSING} THEN 'nan'::FLOAT
        ELSE TRY_CAST(trim(value) AS BOOLEAN)::FLOAT END"""
    quick = "if(coalesce(value, '') = '', 'nan'::FLOAT, TRY_CAST(value AS FLOAT))"
    # The patterns are slow, and in most files a plain cast gets every distinct cell right.
    wrong = stage.database.rows(f"FROM {cells} WHERE {quick} IS DISTINCT FROM {number} LIMIT 1")
    return number if wrong else quick


def _pattern(style: str) -> str:
    decimal, thousands = map(re.escape, _MARKS[style])
    grouped = rf"[1-9]\d{{0,2}}({thousands}\d{{3}})+({decimal}\d*)?"
    plain = rf"(\d+({decimal}\d*)?|{decimal}\d+)([eE][-+]?\d+)?"
    return f"[-+]?({grouped}|{plain})"


def _find_style(stage: Stage, cells: str) -> str:
    """The decimal mark that more rows need. Without any such row, 1,234 is an open question."""
    point, comma = (f"regexp_full_match(tidy, '{_pattern(style)}')" for style in _MARKS)
    either = f"{point} AND {comma} AND regexp_matches(tidy, '[.,]')"
    if not (stage.table.delimited or stage.columns["value"] in stage.table.localised):
        either += " AND contains(tidy, ',')"  # The point in a typed number is no matter of locale.
    [(points, commas, unclear)] = stage.database.rows(
        f"""SELECT sum(rows) FILTER ({point} AND NOT {comma}),
            sum(rows) FILTER ({comma} AND NOT {point}), count_if({either}) FROM {cells}"""
    )
    if unclear and points == commas:
        raise stage.error(
            "value",
            f"value IN (SELECT value FROM {cells} WHERE {either})",
            "could have a decimal mark or a thousands mark. Name the decimal mark with "
            "--decimal point or --decimal comma.",
        )
    return "comma" if (commas or 0) > (points or 0) else "point"
