import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array

from arcrec import Recommender
from arcrec.errors import InputError
from arcrec_trainer import train
from tests.servers import serving_command
from tests.shop import clustered_events, ids, write_csv


@pytest.fixture
def log(tmp_path):
    return write_csv(tmp_path / "log.csv", ["user_id", "item_id"], clustered_events())


def group(item_id):
    return int(item_id[1:]) % 3


def test_train_then_recommend_gives_unseen_items_of_the_users_taste(arcrec, log):
    report = json.loads(arcrec("train", log, "--json").out)
    assert json.loads(arcrec("models", "list", "--json").out)["active"] == report["version"]
    rows = list(csv.DictReader(io.StringIO(arcrec("recommend", "--all", "--k", "5").out)))
    assert len(rows) == 120 * 5
    assert not {(row["user_id"], row["item_id"]) for row in rows} & set(clustered_events())
    assert np.mean([group(row["user_id"]) == group(row["item_id"]) for row in rows]) > 0.95
    assert {group(i) for i in ids(Recommender.open().recommend(liked=["i1", "i4"], k=5))} == {1}


def test_every_option_has_an_environment_variable(arcrec, log, monkeypatch):
    for name, value in {"DIM": "8", "MODELS": "elsewhere", "INDEX": "faiss-hnsw"}.items():
        monkeypatch.setenv(f"ARCREC_{name}", value)
    arcrec("train", log)
    manifest = Recommender.open("elsewhere").manifest
    assert (manifest.dim, manifest.index.kind) == (8, "faiss-hnsw")


def test_frames_and_matrices_train(log):
    matrix = csr_array(np.random.default_rng(0).random((30, 20)) < 0.5)
    reports = [
        train(source, dim=8, force=True) for source in (pd.read_csv(log), pl.read_csv(log), matrix)
    ]
    assert [(report.users, report.items) for report in reports] == [(120, 60), (120, 60), (30, 20)]


def test_a_20_row_file_gives_a_working_model(tmp_path):
    rows = clustered_events(users=5, items=12, groups=2, each=4)
    train(write_csv(tmp_path / "tiny.csv", ["user", "item"], rows))
    recommender = Recommender.open()
    answer = recommender.recommend("u0", k=3)
    assert (answer.source, len(answer.items)) == ("model", 3)
    assert len(recommender.recommend(liked=[rows[0][1]], k=3).items) == 3


def test_the_same_seed_and_data_give_the_same_vectors(arcrec, log):
    for folder in ("first", "second"):
        arcrec("train", log, "--threads", "1", "--seed", "3")
        arcrec("export", folder)
    for name in ("items.npz", "users.npz"):
        assert np.array_equal(
            *(np.load(f"{folder}/{name}")["vectors"] for folder in ("first", "second"))
        )


def test_a_kept_vector_still_works_after_retraining(arcrec, log):
    train(log, seed=1, dim=16)
    arcrec("export", "kept")
    kept = np.load("kept/users.npz")
    train(log, seed=2, dim=16)
    recommender = Recommender.open()
    lists = zip(
        kept["ids"], (ids(recommender.recommend(vector=v)) for v in kept["vectors"]), strict=True
    )
    assert np.mean([group(i) == group(user_id) for user_id, found in lists for i in found]) > 0.95


def test_the_item_file_gives_titles_tags_and_hidden_items(tmp_path, log):
    rows = [("i0", "Zero", "a|b", "true"), ("i1", "One", "b", "false"), ("idle", "Idle", "b", "")]
    train(
        log,
        items=write_csv(tmp_path / "items.csv", ["item_id", "title", "tags", "hidden"], rows),
        dim=8,
    )
    recommender = Recommender.open()
    assert len(recommender.recommend(k=99).items) == 59
    (item,) = recommender.recommend(tags=["b"], details=True).items
    assert (item.id, item.title, item.tags) == ("i1", "One", ["b"])
    train(log, dim=8, force=True)
    assert Recommender.open().explain("i0").reason == "hidden"


def test_replacing_a_damaged_version_says_what_cannot_be_kept(log):
    said = []
    first = train(log, dim=8, say=said.append).version
    assert not any("hidden" in line for line in said)
    Path("models/versions", first, "listing.hidden.npy").unlink()
    assert train(log, dim=8, force=True, say=said.append).active
    assert any("hidden items" in line and first in line for line in said)


def test_a_users_own_items_gain_the_bonus(log):
    train(log, dim=8, seen="include", repeat_bonus=5)
    recommender = Recommender.open()
    own = {item_id for user_id, item_id in clustered_events() if user_id == "u0"}
    answer = recommender.recommend("u0", k=12)
    told = [recommender.explain(item.id, user_id="u0") for item in answer.items]
    assert [(t.rank, t.score) for t in told] == list(enumerate((i.score for i in answer.items), 1))
    assert set(ids(answer)[:10]) == own
    assert answer.items[:10] == recommender.recommend("u0", seen="only").items
    assert answer.items[10:] == recommender.recommend("u0", seen="exclude", k=2).items


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.csv"], "missing.csv"),
        ([], "no event"),
        (["log.csv", "--dim", "0"], "--dim"),
        (["log.csv", "--recall", "2"], "--recall"),
        (["log.csv", "--index", "nothing"], "--index"),
        (["log.csv", "--models", "log.csv"], "cannot write"),
    ],
)
def test_bad_input_exits_2_with_its_cause(arcrec, log, arguments, cause):
    assert cause in arcrec("train", *arguments, code=2).err


def test_an_unknown_keyword_is_refused(log):
    with pytest.raises(InputError, match="dims"):
        train(log, dims=8)


def test_help_imports_no_numba():
    script = "import sys, arcrec_trainer.cli; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_the_demo_trains_and_serves_generated_data(tmp_path):
    with serving_command(tmp_path, "demo") as server:
        answer = server.client.recommend("hiker-0042", details=True)
    assert sum("hiking" in item.tags for item in answer.items) >= 7
    assert "generated" in (tmp_path / "server.log").read_text()


def test_every_stage_is_announced_by_a_plain_name(arcrec, log):
    done = arcrec("train", log, "--index", "exact", "--json")
    stages = [line.removesuffix("...") for line in done.err.splitlines() if line.endswith("...")]
    assert ", ".join(stages) == (
        "Reading, Choosing settings, Fitting, Calibrating context, Building the index, Publishing"
    )
    keys = {"read", "weigh", "tune", "fit", "context", "index", "publish"}
    assert json.loads(done.out)["seconds"].keys() == keys


@pytest.mark.parametrize(
    ("column", "options", "expected"),
    [
        ("quantity", {}, "2 rows are returns"),
        ("rating", {}, "1 row is a return"),
        ("quantity", {"value_kind": "rating"}, "1 row is a return"),
    ],
)
def test_returns_are_counted_and_dislikes_are_not(tmp_path, column, options, expected):
    rows = [(*event, "", 2) for event in clustered_events(users=5, items=12, groups=2, each=4)]
    rows += [("u0", "i0", "", -1), ("u1", "i1", "refund", 1), ("u2", "i2", "dislike", -1)]
    said = []
    path = write_csv(tmp_path / "shop.csv", ["user", "item", "event", column], rows)
    train(path, algorithm="popular", index="exact", say=said.append, **options)
    assert [line.split(",")[0] for line in said if "taken off" in line] == [expected]


def test_the_weight_of_untyped_rows_has_a_name_that_the_option_takes(arcrec, tmp_path):
    rows = [(*event, "view" * (at % 2)) for at, event in enumerate(clustered_events())]
    path = write_csv(tmp_path / "mixed.csv", ["user", "item", "event"], rows)
    command = ["train", path, "--algorithm", "popular", "--index", "exact"]
    assert "(untyped)=1" in arcrec(*command).out
    arcrec(*command, "--type-weights", "(untyped)=0.7")
    assert Recommender.open().manifest.weighting.type_weights[""] == 0.7
