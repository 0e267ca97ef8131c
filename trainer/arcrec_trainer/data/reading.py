"""Files, frames and matrices become one log."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arcrec.errors import InputError
from arcrec_trainer.data.catalogue import Catalogue
from arcrec_trainer.data.cells.event_types import drop_unused_types, read_types
from arcrec_trainer.data.cells.ids import drop_unused, number_ids
from arcrec_trainer.data.cells.times import read_times
from arcrec_trainer.data.cells.titles import titles_in_log
from arcrec_trainer.data.cells.values import read_values, value_kind
from arcrec_trainer.data.database import Database
from arcrec_trainer.data.formats.sources import Source
from arcrec_trainer.data.log import Log
from arcrec_trainer.data.options import DEFAULT_OPTIONS, ReadOptions
from arcrec_trainer.data.report import DataReport
from arcrec_trainer.data.schema import log_schema
from arcrec_trainer.data.staging import Stage, spans, stage_sources

__all__ = ["Source", "read_log"]

Reader = Callable[[Stage, NDArray[Any], ReadOptions], None]


def read_log(
    sources: Sequence[Source], options: ReadOptions = DEFAULT_OPTIONS
) -> tuple[Log, DataReport, Catalogue]:
    """The events of `sources`, an account of every row, and the titles that the rows carry.

    Events keep the order of the sources and of their rows, so `report.sources` tells where each
    came from. Ids are sorted by length and then by their bytes.
    """
    if isinstance(sources, str | os.PathLike) or not len(sources):
        raise InputError("pass a list of one or more files, frames or matrices")
    with Database() as database:
        stages = stage_sources(database, sources, log_schema(options))
        users = number_ids(stages, ["user"], options)
        items = number_ids(stages, ["item"], options)
        titles = titles_in_log(stages, items)
        columns = {
            "values": _read_column(stages, "value", read_values, np.float32, options),
            "times": _read_column(stages, "time", read_times, np.float64, options),
        }
        columns["types"], type_names = read_types(stages)
        reports = tuple(stage.report() for stage in stages)
    if not any(report.rows for report in reports):
        raise InputError(reports[0].why_empty())

    kept = np.concatenate([stage.faults == 0 for stage in stages])
    if not kept.all():  # One array at a time, so that only one is ever held twice.
        users.rows[0] = users.rows[0][kept]
        items.rows[0] = items.rows[0][kept]
        for name in columns:
            columns[name] = None if (column := columns[name]) is None else column[kept]
    types, type_names = drop_unused_types(columns["types"], type_names)
    values, times = _unless_empty(columns["values"]), _unless_empty(columns["times"])
    kind = None if values is None else value_kind(stages)
    user_ids, item_ids = drop_unused(users), drop_unused(items)
    log = Log(
        user_ids, item_ids, users.rows[0], items.rows[0], values, times, types, type_names, kind
    )
    report = DataReport(
        sources=reports,
        rows=len(log),
        users=len(user_ids),
        items=len(item_ids),
        repeats=_count_repeats(log),
    )
    titles = (
        {item_id: titles[item_id] for item_id in item_ids if item_id in titles} if titles else {}
    )
    return log, report, Catalogue(titles, item_ids=list(titles))


def _read_column(
    stages: Sequence[Stage], role: str, read: Reader, dtype: type, options: ReadOptions
) -> NDArray[Any] | None:
    if not any(role in stage.columns for stage in stages):
        return None
    column: NDArray[Any] = np.full(sum(map(len, stages)), np.nan, dtype)
    for stage, span in spans(stages):
        if role in stage.columns:
            read(stage, column[span], options)
    return column


def _unless_empty(column: NDArray[Any] | None) -> NDArray[Any] | None:
    return None if column is None or np.isnan(column).all() else column


def _count_repeats(log: Log) -> int:
    pairs = log.user_rows.astype(np.int64)
    pairs *= len(log.item_ids)
    pairs += log.item_rows
    pairs.sort()
    return int(np.count_nonzero(pairs[1:] == pairs[:-1]))
