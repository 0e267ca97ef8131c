"""Top-k accuracy. A list is a line of item rows, best first; a negative row is an empty place."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from arcrec.arrays import Floats, RowLists, Rows

ByUser = NDArray[np.float64]


@dataclass(frozen=True)
class Targets:
    """The items that each list should hold, with a positive gain for each. None is empty."""

    items: RowLists
    gains: Floats  # beside `items.rows`

    @classmethod
    def binary(cls, items: RowLists) -> Self:
        return cls(items, np.ones(len(items.rows), np.float32))

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        return np.diff(self.items.offsets)

    def gains_at(self, lines: NDArray[np.integer[Any]], rows: Rows) -> Floats:
        """The gain of each of `rows` for the list at the same place in `lines`, or 0."""
        wanted = (lines.astype(np.int64) << 32) + rows
        places = np.minimum(self._keys.searchsorted(wanted), len(self._keys) - 1)
        return np.where(self._keys[places] == wanted, self.gains[places], np.float32(0))

    def gains_of(self, lists: Rows) -> Floats:
        """(lists, k): the gain at each place."""
        return self.gains_at(np.arange(len(lists))[:, None], lists)

    def ideal_gain(self, k: int) -> ByUser:
        """The discounted gain of the best possible lists."""
        lines = self._keys >> 32
        ranks = np.arange(len(lines)) - self.items.offsets[lines]
        ordered = self.gains[np.lexsort((-self.gains, lines))]
        return np.bincount(lines, (ranks < k) * ordered / np.log2(ranks + 2)).astype(np.float64)

    @cached_property
    def _keys(self) -> NDArray[np.int64]:
        return (np.repeat(np.arange(len(self)), self.counts) << 32) + self.items.rows


def discounted_gain(gains: Floats) -> ByUser:
    """From (lists, k) gains."""
    return np.asarray(gains @ (1 / np.log2(np.arange(gains.shape[1]) + 2)))


def ndcg(lists: Rows, targets: Targets) -> float:
    gains = discounted_gain(targets.gains_of(lists))
    return float(np.mean(gains / targets.ideal_gain(lists.shape[1])))


def recall(lists: Rows, targets: Targets) -> float:
    return float(np.mean(np.count_nonzero(targets.gains_of(lists), axis=1) / targets.counts))


def normalized_recall(lists: Rows, targets: Targets) -> float:
    """nRecall of Le and Lauw (CIKM 2017): recall over the recall of the best possible lists."""
    best = np.mean(np.minimum(lists.shape[1], targets.counts) / targets.counts)
    return recall(lists, targets) / float(best)


def lift(score: float, baseline: float, users: int) -> float:
    """The ratio of two mean scores, damped: over a baseline of about 0 it would be all chance."""
    return (score + 1 / users) / (baseline + 1 / users)


def lift_error(scores: ByUser, baselines: ByUser) -> float:
    """The standard error of the `lift` of their means, by the delta method."""
    users, baseline = len(scores), float(baselines.mean())
    residuals = scores - lift(float(scores.mean()), baseline, users) * baselines
    return float(residuals.std() / np.sqrt(users) / (baseline + 1 / users))
