"""The IBPR paper's own input, a file of `user,preferred,other` triples, as a log."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from arcrec.arrays import Rows
from arcrec.errors import InputError
from arcrec_trainer.data.catalogue import Catalogue
from arcrec_trainer.data.log import Log
from arcrec_trainer.data.options import ReadOptions
from arcrec_trainer.data.reading import Source, read_log
from arcrec_trainer.data.report import DataReport
from arcrec_trainer.data.triples import is_triples, read_triples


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
    read = read_triples(sources[0], options)
    events = read.user_ids, read.item_ids, read.user_rows, read.preferred_rows
    log = TripleLog(*events, other_rows=read.other_rows)
    return log, read.report, Catalogue()
