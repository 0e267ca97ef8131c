"""Plays validation users as visitors and as returning users, to score context's constants."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from arcrec import context
from arcrec.arrays import Floats, RowLists, Rows
from arcrec.model import ContextConstants
from arcrec.weighting import Weighting
from arcrec_trainer.anchoring.anchors import fit_anchors
from arcrec_trainer.anchoring.queries import moved_each, visitors
from arcrec_trainer.data.log import Log
from arcrec_trainer.fitting.choosing import Validation
from arcrec_trainer.fitting.holdout import FEWEST_USERS
from arcrec_trainer.validation.exact import exact_searcher
from arcrec_trainer.validation.metrics import Targets, discounted_gain

_CLICKS = (1, 1, 3, 10)  # The prior matters most after one.
MOST_CASES = 1_500
_MOST_SCORES = 60_000_000  # cases times items, for one choice
_K = 20

Trial = Callable[[ContextConstants], float]


@dataclass(frozen=True)
class _WeightedLists:
    """Weighted items, case by case."""

    lists: RowLists
    weights: Floats

    @classmethod
    def of(cls, cases: Sequence[Log], weighting: Weighting, half_life: float) -> Self:
        """Each case's events, as a server would weigh them."""
        weighting = context.live_weighting(weighting, half_life)
        weighed = []
        for case in cases:
            missing = np.full(len(case), np.nan, np.float32)
            times = np.zeros(len(case)) if case.times is None else np.nan_to_num(case.times)
            codes = [] if case.types is None else case.types.tolist()
            types = [case.type_names[code] for code in codes] or [""] * len(case)
            values = missing if case.values is None else case.values
            weighed.append(weighting.weigh(case.item_rows, values, types, times, times.max()))
        lists = _row_lists([affinities.item_rows for affinities in weighed])
        return cls(lists, np.concatenate([affinities.weights for affinities in weighed]))


class Rehearsal:
    """Some validation users, each with their past and future events in order of time."""

    def __init__(self, validation: Validation, random: np.random.Generator) -> None:
        self._model, self._weighting = validation.model, validation.weighting
        self._random = random
        both = np.intersect1d(validation.train.user_rows, validation.test.user_rows)
        self._cases = min(MOST_CASES, max(_MOST_SCORES // len(self._model.item_vectors), 100))
        self.users = random.permutation(both)[: self._cases]
        if len(self.users) >= FEWEST_USERS:
            self._pasts = self._by_user(validation.train)
            self._futures = self._by_user(validation.test)
            anchors = fit_anchors(self._model, validation.train, self._weighting)
            self._space = context.Space.of(anchors, self._model.item_vectors)
            self._searcher = exact_searcher(self._model)

    def new_visitors(self) -> Trial:
        """Strangers who have just liked a few of the items that they lately thought well of."""
        judge = self._judge(self._pasts, self._futures)
        latest = [past.take(np.arange(len(past))[-2 * max(_CLICKS) :]) for past in self._pasts]
        weighed, liked = _WeightedLists.of(latest, self._weighting, 0.0), []
        for case, weights in enumerate(np.split(weighed.weights, weighed.lists.offsets[1:-1])):
            rows = weighed.lists[case][weights >= 0.5 * abs(weights.max())]
            liked.append(self._random.permutation(rows)[: _CLICKS[case % len(_CLICKS)]])
        lists = _row_lists(liked)
        shown = _WeightedLists(lists, np.ones(len(lists.rows), np.float32))
        return lambda constants: judge(self._visitors(constants, shown))

    def old_visitors(self) -> Trial:
        """Strangers with a history of stored events."""
        judge = self._judge(self._pasts, self._futures)
        return lambda constants: judge(
            self._visitors(
                constants, _WeightedLists.of(self._pasts, self._weighting, constants.half_life)
            )
        )

    def returning(self, chosen: ContextConstants) -> Trial | None:
        """Known users who have sent the first half of their future as events."""
        cases = [case for case, future in enumerate(self._futures) if len(future) > 1]
        if len(cases) < FEWEST_USERS:
            return None
        pasts, futures = [self._pasts[c] for c in cases], [self._futures[c] for c in cases]
        sent = [future.take(np.arange(len(future) // 2)) for future in futures]
        judge = self._judge(
            pasts,
            [future.take(np.arange(len(future) // 2, len(future))) for future in futures],
            sent,
        )
        shown = _WeightedLists.of(sent, self._weighting, chosen.half_life)
        starts = self._model.user_vectors[self.users[cases]]
        sizes = [len(np.unique(past.item_rows)) for past in pasts]

        def trial(constants: ContextConstants) -> float:
            worth = np.array([context.start_weight(constants, size) for size in sizes])
            return judge(moved_each(self._space, starts, worth, shown.lists, shown.weights))

        return trial

    def _visitors(self, constants: ContextConstants, shown: _WeightedLists) -> Floats:
        return visitors(self._space, constants.prior_weight, shown.lists, shown.weights)

    def _judge(
        self, pasts: Sequence[Log], futures: Sequence[Log], sent: Sequence[Log] | None = None
    ) -> Callable[[Floats], float]:
        """Scores one query a case by how high it ranks the future's new items, by their weight."""
        known = zip(pasts, sent or pasts, strict=True)
        excluded = _row_lists([np.union1d(a.item_rows, b.item_rows) for a, b in known])
        wanted = _WeightedLists.of(futures, self._weighting, 0.0)
        targets = Targets(wanted.lists, wanted.weights)

        def judge(queries: Floats) -> float:
            queries[~queries.any(axis=1)] = 1  # No direction: any will do.
            rows, _ = self._searcher.search_many(queries, _K, excluded)
            return float(np.mean(discounted_gain(targets.gains_of(rows)) / np.sqrt(targets.counts)))

        return judge

    def _by_user(self, log: Log) -> list[Log]:
        log = log.take(np.isin(log.user_rows, self.users))
        log = log.take(self._random.permutation(len(log)))
        if log.times is not None:
            log = log.take(np.argsort(np.nan_to_num(log.times), kind="stable"))
        events = RowLists.grouping(log.user_rows, len(log.user_ids))
        return [log.take(events[user]) for user in self.users]


def _row_lists(lists: Sequence[Rows]) -> RowLists:
    return RowLists(np.cumsum([0, *map(len, lists)]), np.concatenate(lists))
