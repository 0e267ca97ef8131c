"""The papers' indexes refuse what would lead their kernels astray, and cost others nothing."""

import subprocess
import sys

import numpy as np
import pytest

from arcrec.errors import BundleError, InputError
from arcrec.index.papers import PAPER_INDEXES
from arcrec.index.searcher import Searcher
from tests.index.models import build, make_model, untuned

MODEL = make_model("euclidean", items=300, users=20)
every_kind = pytest.mark.parametrize("kind", PAPER_INDEXES)


def built(kind):
    """The index, and the names of the arrays that are its own."""
    info, arrays = build(MODEL, kind, parameters={"effort": 50})
    return info, arrays, set(arrays) - {"query_tails", *build(MODEL, "exact")[1]}


@every_kind
def test_a_missing_short_or_mistyped_array_is_refused(kind):
    info, arrays, own = built(kind)
    for name in own:
        array, others = arrays[name], {other: arrays[other] for other in arrays if other != name}
        for damaged in (array[..., :-1], array.astype("f8"), array[None], array.sum()):
            with pytest.raises(BundleError, match=name.partition("_")[0].removesuffix("s")):
                Searcher(MODEL, info, others | {name: damaged})
        with pytest.raises(BundleError, match=name):
            Searcher(MODEL, info, others)


@every_kind
def test_a_number_out_of_range_is_refused(kind):
    info, arrays, own = built(kind)
    values = {"int32": (-1, 10**6), "float32": (np.nan, -np.inf), "uint64": (), "int16": ()}
    for name in (name for name in own if arrays[name].size):
        for value in values[arrays[name].dtype.name]:
            for position in (0, arrays[name].size // 2, -1):
                damaged = arrays[name].copy()
                damaged.flat[position] = value
                with pytest.raises(BundleError, match=name):
                    Searcher(MODEL, info, arrays | {name: damaged})


@pytest.mark.parametrize(
    ("kind", "parameters"),
    [
        ("lsh", {"tables": 17}),
        ("lsh", {"bits": 30}),
        ("kd-tree", {"trees": 2}),
        ("kd-tree", {"leaf_size": 1}),
        ("pca-tree", {"depth": 30}),
        ("inverted", {"resolution": 10_000}),
    ],
)
def test_parameters_that_are_not_those_of_the_arrays_are_refused(kind, parameters):
    info, arrays, _ = built(kind)
    with pytest.raises(BundleError):
        Searcher(MODEL, info.model_copy(update={"parameters": parameters}), arrays)


@every_kind
@pytest.mark.parametrize("value", [0, 3e38, -np.inf, np.nan])
def test_a_wild_point_gives_real_rows(kind, value):
    index = untuned(MODEL, kind, reduce=False, **{"width": 1} if kind == "lsh" else {})
    for count, effort in ((0, 0), (10, 299), (10**9, 1e9)):
        rows = index.proposals.index.propose(np.full(12, value, np.float32), count, effort)
        assert len(set(rows.tolist()) & set(range(300))) == len(rows)
    with pytest.raises(InputError, match="shape"):
        index.proposals.index.propose(np.ones(11, np.float32), 10, 0)


def test_another_index_does_not_import_these():
    script = """
import sys
from arcrec.index import kinds
from arcrec.index.building import build
kinds.parse_parameters("ivf", {})
print([name for name in sys.modules if name.startswith("arcrec.index.papers.")])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
