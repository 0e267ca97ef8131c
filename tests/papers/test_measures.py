"""The papers' measures against their definitions."""

import numpy as np
import pytest

from arcrec.arrays import unit
from arcrec.index.papers.experiments import hash_codes
from arcrec.model import Model
from arcrec_trainer.evaluation.hashing import RatedLists, norms
from arcrec_trainer.evaluation.judging import Judge
from arcrec_trainer.evaluation.options import EvaluationOptions
from arcrec_trainer.evaluation.sweeps import agreement
from arcrec_trainer.fitting.meaning import Meaning
from arcrec_trainer.fitting.options import FitOptions
from arcrec_trainer.validation.splits import Split
from tests.papers.data import log_of

NONE = -np.inf


def judge_of(train, test, **options):
    log = log_of([*train, *test])
    split = Split.holding(log, np.arange(len(log)) >= len(train), "random")
    return Judge.of(split, Meaning.of(log, FitOptions()), EvaluationOptions(**options), seed=0)


def test_hits_are_new_items_with_the_top_rating():
    train = [(0, 0, 1), (1, 1, 3), *((2, item, 2) for item in range(6))]
    test = [(0, 0, 5), (0, 2, 5), (0, 3, 4), *((1, item, 5) for item in (2, 3, 4, 6)), (3, 2, 5)]
    judge = judge_of(train, test)
    assert sorted(judge.users) == [0, 1]
    assert judge.catalogue.tolist() == [0, 1, 2, 3, 4, 5]
    assert [judge.excluded[place].tolist() for place in judge.users.argsort()] == [[0], [1]]
    measures = judge.accuracy(np.array([[3, 2], [4, -1]], np.int32)[judge.users])
    second = 1 / np.log2(3)
    assert measures == pytest.approx(
        {
            "recall@2": (1 + 1 / 4) / 2,
            "nrecall@2": (1 + 1 / 4) / (1 + 2 / 4),
            "nrecall_by_user@2": (1 + 1 / 2) / 2,
            "ndcg@2": (second + 1 / (1 + second)) / 2,
            "coverage@2": 3 / 6,
        }
    )


def test_items_without_enough_support_are_in_no_list():
    train = [(0, 0, 1), (0, 3, 3), (1, 1, 2), (1, 2, 2), (2, 2, 4), (1, 3, 4)]
    judge = judge_of(train, [(0, 2, 5)], min_support=2)
    assert (judge.catalogue.tolist(), judge.excluded[0].tolist()) == ([2, 3], [1])
    assert judge.accuracy(np.array([[0]], np.int32))["recall@1"] == 1


def test_precision_counts_ties_and_rmse_leaves_out_short_lists():
    best = np.array([[3, 2, 1], [3, 2, 1], [3, 2, 1], [5, NONE, NONE]])
    found = np.array([[3, 1, 1], [2, 0, -1], [3, NONE, NONE], [5, NONE, NONE]])
    assert agreement(found, best) == pytest.approx(
        {
            "precision@3": (1 + 1 / 3 + 1 / 3 + 1) / 4,
            "rmse@3": ((1 / 3) ** 0.5 + 3**0.5 + 0) / 3,
            "short_share": 1 / 4,
        }
    )


@pytest.mark.parametrize(
    ("metric", "reduce"), [("cosine", True), ("dot", False), ("dot", True), ("euclidean", False)]
)
def test_mean_norm_and_var_norm_match_what_hashes_do(metric, reduce):
    random = np.random.default_rng(0)
    items, users = (random.normal(size=(count, 4)).astype("f4") for count in (40, 6))
    items, users = (unit(items), unit(users)) if metric == "cosine" else (items, users)
    model = Model(metric, items, np.zeros(40, "f4"), users)
    order = np.argsort(np.linalg.norm(users[:, None] - items, axis=2)).astype(np.int32)
    user_codes, item_codes = hash_codes(model, 20_000, 0, reduce)
    chances = np.take_along_axis((user_codes[:, None] != item_codes).mean(axis=2), order, axis=1)
    top, rest = chances[:, :5, None], chances[:, None, 5:]
    expected = {
        "mean_norm": (rest - top).mean(),
        "var_norm": (rest * (1 - rest) + top * (1 - top)).mean(),
    }
    assert norms(model, order[:, :5], reduce, 0) == pytest.approx(expected, abs=0.006)


def test_rated_ndcg_keeps_users_with_enough_ratings_that_differ():
    entries = [
        (0, 0, 1),
        (0, 1, 5),
        (0, 2, 3),
        (1, 0, 4),
        (1, 1, 4),
        (1, 2, 4),
        (2, 0, 1),
        (2, 1, 5),
    ]
    users, items, stars = np.array(entries).T
    rated = RatedLists.of((users, items), stars.astype("f4"), k=2, seed=0)
    model = Model("dot", np.float32([[3], [2], [1]]), np.zeros(3, "f4"), np.ones((3, 1), "f4"))
    second = 1 / np.log2(3)
    assert rated.by_score(model)["rated_ndcg"] == pytest.approx(
        (1 + 31 * second) / (31 + 7 * second)
    )


def test_hamming_ranking_breaks_ties_by_chance_and_follows_angles():
    users, items = np.divmod(np.arange(4000), 2)
    rated = RatedLists.of((users, items), np.float32(5 - 5 * items), k=1, seed=0)

    def ndcg(second_item):
        vectors = np.float32([[1, 0], second_item])
        model = Model("cosine", vectors, np.zeros(2, "f4"), vectors[np.zeros(2000, int)])
        return rated.by_hamming_distance(model, False, 0)["hamming_ndcg@8"]

    assert ndcg([1, 0]) == pytest.approx(0.5, abs=0.04)
    assert ndcg([-1, 0]) == 1
