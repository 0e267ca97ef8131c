"""Ways to hold out part of a log. Both parts keep the rows of the whole."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from arcrec.arrays import Mask, Rows
from arcrec_trainer.data.log import Log

Kind = Literal["time", "latest by user", "random"]


@dataclass(frozen=True)
class Split:
    train: Log
    test: Log
    kind: Kind

    @classmethod
    def holding(cls, log: Log, held: Mask, kind: Kind) -> Self:
        return cls(log.take(~held), log.take(held), kind)


def by_time(log: Log, share: float) -> Split:
    """Holds out what came after one moment: at most `share` of the events, and no undated one."""
    times = _times(log)
    cut = np.quantile(times, 1 - share, method="higher")
    return Split.holding(log, times > cut, "time")


def latest_by_user(log: Log, share: float, seed: int) -> Split:
    """Holds out the latest `share` of each user's events. Chance orders simultaneous ones."""
    chance = np.random.default_rng(seed).random(len(log))
    keys = (chance, _times(log), log.user_rows)
    return Split.holding(log, _last_of_each(keys, log.user_rows, share, seed), "latest by user")


def at_random(log: Log, share: float, seed: int, *, whole_pairs: bool = True) -> Split:
    """Holds out a random `share` of each user's items: the paper's stratified split.

    With `whole_pairs` all events of a user and an item fall on one side, so none leaks another.
    """
    owners, pair_of_event = log.user_rows, np.arange(len(log))
    if whole_pairs:
        keys = log.user_rows.astype(np.int64) * len(log.item_ids) + log.item_rows
        pairs, pair_of_event = np.unique(keys, return_inverse=True)
        owners = (pairs // len(log.item_ids)).astype(np.int32)
    places = owners + np.random.default_rng(seed).random(len(owners)) / 2
    return Split.holding(
        log, _last_of_each((places,), owners, share, seed)[pair_of_event], "random"
    )


def _times(log: Log) -> NDArray[np.float64]:
    if log.times is None:
        raise ValueError("the log has no times")
    return np.nan_to_num(log.times, nan=-1e18)


def _last_of_each(
    keys: tuple[NDArray[np.generic], ...], owners: Rows, share: float, seed: int
) -> Mask:
    """Marks the last `share` of each owner's entries in the order of `np.lexsort(keys)`.

    The number is rounded at random, so short lists take part, and one entry is always left.
    """
    counts = np.bincount(owners)
    rounding = np.random.default_rng([seed, 1]).random(len(counts))
    held_counts = np.minimum(counts * share + rounding, np.maximum(counts - 1, 0)).astype(np.int64)
    first_held = np.repeat(np.cumsum(counts) - held_counts, counts)
    held = np.empty(len(owners), np.bool_)
    held[np.lexsort(keys)] = np.arange(len(owners)) >= first_held
    return held
