"""An index reaches its recall on queries that it has never met."""

from dataclasses import replace

import numpy as np
import pytest

from arcrec.arrays import RowLists, unit
from arcrec.errors import InputError
from arcrec.index.building.build import build_for_recalls, build_index
from arcrec.index.options import IndexOptions
from arcrec.index.reduction import Reduction, centre_of, reduce_items
from arcrec.index.searcher import Searcher
from arcrec.model import Model
from tests.index.models import KINDS, METRICS, best_rows, build, make_model, untuned


def recall(searcher, model, queries, k=10, allowed=None, biased=True):
    subset = None if allowed is None else searcher.subset(allowed)
    found = [
        np.isin(
            best_rows(model, query, k, allowed, biased),
            searcher.search(query, k, subset=subset, biased=biased)[0],
        )
        for query in queries
    ]
    return np.mean(found)


def hold_out(model, count=200):
    return replace(model, user_vectors=model.user_vectors[count:]), model.user_vectors[:count]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("metric", METRICS)
def test_every_index_reaches_its_recall(kind, metric):
    model, strangers = hold_out(make_model(metric, items=1000, users=1700), 600)
    info, arrays = build(model, kind, recall=0.95)
    searcher = Searcher(model, info, arrays)
    assert info.measured_recall >= 0.935
    assert recall(searcher, model, strangers) >= 0.94
    assert recall(searcher, model, strangers[:50], k=100) >= 0.93
    assert recall(searcher, model, model.item_vectors[:200], biased=False) >= 0.93


@pytest.mark.parametrize("metric", METRICS)
def test_cells_keep_their_recall_under_filters_and_context(metric):
    model, strangers = hold_out(make_model(metric, items=8000, dim=24))
    random = np.random.default_rng(0)
    context = model.item_vectors[random.integers(8000, size=(700, 20))].mean(axis=1)
    options = IndexOptions(recall=0.97, threads=1)
    info, arrays = build_index(model, RowLists.empty(1000), options, context[200:])
    assert (info.kind, info.scanned_share < 0.2) == ("ivf", True)
    searcher = Searcher(model, info, arrays)
    assert recall(searcher, model, context[:200]) >= 0.96
    for share in (0.02, 0.2, 0.7):
        for trait in (random.random(8000), model.item_vectors[:, 3]):
            allowed = trait < np.quantile(trait, share)
            assert recall(searcher, model, strangers, allowed=allowed) >= 0.96


@pytest.mark.parametrize(
    ("metric", "lengths"), [("dot", [1e-3, 0.1, 10, 1e3]), ("euclidean", [2, 10, 1e3])]
)
def test_cells_keep_their_recall_for_queries_of_an_unusual_length(metric, lengths):
    model, strangers = hold_out(make_model(metric, items=8000, dim=24))
    searcher = Searcher(model, *build(model, "ivf", recall=0.97))
    for length in lengths:
        assert recall(searcher, model, strangers * length) >= 0.96


@pytest.mark.parametrize("kind", ["ivf", "faiss-lsh"])
def test_a_list_shorter_than_ten_is_as_good_as_the_start_of_ten(kind):
    model = make_model("dot")
    searcher = untuned(model, kind, effort=0.1)
    for query in model.user_vectors[:100]:
        assert searcher.search(query, 2)[0].tolist() == searcher.search(query, 10)[0][:2].tolist()


def test_a_recall_of_one_means_exact_searches():
    info, _ = build(make_model("dot"), "ivf", recall=1)
    assert set(info.parameters) == {"cells"}


def test_a_lower_recall_scans_less():
    model = make_model("cosine", items=8000, dim=24)
    low, high = (build(model, "ivf", recall=target)[0] for target in (0.8, 0.99))
    assert low.scanned_share < high.scanned_share
    assert 0.78 < low.measured_recall < high.measured_recall


@pytest.mark.parametrize("kind", ["auto", "faiss-ivf"])
def test_building_for_several_recalls_is_like_building_for_each(kind):
    model, recalls = make_model("cosine", items=8000, dim=24), [1, 0.8]
    built = build_for_recalls(model, RowLists.empty(1200), IndexOptions(kind=kind), recalls)
    assert [info for info, _ in built] == [build(model, kind, recall=r)[0] for r in recalls]


def test_auto_scans_everything_where_cells_cannot_help():
    vectors = unit(np.random.default_rng(0).normal(size=(2200, 96)))
    shapeless = Model("cosine", vectors[:2000], np.zeros(2000, np.float32), vectors[2000:])
    assert build(shapeless, "auto")[0].kind == "exact"
    assert build(make_model("cosine"), "auto")[0].kind == "exact"
    assert build(make_model("cosine", items=8000, dim=24), "auto", recall=1)[0].kind == "exact"


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_gives_the_same_index_on_any_number_of_threads(kind):
    model = make_model("dot", items=1000)
    parameters = {} if kind in ("auto", "exact", "ivf") else {"effort": 3}
    (info, arrays), (same_info, same_arrays) = (
        build(model, kind, seed=7, threads=threads, parameters=parameters) for threads in (1, 3)
    )
    assert info == same_info
    np.testing.assert_equal(arrays, same_arrays)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("has_biases", [True, False])
@pytest.mark.parametrize("biased", [True, False])
def test_the_reduction_makes_the_best_item_the_nearest(metric, has_biases, biased):
    model = make_model(metric, items=300, biased=has_biases)
    centre = centre_of(model.item_vectors)
    points, arrays = reduce_items(model, centre, model.user_vectors)
    reduction = Reduction.open(model, arrays | {"centre": centre}, reduce=True)
    np.testing.assert_allclose(np.linalg.norm(points, axis=1), 1, rtol=1e-5)
    for query in model.user_vectors[:10]:
        distances = np.linalg.norm(points - reduction.point(query, biased), axis=1)
        assert set(np.argsort(distances)[:10]) == set(best_rows(model, query, 10, biased=biased))


def test_without_the_reduction_an_index_finds_the_nearest_and_not_the_best():
    model = make_model("dot", items=1000)
    reduced, raw = (untuned(model, "faiss-ivf", 1000, reduce) for reduce in (True, False))
    query = model.user_vectors[0]
    nearest = np.argsort(np.linalg.norm(model.item_vectors - query, axis=1))[:10]
    assert set(raw.candidates(query, 10)) == set(nearest)
    assert set(reduced.candidates(query, 10)) == set(best_rows(model, query, 10)) != set(nearest)


@pytest.mark.parametrize(
    ("kind", "parameters", "message"),
    [
        ("ivf", {"probes": 8}, "no parameter probes; ivf takes cells, effort"),
        ("ivf", {"cells": 0}, "cells: .*greater than or equal to 1.*takes cells"),
        ("faiss-hnsw", {"links": 2.5}, "links: .*integer"),
        ("faiss-lsh", {"effort": float("nan")}, "effort"),
        ("auto", {"cells": 8}, "auto takes none"),
    ],
)
def test_a_bad_parameter_is_refused_with_the_valid_ones(kind, parameters, message):
    with pytest.raises(InputError, match=message):
        build(make_model("dot"), kind, parameters=parameters)


def test_parameters_set_by_hand_are_kept_and_the_rest_are_tuned():
    info, _ = build(make_model("dot"), "ivf", parameters={"cells": 20, "wide_effort": 2})
    assert (info.parameters["cells"], info.parameters["wide_effort"]) == (20, 2)
    assert {"effort", "similar_effort"} < set(info.parameters)
