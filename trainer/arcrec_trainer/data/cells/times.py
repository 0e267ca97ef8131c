"""Dates and epoch times become seconds since 1970. One without a zone is taken as UTC."""

import numpy as np

from arcrec.arrays import Times
from arcrec_trainer.data.cells.date_formats import (
    ORDERS,
    SHORT_DATE,
    format_of,
    possible_orders,
    zone_offset,
)
from arcrec_trainer.data.database import literal
from arcrec_trainer.data.faults import Fault
from arcrec_trainer.data.options import ReadOptions
from arcrec_trainer.data.staging import MISSING, Stage

_EARLIEST, _LATEST = -2_208_988_800, 7_258_118_400  # 1900 and 2200
_SERIAL_1970, _SERIAL_1990, _SERIAL_2070 = 25_569, 32_874, 62_094  # a spreadsheet's day numbers
_MAX_EPOCH_SECONDS = 1e11  # As milliseconds this is in 1973, and as seconds in 5138.
_EPOCH_1973 = 94_694_400
_SAMPLE = 1000
_MAX_SHAPES = 2000

# The cast would take 01/02/24 for the year 1, and fails slowly, so the shape is checked first.
# It would also take BST for the time of Bangladesh.
_ISO = """CASE WHEN time LIKE '____-__-__%' AND time NOT LIKE '%BST'
    THEN epoch(TRY_CAST(time AS TIMESTAMPTZ)) END"""
_NUMBER = "CASE WHEN NOT contains(time, ':') THEN TRY_CAST(replace(time, ',', '.') AS DOUBLE) END"
_TEXT = r"trim(regexp_replace(time, '\pZ', ' ', 'g'))"


def read_times(stage: Stage, times: Times, options: ReadOptions) -> None:
    """Fill `times`, with NaN for an empty cell, and reject the rows that hold no time."""
    kind = stage.database.types(stage.name)["time"]
    if kind == "VARCHAR":
        _read_text(stage, times, options)
    else:
        if kind.startswith(("TIMESTAMP", "DATE")):
            seconds = f"least(epoch(time), {_LATEST + 1})"  # Never to be taken for milliseconds.
        else:
            seconds = _seconds_sql(stage, "TRY_CAST(time AS DOUBLE)")
        stage.fill(times, f"if(time IS NULL, 'nan', coalesce({seconds}, 'inf'))::DOUBLE")
    for _ in ("nanoseconds", "microseconds", "milliseconds"):
        np.divide(times, 1000, out=times, where=times >= _MAX_EPOCH_SECONDS)
    stage.reject(np.isneginf(times), Fault.ZONE)
    stage.reject((times < _EARLIEST) | (times > _LATEST), Fault.TIME)


def _read_text(stage: Stage, times: Times, options: ReadOptions) -> None:
    """Machines' spellings first. Only a column with other cells has its formats worked out."""
    missing = f"CASE WHEN time IS NULL OR lower(trim(time)) IN {MISSING} THEN 'nan'::DOUBLE END"
    usual = f"coalesce({_ISO}, {_seconds_sql(stage, _NUMBER)}, {missing})"
    stage.fill(times, f"coalesce({usual}, 'inf')")
    if not (np.isinf(times) & (stage.faults == 0)).any():
        return
    others = stage.database.create(
        f"SELECT rowid AS position, {_TEXT} AS time FROM {stage.name} WHERE {usual} IS NULL"
    )
    spelled = f"coalesce({_spelled_sql(stage, others, options)}, {_ISO}, 'inf') AS seconds"
    for _, arrays in stage.database.slices(others, f"position, {spelled}"):
        times[arrays["position"]] = arrays["seconds"]
    stage.database.drop(others)


def _seconds_sql(stage: Stage, number: str) -> str:
    """What the numbers count: a column's first ones tell."""
    [(low, high)] = stage.database.rows(
        f"""SELECT quantile_disc(number, 0.1), quantile_disc(number, 0.9) FROM (
            SELECT {number} AS number FROM (
                SELECT time FROM {stage.name} WHERE time::VARCHAR <> '' LIMIT {_SAMPLE}))"""
    )
    if low is not None and _SERIAL_1990 <= low <= high <= _SERIAL_2070:
        stage.notes.append(f"{stage.label('time')} was read as a spreadsheet's day numbers")
        return f"round(({number} - {_SERIAL_1970}) * 86400, 3)"
    for scale, digits in ((1, "%Y%m%d"), (10**4, "%Y%m%d%H%M"), (10**6, "%Y%m%d%H%M%S")):
        if low is not None and 1970_01_01 * scale <= low <= high <= 2100_01_01 * scale:
            return f"epoch(try_strptime(TRY_CAST({number} AS BIGINT)::VARCHAR, '{digits}'))"
    if high is not None and high < _EPOCH_1973:
        stage.notes.append(
            f"{stage.label('time')} was read as epoch seconds, which gives days before 1973"
        )
    return number


def _spelled_sql(stage: Stage, others: str, options: ReadOptions) -> str:
    """Cells that differ only in their digits share a format, so one example of each will do."""
    examples = stage.database.rows(
        f"""SELECT min(time) FROM {others} GROUP BY translate(time, '123456789', '000000000')
            ORDER BY count(*) DESC, 1 LIMIT {_MAX_SHAPES}"""
    )
    order = options.date_order or _find_order(stage, others)
    formats = dict.fromkeys(format_of(example, order) for (example,) in examples)
    parsers = []
    for text in filter(None, formats):
        offset = zone_offset(text)
        shift = "'inf'::DOUBLE" if offset is None else offset  # An unknown zone gives -infinity.
        parsers.append(f"epoch(try_strptime(time, {literal(text)})) - {shift}")
    return f"coalesce({', '.join([*parsers, 'NULL'])})"


def _find_order(stage: Stage, others: str) -> str:
    found = stage.database.rows(
        f"SELECT DISTINCT regexp_extract(time, '{SHORT_DATE}') FROM {others}"
    )
    dates = [text for (text,) in found if text and possible_orders(text)]
    orders = sorted(set(ORDERS).intersection(*map(possible_orders, dates)))
    if len(orders) == 1 or not dates:
        return orders[0]
    choices = " or ".join(f"--date-order {order}" for order in orders or ("dmy", "mdy"))
    doubt = "can be read in several orders" if orders else "is among dates in differing orders"
    raise stage.error("time", f"regexp_matches(time, '{SHORT_DATE}')", f"{doubt}. Pass {choices}.")
