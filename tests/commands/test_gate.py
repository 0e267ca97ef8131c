import json

import numpy as np
import pytest

from arcrec import Recommender
from arcrec.errors import GateError
from arcrec_trainer import train
from arcrec_trainer.gate import objections
from tests.shop import clustered_events, write_csv

EVENTS = clustered_events(users=400, items=180, groups=6, each=12)


def log(tmp_path, events):
    return write_csv(tmp_path / "log.csv", ["user_id", "item_id"], events)


@pytest.fixture
def first(tmp_path):
    return train(log(tmp_path, EVENTS), dim=8).version


def test_a_half_empty_export_is_kept_but_not_activated(tmp_path, first, arcrec):
    half = log(tmp_path, EVENTS[::2])
    refused = arcrec("train", half, "--dim", "8", "--json", code=3)
    assert "2,400 rows, and the active model 4,800" in refused.err
    assert Recommender.open().model_version == first
    assert Recommender.open(version=json.loads(refused.out)["version"]).manifest.users == 400
    arcrec("train", half, "--dim", "8", "--no-activate")
    forced = json.loads(arcrec("train", half, "--dim", "8", "--force", "--json").out)
    assert Recommender.open().model_version == forced["version"]


def test_a_log_with_its_users_mixed_up_is_refused_and_a_sound_one_is_not(tmp_path, first):
    users, items = zip(*EVENTS, strict=True)
    mixed = zip(np.random.default_rng(0).permutation(users), items, strict=True)
    with pytest.raises(GateError, match="popularity"):
        train(log(tmp_path, mixed), dim=8)
    assert train(log(tmp_path, EVENTS[200:]), dim=8, seed=1).active


def test_losing_to_popularity_stops_all_but_a_first_model(first):
    active = Recommender.open().manifest
    turned = {"model": active.quality["popularity"], "popularity": active.quality["model"]}
    loser = active.model_copy(update={"quality": active.quality | turned})
    assert "loses to popularity" in objections(loser, loser)[0]
    assert objections(loser, None) == []


def test_repeats_do_not_hide_that_a_model_has_no_taste(tmp_path, arcrec):
    random = np.random.default_rng(0)
    rows = [
        (*event, 1_700_000_000 + int(random.integers(10**7)))
        for place, event in enumerate(EVENTS)
        for _ in range(12 if place % 4 == 0 else 1)
    ]
    shop = write_csv(tmp_path / "shop.csv", ["user_id", "item_id", "timestamp"], rows)
    popular = train(shop, dim=8, algorithm="popular")
    assert (popular.active, popular.default_seen) == (True, "include")
    assert popular.quality["model"]["ndcg@20"] > 2 * popular.quality["popularity"]["ndcg@20"]
    assert "quality   on first-time items: ndcg@20" in arcrec("train", shop, "--dim", "8").out
    assert "first-time ndcg@20" in arcrec("models", "list").out
    with pytest.raises(GateError, match="on first-time items its lift"):
        train(shop, dim=8, algorithm="popular")
    assert train(shop, dim=8, seed=1).active


def measured(lift, error=None):
    figures = {"users": 900, "model": {"ndcg@20": 0.07 * lift}, "popularity": {"ndcg@20": 0.07}}
    return figures if error is None else figures | {"lift_error": error}


def test_first_time_lifts_are_compared_where_both_have_one_and_beyond_chance(first):
    manifest = Recommender.open().manifest

    def including(**first_time):
        quality = measured(2.7) | first_time
        return manifest.model_copy(update={"default_seen": "include", "quality": quality})

    def excluding(quality):
        return manifest.model_copy(update={"quality": quality})

    sound, tasteless = (including(first_time=measured(*f)) for f in [(1.21, 0.08), (1.01, 0.01)])
    for active in (sound, excluding(measured(1.21, 0.08)), excluding(measured(1.21))):
        assert "first-time" in objections(tasteless, active)[0]
    assert objections(including(first_time=measured(0.95, 0.08)), sound) == []
    assert objections(including(first_time=measured(0.95, 0.001)), tasteless) == []
    assert objections(excluding(measured(1.21, 0.08)), sound) == []
    assert objections(sound, including()) == []
