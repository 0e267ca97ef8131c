"""Splits, metrics and the tuner's shortcuts, each against plain NumPy or a worked example."""

import numpy as np
import pytest

from arcrec.arrays import RowLists
from arcrec.model import Model
from arcrec_trainer.fitting.climbing import climb
from arcrec_trainer.fitting.holdout import Holdout
from arcrec_trainer.fitting.meaning import Meaning
from arcrec_trainer.fitting.options import FitOptions
from arcrec_trainer.fitting.shortlists import K, Shortlists
from arcrec_trainer.models.workers import working
from arcrec_trainer.validation import metrics, splits
from arcrec_trainer.validation.metrics import Targets
from tests.training.logs import clustered, log_of

USERS, ITEMS = clustered()
DAYS = np.random.default_rng(0).random(len(USERS)) * 50


def pairs_of(log):
    return set(zip(log.user_rows.tolist(), log.item_rows.tolist(), strict=True))


def test_the_random_split_is_stratified_and_keeps_pairs_whole():
    split = splits.at_random(log_of(np.tile(USERS, 2), np.tile(ITEMS, 2)), 0.4, seed=0)
    assert not pairs_of(split.train) & pairs_of(split.test)
    assert set(np.bincount(split.test.user_rows)) == {8}


def test_the_time_split_holds_out_only_the_future():
    split = splits.by_time(log_of(USERS, ITEMS, days=np.where(ITEMS, DAYS.round(), np.nan)), 0.1)
    assert np.nanmax(split.train.times) < split.test.times.min()
    assert 0.05 < len(split.test) / len(USERS) <= 0.1


def test_the_split_by_user_holds_out_each_users_latest():
    split = splits.latest_by_user(log_of(USERS, ITEMS, days=DAYS), 0.2, seed=0)
    train, test = split.train.times.reshape(200, 8), split.test.times.reshape(200, 2)
    assert (train.max(axis=1) < test.min(axis=1)).all()


def test_metrics_on_a_worked_example():
    targets = Targets.binary(RowLists(np.array([0, 1, 5]), np.array([7, 0, 1, 2, 3], np.int32)))
    lists = np.array([[4, 7], [2, -1]], np.int32)
    second = 1 / np.log2(3)
    assert metrics.recall(lists, targets) == (1 + 1 / 4) / 2
    assert metrics.normalized_recall(lists, targets) == pytest.approx((1 + 1 / 4) / (1 + 2 / 4))
    assert metrics.ndcg(lists, targets) == pytest.approx((second + 1 / (1 + second)) / 2)


@pytest.mark.parametrize("metric", ["dot", "euclidean"])
@pytest.mark.parametrize("weight", [0, 0.5, 20])
@pytest.mark.parametrize("with_seen", [False, True])
def test_shortlists_give_the_exact_lists_at_any_weight(metric, weight, with_seen):
    random, log = np.random.default_rng(1), log_of(np.tile(USERS, 3), np.tile(ITEMS, 3))
    holdout = Holdout.of(log, Meaning.of(log, FitOptions()), seed=0)
    known, asked = holdout.known, holdout.every
    items, users = random.random((100, 4), np.float32), random.random((200, 4), np.float32)
    biases, popularity = random.random((2, 100), np.float32)
    bonuses = random.random(len(known.pairs), np.float32) if with_seen else None
    with working(2) as workers:
        shortlists = Shortlists.of(
            Model(metric, items, biases, users), popularity, known, asked, workers
        )

    rule = users @ items.T if metric == "dot" else -((users[:, None] - items) ** 2).sum(axis=2)
    scores = rule + biases + weight * popularity
    owners = np.repeat(np.arange(200), np.diff(known.pairs.items.offsets))
    scores[owners, known.pairs.items.rows] += bonuses if with_seen else -np.inf
    lists = np.argsort(-scores[asked.users], axis=1)[:, :K].astype(np.int32)
    expected = metrics.ndcg(lists, asked.targets)
    assert shortlists.ndcg(weight, bonuses).mean() == pytest.approx(expected, abs=1e-4)


def test_climbing_reaches_the_peak_and_ignores_noise():
    noise = np.tile([1.0, -1.0], 50)

    def judge(choices):
        return -abs(choices["a"] - 1) - abs(choices["b"] - 5) + choices["c"] * (noise + 0.001)

    ladders = dict.fromkeys("abc", tuple(range(7)))
    assert climb({"a": 4, "b": 2, "c": 0}, ladders, judge) == {"a": 1, "b": 5, "c": 0}
