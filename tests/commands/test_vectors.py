"""`arcrec import` and `arcrec export`."""

import json
import shlex

import numpy as np
import pytest

from arcrec import Recommender
from tests.shop import publish_shop, write_csv


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_the_printed_import_command_brings_an_export_back(tmp_path, arcrec, metric):
    shop = publish_shop(tmp_path, metric=metric)
    arcrec(*shlex.split(arcrec("export", "a folder").out)[1:], "--models", "copy")
    for user_id in [*shop.user_ids, "a stranger"]:
        before, after = (
            Recommender.open(m).recommend(user_id, details=True) for m in ("models", "copy")
        )
        assert [(i.id, i.title, i.tags) for i in after.items] == [
            (i.id, i.title, i.tags) for i in before.items
        ]


def test_a_user_whom_only_the_log_has_gets_a_vector(shop, arcrec):
    log = write_csv(shop.folder / "more.csv", ["user", "item"], [("ann", "i20"), ("ann", "gone")])
    said = arcrec("import", "--item-vectors", "items.npz", "--metric", "dot", "--seen", log).err
    assert "1 rows name an item without a vector" in said
    answer = shop.open().recommend("ann", k=300)
    assert (answer.source, len(answer.items)) == ("model", 299)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"ids": ["a", "a"], "vectors": np.eye(2)}, "'a' is given more than once"),
        ({"ids": ["a", "b"], "vectors": [[1, 0], [np.nan, 1]]}, "NaN"),
        ({"ids": ["a", "b"], "vectors": [[1, 0], [1e39, 1]]}, "for 'b'"),
        ({"ids": ["a", "b"], "vectors": [[1, 0], [0, 0]]}, "'b' is all zeros"),
        ({"ids": ["a"], "vectors": np.eye(2)}, "a row for each"),
        ({"ids": ["a", "b"], "vectors": np.eye(2), "bias": [1, 2]}, "biases"),
        ({"ids": [1.0, 2.0], "vectors": np.eye(2)}, "text or integers"),
        ({"ids": np.array(["a", "b"], object), "vectors": np.eye(2)}, "Python objects"),
    ],
)
def test_bad_vectors_are_refused(arcrec, arrays, cause):
    np.savez("bad.npz", **arrays)
    assert cause in arcrec("import", "--item-vectors", "bad.npz", "--metric", "cosine", code=2).err
    assert json.loads(arcrec("models", "list", "--json").out)["models"] == []


def test_one_item_of_one_dimension_can_be_served(arcrec):
    np.savez("one.npz", ids=[5], vectors=[[2.0]])
    arcrec("import", "--item-vectors", "one.npz", "--metric", "dot")
    assert [(i.id, i.score) for i in Recommender.open().recommend(vector=[3]).items] == [("5", 6)]
