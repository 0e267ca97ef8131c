"""implicit's ALS as a peer, tuned on the validation split that arcrec's tuner uses."""

from functools import cache
from itertools import product

import numpy as np
from implicit.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from arcrec.arrays import Rows
from arcrec.model import Model
from arcrec_trainer.data.log import Log
from arcrec_trainer.fitting.climbing import climb
from arcrec_trainer.fitting.holdout import Holdout
from arcrec_trainer.fitting.meaning import Choices, Meaning
from arcrec_trainer.fitting.options import FitOptions
from arcrec_trainer.fitting.pairs import SortedLog
from arcrec_trainer.fitting.shortlists import Shortlists
from arcrec_trainer.models.workers import working
from benchmarks.training.datasets import Task, seen_items

GRID = {"alpha": (1, 4, 16, 64, 256), "regularization": (1, 10, 100)}
FACTORS = (16, 32, 64)  # arcrec's default is the limit


def tune(log: Log, task: Task, threads: int) -> Choices:
    """The whole grid; then arcrec's own weightings and the factors; then the grid's near points."""
    holdout = Holdout.of(log, Meaning.of(log, FitOptions()), seed=0)
    asked = holdout.every if task.with_seen else holdout.first_time
    no_bonus = np.zeros(len(holdout.known.pairs), np.float32) if task.with_seen else None

    @cache
    def scores(entries):
        choices = dict(entries)
        als = fit(confidences(holdout.train, holdout.meaning, choices), choices, threads)
        zeros = np.zeros(len(als.item_factors), np.float32)
        model = Model("dot", als.item_factors, zeros, als.user_factors)
        with working(threads) as workers:
            return Shortlists.of(model, zeros, holdout.known, asked, workers).ndcg(0, no_bonus)

    def judge(choices):
        return scores(tuple(sorted(choices.items())))

    start = {**holdout.meaning.start, "factors": FACTORS[-1]}
    grid = [start | dict(zip(GRID, point, strict=True)) for point in product(*GRID.values())]
    ladders = {**holdout.meaning.ladders, "factors": FACTORS, **GRID}
    ladders.pop("fallback_half_life", None)
    best = max(grid, key=lambda choices: judge(choices).mean())
    while (better := climb(best, ladders, judge)) != best:
        best = better
    return {name: best[name] for name in ladders}


def confidences(events: SortedLog, meaning: Meaning, choices: Choices) -> csr_matrix:
    """Weights with a mean of 1, so that `alpha` means the same under every weighting."""
    pairs = events.weigh(meaning.weighting(choices)).pairs
    weights = pairs.weights.clip(0)
    shape = (pairs.user_count, pairs.item_count)
    matrix = csr_matrix((weights / weights.mean(), pairs.items.rows, pairs.items.offsets), shape)
    matrix.eliminate_zeros()
    return matrix


def matrix_of(log: Log, choices: Choices) -> csr_matrix:
    return confidences(SortedLog.of(log), Meaning.of(log, FitOptions()), choices)


def fit(matrix: csr_matrix, choices: Choices, threads: int) -> AlternatingLeastSquares:
    names = ("factors", "alpha", "regularization", "iterations")
    settings = {name: choices[name] for name in names if name in choices}
    with threadpool_limits(1, "blas"):  # as implicit asks
        als = AlternatingLeastSquares(**settings, num_threads=threads, random_state=0)
        als.fit(matrix, show_progress=False)
    return als


def lists(als: AlternatingLeastSquares, log: Log, users: Rows, task: Task) -> Rows:
    """By exact scan."""
    seen = seen_items(log).take(users)
    shape = (len(users), len(log.item_ids))
    marks = csr_matrix((np.ones(len(seen.rows), np.float32), seen.rows, seen.offsets), shape)
    return als.recommend(users, marks, task.k, filter_already_liked_items=not task.with_seen)[0]
