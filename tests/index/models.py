"""Generated models, and the answers that plain NumPy gives for them."""

from functools import cache
from typing import get_args

import numpy as np

from arcrec.arrays import RowLists, frozen, unit
from arcrec.index.building.build import build_index
from arcrec.index.options import IndexOptions, Kind
from arcrec.index.searcher import Searcher
from arcrec.model import Metric, Model

KINDS = get_args(Kind)
METRICS = get_args(Metric)


@cache
def make_model(metric, items=2000, dim=12, users=1200, biased=True):
    """Users and items gather around the same 30 tastes."""
    random = np.random.default_rng(items + dim)
    tastes = random.normal(size=(30, dim))

    def draw(count):
        vectors = tastes[random.integers(30, size=count)] + 0.5 * random.normal(size=(count, dim))
        return frozen(unit(vectors) if metric == "cosine" else vectors.astype(np.float32))

    biases = random.exponential(0.03 if metric == "cosine" else 0.5, items) * biased
    return Model(metric, draw(items), frozen(biases.astype(np.float32)), draw(users))


def build(model, kind, seen=None, **options):
    seen = RowLists.empty(len(model.user_vectors)) if seen is None else seen
    return build_index(model, seen, IndexOptions(kind=kind, **{"threads": 1, **options}))


def untuned(model, kind, effort=1, reduce=True, **parameters):
    """An index that tries so little that it often finds too few."""
    parameters = {} if kind in ("auto", "exact") else {"effort": effort, **parameters}
    return Searcher(model, *build(model, kind, parameters=parameters, reduce=reduce))


def scores_of(model, query, biased=True):
    vectors, query = model.item_vectors.astype(np.float64), np.asarray(query, np.float64)
    if model.metric == "euclidean":
        rule = -np.square(vectors - query).sum(axis=1)
    else:
        rule = vectors @ (query / np.linalg.norm(query) if model.metric == "cosine" else query)
    return rule + model.item_biases * biased


def best_rows(model, query, k, eligible=None, biased=True):
    order = np.argsort(-scores_of(model, query, biased).astype(np.float32), kind="stable")
    return (order if eligible is None else order[eligible[order]])[:k].astype(np.int32)


def mask_of(model, rows):
    return np.isin(np.arange(len(model.item_vectors)), rows)


def assert_contract(model, query, k, answer, eligible=None, biased=True):
    rows, scores = answer
    eligible = np.ones(len(model.item_vectors), bool) if eligible is None else eligible
    assert (rows.dtype, scores.dtype) == (np.int32, np.float32)
    assert len(set(rows.tolist())) == len(rows) == min(k, eligible.sum())
    assert (rows >= 0).all()
    assert eligible[rows].all()
    np.testing.assert_allclose(scores, scores_of(model, query, biased)[rows], rtol=1e-6, atol=1e-9)
    assert np.lexsort((rows, -scores)).tolist() == list(range(len(rows)))
