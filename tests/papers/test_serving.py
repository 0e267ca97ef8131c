"""Every algorithm, from a file through `arcrec train` to answers from every index."""

import json
import time
from contextlib import closing
from typing import get_args

import numpy as np
import pytest

from arcrec import Recommender
from arcrec.facts import NewEvent
from arcrec.index.options import Kind
from arcrec.state.opening import open_store
from arcrec_trainer import sampling, train
from arcrec_trainer.models.papers.algorithms import PAPER_ALGORITHMS
from tests.papers.data import GROUPS, USERS, rated_events, ratings_file, triples, triples_file
from tests.shop import ids

ITEMS = 150
EVENTS = rated_events(items=ITEMS, each=45)
QUICK = {"dim": 6, "threads": 1, "epochs": 20, "learning_rate": 0.03, "regularization": 0.02}
QUICK_FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in QUICK.items()]


def own_share(answer, group):
    return np.mean([int(item_id) % GROUPS == group for item_id in ids(answer)])


def taste(recommender, k=3):
    answers = (recommender.recommend(user_id=str(user), k=k) for user in range(USERS))
    return np.mean([own_share(answer, user % GROUPS) for user, answer in enumerate(answers)])


@pytest.mark.parametrize("algorithm", PAPER_ALGORITHMS)
def test_every_index_gives_full_lists_with_true_scores_at_its_recall(algorithm, arcrec, tmp_path):
    file = ratings_file(tmp_path, events=EVENTS)
    run = arcrec("train", file, "--algorithm", algorithm, "--index=exact", "--json", *QUICK_FLAGS)
    assert json.loads(run.out)["index"]["reduce"] == (algorithm != "bpr")
    users = [str(user) for user in range(0, USERS, 2)]
    with Recommender.open("models") as exact:
        truths = [exact.recommend(user_id=user_id, k=ITEMS).items for user_id in users]
    for index in set(get_args(Kind)) - {"auto", "exact"}:
        arcrec("models", "reindex", "--index", index, "--recall", 0.95)
        found = []
        with Recommender.open("models") as recommender:
            for user_id, truth in zip(users, truths, strict=True):
                items = recommender.recommend(user_id=user_id).items
                scores = {item.id: item.score for item in truth}
                assert len({item.id for item in items}) == 10
                assert [i.score for i in items] == sorted(
                    (scores[i.id] for i in items), reverse=True
                )
                found += [item.score >= truth[9].score for item in items]
        assert np.mean(found) >= 0.93, index


@pytest.mark.parametrize("algorithm", PAPER_ALGORITHMS)
def test_context_moves_a_visitor_towards_what_is_liked(algorithm, tmp_path):
    train(ratings_file(tmp_path), algorithm=algorithm, dim=6, threads=1)
    with Recommender.open("models") as recommender:
        for group in range(GROUPS):
            liked = [str(group + GROUPS * step) for step in range(8)]
            answer = recommender.recommend(liked=liked, k=5)
            assert answer.source == "context"
            assert len(set(ids(answer)) - set(liked)) == 5
            if algorithm == "popular":
                assert ids(answer) == ids(recommender.recommend(exclude=liked, k=5))
            else:
                assert own_share(answer, group) >= 0.8


@pytest.mark.parametrize(
    "flags", [["ibpr-paper"], ["ibpr-paper", "--gradient=full"], ["bpr"], ["coe"], ["ibpr"]]
)
def test_a_file_of_triples_trains(flags, arcrec, tmp_path):
    arcrec("train", triples_file(tmp_path), "--dim=6", "--threads=1", "--algorithm", *flags)
    preferred = {str(item) for user, item, _ in triples() if user == 0}
    with Recommender.open("models") as recommender:
        assert taste(recommender) > 0.9
        assert not preferred & set(ids(recommender.recommend(user_id="0", k=60)))


@pytest.mark.parametrize("erased", [None, "gone"])
def test_the_other_item_of_a_triple_is_learnt_from(erased, tmp_path):
    file = tmp_path / "triples.csv"
    rows = [f"u{user},good,left\nv{user},good,right\n" for user in range(5)]
    if erased:
        rows.insert(0, f"{erased},good,left\n")
        with closing(open_store("state.db")) as store:
            store.erase(erased)
    file.write_text("user,preferred,other\n" + "".join(rows))
    train(file, algorithm="bpr", dim=4, threads=1)
    with Recommender.open("models") as recommender:
        assert ids(recommender.recommend(user_id="u0")) == ["right", "left"]
        assert ids(recommender.recommend(user_id="v0")) == ["left", "right"]


def test_a_long_file_of_triples_is_tuned_on_some_of_its_users(tmp_path, monkeypatch):
    pairs = {triple[:2] for triple in triples()}
    monkeypatch.setattr(sampling, "MOST_EVENTS", len(pairs) * 2 // 3)
    report = train(triples_file(tmp_path), algorithm="bpr", dim=6, threads=1)
    assert 30 <= report.quality["users"] <= USERS * 3 // 4
    with Recommender.open("models") as recommender:
        assert taste(recommender) > 0.9


def test_triples_take_live_events_and_erasures(tmp_path):
    file = triples_file(tmp_path)
    with closing(open_store("state.db")) as store:
        liked = map(str, range(1, 30, GROUPS))
        store.append([NewEvent("new", item_id, None, None, time.time(), None) for item_id in liked])
        store.erase("0")
    train(file, algorithm="bpr", dim=6, threads=1)
    with Recommender.open("models") as recommender:
        newcomer = recommender.recommend(user_id="new", k=5)
        assert (newcomer.source, own_share(newcomer, 1)) == ("model", 1)
        assert recommender.recommend(user_id="0").source == "popular"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--algorithm=ipmf"], "ipmf learns from ratings"),
        (["--sampler=unrated"], "--sampler: applies only to ibpr-paper"),
        (["--algorithm=bpr", "--gradient=full"], "--gradient: applies only to ibpr-paper"),
        (["triples.csv"], "must be the only file"),
    ],
)
def test_what_cannot_be_done_with_triples_is_refused(flags, cause, arcrec, tmp_path):
    assert cause in arcrec("train", triples_file(tmp_path), *flags, code=2).err
