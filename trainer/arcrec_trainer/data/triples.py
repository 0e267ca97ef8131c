"""Files of `user,preferred,other`: the ordinal triples that the IBPR paper learns from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from arcrec.arrays import Rows
from arcrec.errors import InputError
from arcrec_trainer.data.catalogue import Catalogue
from arcrec_trainer.data.cells.ids import drop_unused, number_ids
from arcrec_trainer.data.database import Database
from arcrec_trainer.data.faults import Fault
from arcrec_trainer.data.formats.sources import Source, open_table
from arcrec_trainer.data.log import Log
from arcrec_trainer.data.options import DEFAULT_OPTIONS, ReadOptions
from arcrec_trainer.data.reading import read_log
from arcrec_trainer.data.report import DataReport
from arcrec_trainer.data.schema import log_schema, triples_schema
from arcrec_trainer.data.staging import stage_sources


@dataclass(frozen=True)
class TripleLog(Log):
    """Triples as events of their preferred items, so that all which works on logs works on them."""

    other_rows: Rows = field(default_factory=lambda: np.empty(0, np.int32))

    def take(self, events: NDArray[Any]) -> Self:
        return replace(super().take(events), other_rows=self.others()[events])

    def others(self) -> Rows:
        """By event, the other item. Live events come after the file's triples, and have -1."""
        return np.pad(self.other_rows, (0, len(self) - len(self.other_rows)), constant_values=-1)

    def triples(self) -> Rows:
        """(events, 3): user, preferred and other."""
        return np.stack([self.user_rows, self.item_rows, self.others()], axis=1)

    def without_repeats(self) -> Self:
        """One event for all the triples that an item wins: it was not taken that many times."""
        kept = self.others() < 0
        listed = np.flatnonzero(~kept)
        keys = self.user_rows[listed] * np.int64(len(self.item_ids)) + self.item_rows[listed]
        kept[listed[np.unique(keys, return_index=True)[1]]] = True
        return self.take(kept)


def read_log_or_triples(
    sources: Sequence[Source], options: ReadOptions
) -> tuple[Log, DataReport, Catalogue]:
    """`read_log`, unless the source's header has the columns `preferred` and `other`."""
    if not any(is_triples(source, options) for source in sources):
        return read_log(sources, options)
    if len(sources) > 1:
        raise InputError("a file of triples must be the only file")
    return *read_triples(sources[0], options), Catalogue()


def is_triples(source: Source, options: ReadOptions = DEFAULT_OPTIONS) -> bool:
    """Whether the header has a `preferred` and an `other` column."""
    with Database() as database:
        header = open_table(database, source, log_schema(options)).header
    return {"preferred", "other"} <= triples_schema(options).named(header or ()).keys()


def read_triples(
    source: Source, options: ReadOptions = DEFAULT_OPTIONS
) -> tuple[TripleLog, DataReport]:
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
    preferred, other = items.rows
    return TripleLog(user_ids, item_ids, users.rows[0], preferred, other_rows=other), report
