"""One model through each index at each setting: the lists, their work and their time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from time import thread_time

import numpy as np

from arcrec.arrays import Floats, NamedArrays, RowLists, Rows
from arcrec.index.building.build import build_for_recalls, build_index
from arcrec.index.options import IndexInfo, IndexOptions, Kind
from arcrec.index.papers import PAPER_INDEXES
from arcrec.index.papers.experiments import RawIndex, exact_seconds
from arcrec.index.searcher import Searcher
from arcrec.model import Model
from arcrec_trainer.evaluation.index_settings import Setting, settings_of
from arcrec_trainer.evaluation.results import Measures, Point

RECALLS = (0.99, 0.95, 0.8)  # for the indexes that are not the papers'


@dataclass(frozen=True)
class Sweep:
    """Every user of `model` is asked for, without the items that `excluded` lists."""

    model: Model
    excluded: RowLists
    reduce: bool
    accuracy: Callable[[Rows], Measures]  # of (users, k) lists, padded with -1
    k: int
    seed: int

    def exact(self) -> Point:
        longest, _ = self._searcher.search_many(self._queries, 2 * self.k, self.excluded)
        measures = self._by_length(longest) | self._compared(*self.best)
        measures |= {"scanned_share": 1, "speedup": 1, "microseconds": 1e6 * self._exact_seconds()}
        return Point(index="exact", family="exact", measures=measures)

    def points(self, index: Kind) -> Iterator[Point]:
        if index in PAPER_INDEXES:
            yield from self._raw_points(index)
        elif index != "exact":
            options = IndexOptions(kind=index, reduce=self.reduce, seed=self.seed, threads=1)
            for info, arrays in build_for_recalls(self.model, self.excluded, options, RECALLS):
                measures, recall = self._tuned(info, arrays), info.target_recall
                yield Point(
                    index=index, family=index, setting=f"recall={recall}", measures=measures
                )

    @cached_property
    def best(self) -> tuple[Rows, Floats]:
        return self._searcher.search_many(self._queries, self.k, self.excluded)

    def _raw_points(self, kind: Kind) -> Iterator[Point]:
        """Settings that differ only in their effort share one index."""
        settings = settings_of(kind, len(self.model.item_vectors))
        for parameters, alike in groupby(settings, attrgetter("parameters")):
            index = RawIndex(self.model, kind, parameters, self.reduce, self.seed)
            for setting in alike:
                measures = self._raw(index, setting)
                yield Point(
                    index=kind, family=setting.family, setting=setting.name, measures=measures
                )

    def _raw(self, index: RawIndex, setting: Setting) -> Measures:
        """As in the papers: the index's own list, in which a missing place is a miss."""
        # Where the nearest need not be the best, a tree hands over all that it scans.
        pool = 0 if self.reduce or _ranks_by_distance(self.model) else setting.most_scanned
        lists = index.lists(self._queries, self.k, self.excluded, setting.effort, pool)
        measures = self._timed(lists.seconds)
        if setting.typical:
            longest = index.lists(self._queries, 2 * self.k, self.excluded, setting.effort, pool)
            measures |= self._by_length(longest.rows)
        measures["scanned_share"] = lists.scanned.mean() / len(self.model.item_vectors)
        return measures | self._compared(lists.rows, lists.scores)

    def _tuned(self, info: IndexInfo, arrays: NamedArrays) -> Measures:
        """As a server would answer."""
        searcher = Searcher(self.model, info, arrays)
        calls = [(query, self.k, self.excluded[user]) for user, query in enumerate(self._queries)]
        searcher.warm()
        found = searcher.search_many(self._queries, self.k, self.excluded)
        started = thread_time()
        for arguments in calls:
            searcher.search(*arguments)
        measures = self._timed((thread_time() - started) / len(calls))
        if searcher.proposals is None:  # FAISS does not say.
            measures["scanned_share"] = info.scanned_share
        return measures | self._compared(*found)

    def _timed(self, seconds: float) -> Measures:
        """The exact scan is timed again beside each index, so that both meet the same machine."""
        return {"microseconds": 1e6 * seconds, "speedup": self._exact_seconds() / seconds}

    def _exact_seconds(self) -> float:
        return exact_seconds(self._searcher, self._queries, self.k, self.excluded)

    def _by_length(self, longest: Rows) -> Measures:
        lengths = {-(-self.k * halves // 2) for halves in (1, 3, 4)} - {self.k}
        return {
            name: value
            for k in sorted(lengths)
            for name, value in self.accuracy(longest[:, :k]).items()
        }

    def _compared(self, rows: Rows, scores: Floats) -> Measures:
        return self.accuracy(rows) | agreement(scores, self.best[1])

    @cached_property
    def _searcher(self) -> Searcher:
        """The `exact` that a server would use, since speed-ups are measured against it."""
        unseen = RowLists.empty(len(self._queries))
        return Searcher(self.model, *build_index(self.model, unseen, IndexOptions(kind="exact")))

    @property
    def _queries(self) -> Floats:
        return self.model.user_vectors


def agreement(scores: Floats, best: Floats) -> Measures:
    """Precision@k and RMSE@k of Bachrach et al. Both arguments are (users, k), padded with -inf.

    An item that ties with the exact list's last is as good as it. RMSE is over full lists only.
    """
    k, wanted = best.shape[1], np.isfinite(best)
    counts = np.maximum(wanted.sum(axis=1), 1)
    last = best.min(axis=1, where=wanted, initial=np.inf)
    missed = (wanted & (scores < last[:, None])).sum(axis=1)
    full = (np.isfinite(scores) == wanted).all(axis=1)
    measures = {f"precision@{k}": (1 - missed / counts).mean(), "short_share": 1 - full.mean()}
    if full.any():
        gaps = np.where(wanted, best, 0)[full] - np.where(wanted, scores, 0)[full]
        measures[f"rmse@{k}"] = np.sqrt(
            np.square(gaps, dtype=float).sum(axis=1) / counts[full]
        ).mean()
    return measures


def _ranks_by_distance(model: Model) -> bool:
    lengths = np.linalg.norm(model.item_vectors, axis=1)
    level = model.metric != "dot" or np.ptp(lengths) < 1e-4 * lengths.max()
    return bool(level and np.ptp(model.item_biases) == 0)
