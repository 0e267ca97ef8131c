"""A log without the ids that no event uses."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from arcrec.arrays import Rows
from arcrec_trainer.data.log import Log
from arcrec_trainer.data.triples import TripleLog


def compacted(log: Log) -> Log:
    """Without the users and items that no event names. The others keep their order."""
    user_ids, users = _used(log.user_ids, log.user_rows)
    if isinstance(log, TripleLog):
        others = log.other_rows
        item_ids, items = _used(log.item_ids, log.item_rows, others[others >= 0])
        log = replace(log, other_rows=np.where(others < 0, others, items[others]))
    else:
        item_ids, items = _used(log.item_ids, log.item_rows)
    return replace(
        log,
        user_ids=user_ids,
        item_ids=item_ids,
        user_rows=users[log.user_rows],
        item_rows=items[log.item_rows],
    )


def _used(ids: Sequence[str], *columns: Rows) -> tuple[list[str], Rows]:
    """The ids that `columns` name, and by old row the new one."""
    present = np.zeros(len(ids), np.bool_)
    for rows in columns:
        present[rows] = True
    return list(compress(ids, present.tolist())), np.cumsum(present, dtype=np.int32) - 1
