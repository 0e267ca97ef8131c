"""Smaller logs, of some of the users."""

import numpy as np

from arcrec_trainer.data.compacting import compacted
from arcrec_trainer.data.log import Log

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
