"""Smaller logs: of some of the users, and without the ids that no event uses."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from arcrec.arrays import Rows
from arcrec_trainer.data.log import Log
from arcrec_trainer.triples import TripleLog

MOST_EVENTS = 1_500_000  # enough to tune on, or to fit context on
_MOST_ITEMS = 100_000  # to tune on


def tuning_sample(log: Log, seed: int) -> Log:
    """`log`, or if it is long, all events of some of its users, with rows numbered afresh."""
    if len(log) <= MOST_EVENTS:
        return log
    chances = np.random.default_rng(seed).random(len(log.user_ids))
    chances[log.user_rows[0]] = 0  # However few the users, one is kept.
    log = log.take((chances < MOST_EVENTS / len(log))[log.user_rows])
    counts = np.bincount(log.item_rows)
    if np.count_nonzero(counts) > _MOST_ITEMS:  # The rest cost a trial most, and tell it least.
        common = np.zeros(len(counts), np.bool_)
        common[np.argsort(-counts, kind="stable")[:_MOST_ITEMS]] = True
        log = log.take(common[log.item_rows])
    return compacted(log)


def triples_sample(log: Log, seed: int) -> Log:
    """Like `tuning_sample`, but in the rows of `log`, by which its triples name users and items."""
    if len(log) <= MOST_EVENTS:
        return log
    places = np.random.default_rng(seed).permutation(len(log.user_ids))[log.user_rows]
    return log.take(np.argsort(places, kind="stable")[:MOST_EVENTS])


def context_sample(log: Log) -> Log:
    """All the events of evenly spaced users, in the rows of `log`."""
    stride = len(log) // MOST_EVENTS
    if stride <= 1:
        return log
    return log.take((np.arange(len(log.user_ids)) % stride == 0)[log.user_rows])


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
