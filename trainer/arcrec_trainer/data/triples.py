"""Files of `user,preferred,other`: the ordinal triples that the IBPR paper learns from."""

from collections.abc import Sequence
from dataclasses import dataclass

from arcrec.arrays import Rows
from arcrec_trainer.data.cells.ids import drop_unused, number_ids
from arcrec_trainer.data.database import Database
from arcrec_trainer.data.faults import Fault
from arcrec_trainer.data.formats.sources import Source, open_table
from arcrec_trainer.data.options import DEFAULT_OPTIONS, ReadOptions
from arcrec_trainer.data.report import DataReport
from arcrec_trainer.data.schema import log_schema, triples_schema
from arcrec_trainer.data.staging import stage_sources


@dataclass(frozen=True)
class Triples:
    """In each entry, the user would rather have the preferred item than the other."""

    user_ids: Sequence[str]
    item_ids: Sequence[str]
    user_rows: Rows
    preferred_rows: Rows
    other_rows: Rows
    report: DataReport


def is_triples(source: Source, options: ReadOptions = DEFAULT_OPTIONS) -> bool:
    """Whether the header has a `preferred` and an `other` column."""
    with Database() as database:
        header = open_table(database, source, log_schema(options)).header
    return {"preferred", "other"} <= triples_schema(options).named(header or ()).keys()


def read_triples(source: Source, options: ReadOptions = DEFAULT_OPTIONS) -> Triples:
    with Database() as database:
        [stage] = stage_sources(database, [source], triples_schema(options))
        users = number_ids([stage], ["user"], options)
        items = number_ids([stage], ["preferred", "other"], options)
        stage.reject(items.rows[0] == items.rows[1], Fault.SAME_ITEMS)
        source_report = stage.report()
    for numbering in (users, items):
        numbering.rows[:] = [rows[stage.faults == 0] for rows in numbering.rows]
    user_ids, item_ids = drop_unused(users), drop_unused(items)
    report = DataReport(
        sources=(source_report,), rows=source_report.rows, users=len(user_ids), items=len(item_ids)
    )
    return Triples(user_ids, item_ids, users.rows[0], items.rows[0], items.rows[1], report)
