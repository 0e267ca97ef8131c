import json

import numpy as np
import pytest

from arcrec.errors import InputError
from arcrec_trainer import sampling
from arcrec_trainer.fitting.fit import fit, summarize
from arcrec_trainer.fitting.options import FitOptions
from arcrec_trainer.inheriting import rotate_onto
from tests.training.logs import clustered, log_of, scores_of, unseen_lists

USERS, ITEMS = clustered()
ONE_THREAD = FitOptions(threads=1)


def assert_sound(model):
    for vectors in (model.user_vectors, model.item_vectors):
        assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-4)
    assert np.isfinite(model.item_biases).all()


def share_in_cluster(fitted):
    lists = unseen_lists(fitted, 5)[:200]
    return np.mean(lists % 4 == np.arange(200)[:, None] % 4)


@pytest.mark.parametrize(("dim", "threads"), [(64, 1), (64, 3), (7, 1), (70, 2)])
def test_it_finds_the_clusters(dim, threads):
    fitted = fit(log_of(USERS, ITEMS), FitOptions(dim=dim, threads=threads))
    assert_sound(fitted.model)
    assert fitted.model.dim == dim
    assert share_in_cluster(fitted) > 0.98
    assert fitted.quality["model"]["ndcg@20"] > 2 * fitted.quality["popularity"]["ndcg@20"]
    assert fitted.default_seen == "exclude"


@pytest.mark.parametrize(
    ("log", "options"),
    [
        (log_of(USERS, ITEMS), {"learning_rate": 1e6}),
        (log_of(USERS, ITEMS), {"learning_rate": 1e9, "scale": 25, "regularization": 1e6}),
        (log_of(USERS, ITEMS % 10), {}),
        (log_of([*USERS, *[200] * 100], [*ITEMS, *range(100)]), {}),
        (log_of(np.repeat(range(50), 3), [0, 1, 2] * 50), {}),
        (log_of(USERS, ITEMS, values=[3] * len(USERS), kind="rating"), {}),
        (log_of(USERS, ITEMS, values=[0] * len(USERS), kind="rating"), {}),
        (log_of(USERS, ITEMS, values=np.where(ITEMS == 3, 3e38, 1), kind="count"), {}),
        (log_of(USERS, ITEMS, days=[5] * len(USERS)), {}),
        (log_of(USERS, ITEMS, days=np.where(ITEMS % 3, USERS, np.nan)), {}),
        (log_of(range(100), range(100), days=range(100)), {"seen": "include"}),
        (log_of([0], [0]), {}),
    ],
)
def test_hard_cases_end_with_unit_vectors(log, options):
    assert_sound(fit(log, FitOptions(**options)).model)


def test_twenty_rows_give_a_working_model():
    users, items = clustered(users=10, clusters=2, size=3, each=2)
    lists = unseen_lists(fit(log_of(users, items), ONE_THREAD), 1)
    assert (lists[:, 0] % 2 == np.arange(10) % 2).all()


def test_a_log_with_nothing_liked_is_refused():
    with pytest.raises(InputError, match="nothing to learn"):
        fit(log_of([0, 1], [0, 1], types=["dislike", "return"]), ONE_THREAD)


def test_the_reported_settings_repeat_the_fit_without_tuning():
    random = np.random.default_rng(0)
    log = log_of(
        USERS,
        ITEMS,
        values=random.geometric(0.4, len(USERS)),
        days=random.random(len(USERS)) * 90,
        types=random.choice(["view", "purchase"], len(USERS)).tolist(),
    )
    tuned = fit(log, ONE_THREAD)
    repeated = fit(log, FitOptions(**json.loads(json.dumps(tuned.settings))))
    assert tuned.quality["trials"] > 3
    assert repeated.validation is None
    assert np.array_equal(scores_of(tuned.model), scores_of(repeated.model))
    assert np.array_equal(tuned.model.item_vectors, fit(log, ONE_THREAD).model.item_vectors)


def test_an_option_overrides_its_choice():
    given = {"scale": 3.21, "epochs": 5, "popularity_weight": 0.0, "seen": "include"}
    fitted = fit(log_of(USERS, ITEMS), FitOptions(**given, repeat_bonus=0.7))
    assert given.items() <= fitted.settings.items()
    assert not fitted.model.item_biases.any()
    assert (fitted.default_seen, fitted.weighting.repeat_bonus) == ("include", 0.7)


def test_items_without_events_come_last_and_users_without_likes_get_a_list():
    disliked = list(range(0, 20, 4))
    types = [""] * len(USERS) + ["dislike"] * 5 + ["return"]
    log = log_of([*USERS, *[200] * 5, 201], [*ITEMS, *disliked, 1], item_count=150, types=types)
    fitted = fit(log, ONE_THREAD)
    assert_sound(fitted.model)
    assert unseen_lists(fitted, 50).max() < 100
    assert fitted.history.disliked[200].tolist() == disliked
    assert (unseen_lists(fitted, 10)[200] % 4 != 0).all()


def test_a_dislike_pushes_its_item_away():
    unseen = next(item for item in range(0, 100, 4) if item not in ITEMS[:10])
    log = log_of([*USERS, 0], [*ITEMS, unseen], types=[""] * len(USERS) + ["dislike"])
    scores = scores_of(fit(log, ONE_THREAD).model)[0]
    without = scores_of(fit(log_of(USERS, ITEMS), ONE_THREAD).model)[0]
    assert scores[unseen] < without[unseen] - 0.02
    assert scores[unseen] in np.sort(scores[::4])[:3]


def test_ratings_steer_the_lists():
    others = (ITEMS + 1) % 100
    values = [5] * len(USERS) + [1] * len(USERS)
    log = log_of([*USERS, *USERS], [*ITEMS, *others], values=values, kind="rating")
    assert share_in_cluster(fit(log, ONE_THREAD)) > 0.95


def test_where_people_come_back_their_own_items_get_a_bonus():
    days = np.random.default_rng(0).random(4 * len(USERS)) * 100
    fitted = fit(log_of(np.tile(USERS, 4), np.tile(ITEMS, 4), days=days), ONE_THREAD)
    assert (fitted.default_seen, fitted.quality["split"]) == ("include", "time")
    assert fitted.weighting.has_bonus
    assert len(fitted.history.strengths) == len(fitted.history.seen.rows)


def test_a_file_given_twice_is_no_sign_of_coming_back():
    assert fit(log_of(np.tile(USERS, 2), np.tile(ITEMS, 2)), ONE_THREAD).default_seen == "exclude"


def test_age_decays_the_weights_and_the_fallback():
    old_users, old_items = clustered(each=20, seed=1)
    random = np.random.default_rng(0)
    days = [*random.uniform(0, 300, len(old_users)), *random.uniform(340, 360, len(USERS))]
    log = log_of([*old_users, *USERS], [*old_items + 100, *ITEMS], days=days)
    fitted = fit(log, ONE_THREAD)
    assert 0 < fitted.settings["half_life"] < 150
    assert (unseen_lists(fitted, 5) < 100).mean() > 0.95
    for popularity in (fitted.popularity, summarize(log, ONE_THREAD).popularity):
        assert popularity.max() == 1
        assert popularity[:100].min() > popularity[100:].max()


def test_a_long_log_is_tuned_on_a_sample_and_fitted_on_all(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_EVENTS", 1000)
    fitted = fit(log_of(USERS, ITEMS), ONE_THREAD)
    assert len(fitted.validation.train) + len(fitted.validation.test) < 1300
    assert len(fitted.validation.model.user_vectors) == len(fitted.validation.train.user_ids)
    assert share_in_cluster(fitted) > 0.98


def test_rotation_changes_no_score_and_keeps_old_vectors_working():
    old, new = (fit(log_of(USERS, ITEMS), FitOptions(seed=seed)).model for seed in (1, 2))
    shared = np.arange(80, dtype=np.int32)
    rotated = rotate_onto(new, shared, old.item_vectors[shared])
    assert scores_of(rotated) == pytest.approx(scores_of(new), abs=1e-5)
    best = (old.user_vectors @ rotated.item_vectors.T).argmax(axis=1)
    assert (best % 4 == np.arange(200) % 4).all()
