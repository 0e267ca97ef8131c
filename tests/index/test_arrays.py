"""An index opens from mapped files, and refuses arrays that would lead a kernel astray."""

import re

import numpy as np
import pytest
from numba.core.event import install_recorder

from arcrec.errors import BundleError, InputError
from arcrec.index.scanning import codes
from arcrec.index.searcher import Searcher
from tests.index.models import KINDS, build, make_model, untuned

MODEL = make_model("euclidean", items=300, users=20)


def built(kind, model=MODEL):
    return build(model, kind, parameters={} if kind in ("auto", "exact") else {"effort": 2})


@pytest.mark.parametrize("kind", KINDS)
def test_a_mapped_index_gives_the_same_answers_and_compiles_nothing_once_warm(kind, tmp_path):
    info, arrays = built(kind)
    for name, array in arrays.items():
        assert re.fullmatch("[a-z_]+", name)
        np.save(tmp_path / name, array, allow_pickle=False)
    mapped = {name: np.load(tmp_path / f"{name}.npy", mmap_mode="r") for name in arrays}
    reopened = Searcher(MODEL, info.model_validate_json(info.model_dump_json()), mapped)
    reopened.warm()
    with install_recorder("numba:compiler_lock") as compilations:
        answers = [reopened.search(query, 10) for query in MODEL.user_vectors]
        writable = MODEL.user_vectors[0].copy()
        reopened.search(writable, 5, np.arange(3), reopened.subset(np.arange(300) < 9), False)
        reopened.score(writable, np.arange(3))
    assert not compilations.buffer
    original = Searcher(MODEL, info, arrays)
    np.testing.assert_equal(answers, [original.search(query, 10) for query in MODEL.user_vectors])


@pytest.mark.parametrize("kind", ["exact", "ivf", "faiss-ivf", "faiss-lsh", "faiss-hnsw"])
def test_a_missing_short_or_mistyped_array_is_refused(kind):
    info, arrays = built(kind)
    for name, array in arrays.items():
        others = {other: arrays[other] for other in arrays if other != name}
        for damage in ({}, {name: array[:-1]}, {name: array.astype("f8")}, {name: array[None]}):
            with pytest.raises(BundleError):
                Searcher(MODEL, info, others | damage)


@pytest.mark.parametrize(
    ("name", "value"),
    [("rows", 300), ("rows", -2), ("rows", -1), ("cell_starts", 10**6), ("cell_starts", -1)],
)
def test_a_number_out_of_range_is_refused(name, value):
    info, arrays = built("ivf")
    arrays[name].flat[1 if name == "cell_starts" else 0] = value
    with pytest.raises(BundleError):
        Searcher(MODEL, info, arrays)


@pytest.mark.parametrize("kind", KINDS)
def test_the_index_of_another_model_is_refused(kind):
    for other in (make_model("euclidean", 301, users=20), make_model("euclidean", 300, 11, 20)):
        with pytest.raises(BundleError):
            Searcher(MODEL, *built(kind, other))


def test_codes_too_many_for_the_cache_give_the_same_answers(monkeypatch):
    answers = []
    for size in (0, np.inf):
        monkeypatch.setattr(codes, "cache_bytes", lambda size=size: size)
        searcher = Searcher(MODEL, *built("ivf"))
        answers.append([searcher.search(query, 10) for query in MODEL.user_vectors])
    np.testing.assert_equal(*answers)


def test_rows_and_filters_of_another_model_are_refused():
    searcher, other = untuned(MODEL, "exact"), untuned(make_model("dot"), "exact")
    query = MODEL.user_vectors[0]
    with pytest.raises(InputError, match="another model"):
        searcher.search(query, 10, subset=other.subset(np.arange(2000) > 900))
    with pytest.raises(InputError, match="300 booleans"):
        searcher.subset(np.ones(2000, bool))
    for row in (-1, 300):
        with pytest.raises(IndexError, match=f"row {row} "):
            searcher.score(query, np.array([0, row]))


def test_the_estimated_cost_grows_with_the_list_and_the_catalogue():
    small, large = untuned(MODEL, "exact"), untuned(make_model("dot"), "exact")
    assert 0 < small.cost(10) < large.cost(10) < large.cost(1000)
