"""Finds the least effort at which an index reaches a recall, on queries like the real ones."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from arcrec.arrays import Floats, Mask, RowLists, Rows
from arcrec.index.building.samples import Samples
from arcrec.index.kinds import Efforts, numbers_of
from arcrec.index.scanning.scan import EXHAUSTIVE, SHORT_LIST
from arcrec.index.scanning.subsets import Subset
from arcrec.index.searcher import Searcher
from arcrec.model import Model

MARGIN = 2.5  # standard errors by which a sample must pass, so that unseen queries pass too
LENIENCY = 0.005  # by how much context and filters may fall short of the target
LONG_LIST = 100
FEW_QUERIES = 512
CELL_EFFORTS = [0.0, *np.geomspace(0.05, 4, 240).round(4).tolist()]
_GLANCE = 128  # queries that are enough to rule an effort out
_CHUNK = 64


@dataclass(frozen=True)
class Trial:
    """One sort of search, with a sample of its queries."""

    searcher: Searcher
    pool: ThreadPoolExecutor
    queries: Floats
    excluded: RowLists
    k: int = SHORT_LIST
    subset: Subset | None = None
    biased: bool = True

    def answers(self, effort: float, count: int | None = None) -> tuple[Rows, Floats]:
        """The rows and scores for the first `count` queries."""

        def answer(numbers: NDArray[np.intp]) -> tuple[Rows, Floats]:
            queries, excluded = self.queries[numbers], self.excluded.take(numbers)
            return self.searcher.search_many(
                queries, self.k, excluded, self.subset, self.biased, effort
            )

        numbers = np.arange(len(self.queries))[:count]
        chunks = np.split(numbers, numbers[_CHUNK::_CHUNK])
        rows, scores = zip(*self.pool.map(answer, chunks), strict=True)
        return np.concatenate(rows), np.concatenate(scores)

    def recalls(self, effort: float, count: int | None = None) -> NDArray[np.float64]:
        """By query, the share of the answer that scores as well as the exact answer's last."""
        rows, scores = self.answers(effort, count)
        missed = (rows >= 0) & (scores < self._last_scores[:count, None])
        return np.asarray(1 - missed.sum(axis=1) / np.maximum((rows >= 0).sum(axis=1), 1))

    def reaches(self, effort: float, target: float) -> bool:
        if len(self.queries) == 0:
            return True
        if _bound(self.recalls(effort, _GLANCE), 4) < target:
            return False
        return _bound(self.recalls(effort), -MARGIN) >= target

    @cached_property
    def _last_scores(self) -> Floats:
        rows, scores = self.answers(EXHAUSTIVE)
        return np.asarray(scores.min(axis=1, where=rows >= 0, initial=np.inf))


def tune(
    model: Model, trial: Callable[..., Trial], samples: Samples, given: Efforts, target: float
) -> Efforts:
    """Fills in the efforts that were not given. A given `effort` stands for the others too."""
    if given.effort is not None:
        return Efforts(**dict.fromkeys(Efforts.model_fields, given.effort) | numbers_of(given))
    if target == 1:  # No sample can show that nothing is ever missed.
        return given
    users, lenient = samples.tuning, target - LENIENCY
    plain = trial(*users)
    searcher = plain.searcher
    ladder = searcher.proposals.index.efforts() if searcher.proposals else CELL_EFFORTS
    short = [(plain, target), (trial(*samples.context), lenient)]
    if len(users.excluded.rows):
        short.append((trial(*users.without_exclusions()), target))
    effort = least_effort(short, ladder)
    few = users.first(FEW_QUERIES)
    wide = [(trial(*few, k=LONG_LIST), target)]
    if not searcher.proposals:
        wide += [(trial(*few, subset=searcher.subset(mask)), lenient) for mask in _filters(model)]
    similar = [(trial(*samples.similar, biased=False), target)]
    found = Efforts(
        effort=effort,
        wide_effort=least_effort(wide, ladder, effort),
        similar_effort=least_effort(similar, ladder),
    )
    return found.model_copy(update=numbers_of(given))


def _filters(model: Model) -> list[Mask]:
    """A quarter of the items in three ways: scattered, all to one side, and the least liked."""
    vectors = model.item_vectors
    liking = model.item_biases + np.einsum("id,id->i", vectors, vectors, dtype=np.float64)
    side = np.einsum("id,d->i", vectors, vectors[0], dtype=np.float64)
    traits = [np.arange(len(vectors)) % 4, side, liking]
    return [trait <= np.quantile(trait, 0.25, method="lower") for trait in traits]


def least_effort(
    trials: Sequence[tuple[Trial, float]], efforts: Sequence[float], lowest: float | None = 0
) -> float | None:
    """The first of `efforts` from `lowest` up at which each trial reaches its target, if any."""
    if lowest is None:
        return None
    rung = bisect_left(efforts, lowest)
    for trial, target in trials:
        rung += _first_to_reach(trial, target, efforts[rung:])
    return efforts[rung] if rung < len(efforts) else None


def _first_to_reach(trial: Trial, target: float, efforts: Sequence[float]) -> int:
    """Climbs in growing steps before it bisects, since high efforts are slow to try."""
    low = high = 0
    while high < len(efforts) and not trial.reaches(efforts[high], target):
        low, high = high + 1, high + min(high + 1, len(efforts) // 8 + 1)
    high = min(high, len(efforts))
    return bisect_left(efforts, True, low, high, key=lambda effort: trial.reaches(effort, target))


def _bound(recalls: NDArray[np.float64], errors: float) -> float:
    return float(recalls.mean() + errors * recalls.std() / np.sqrt(len(recalls)))
