"""Raw lists and hash codes, which the papers' experiments are made of."""

import numpy as np
import pytest

from arcrec.arrays import RowLists
from arcrec.errors import InputError
from arcrec.index.papers import PAPER_INDEXES
from arcrec.index.papers.experiments import RawIndex, exact_seconds, hash_codes
from tests.index.models import METRICS, best_rows, make_model, mask_of, scores_of, untuned


def users_who_have_seen_their_best(model):
    queries = model.user_vectors[:20]
    seen = [np.sort(best_rows(model, query, 30)) for query in queries]
    return queries, RowLists(np.arange(21) * 30, np.concatenate(seen))


@pytest.mark.parametrize("kind", PAPER_INDEXES)
@pytest.mark.parametrize("metric", METRICS)
def test_a_full_budget_gives_the_exact_lists_without_the_seen_items(kind, metric):
    model = make_model(metric)
    queries, seen = users_who_have_seen_their_best(model)
    lists = RawIndex(model, kind, {}).lists(queries, 10, seen, effort=2000)
    exact = untuned(model, "exact")
    np.testing.assert_equal((lists.rows, lists.scores), exact.search_many(queries, 10, seen))
    assert (lists.scanned <= 1970).all()
    assert min(lists.seconds, exact_seconds(exact, queries, 10, seen)) > 0


@pytest.mark.parametrize("metric", METRICS)
def test_hash_tables_rank_all_that_they_find_by_the_true_score(metric):
    model = make_model(metric)
    queries, seen = users_who_have_seen_their_best(model)
    index = RawIndex(model, "lsh", {"tables": 2, "bits": 14}, reduce=False, seed=3)
    lists = index.lists(queries, 10, seen)
    users, items = (codes.reshape(-1, 2, 14) for codes in hash_codes(model, 28, seed=3))
    for number, query in enumerate(queries):
        found = (items == users[number]).all(axis=2).any(axis=1) & ~mask_of(model, seen[number])
        expected = best_rows(model, query, 10, found).tolist()
        assert lists.rows[number].tolist() == expected + [-1] * (10 - len(expected))
        assert lists.scanned[number] == found.sum()
    assert lists.scanned.min() < 10 < lists.scanned.max()


@pytest.mark.parametrize("pool", [0, 50])
def test_a_tree_without_the_reduction_ranks_the_nearest_by_the_true_score(pool):
    model = make_model("euclidean")
    queries = model.user_vectors[:20]
    index = RawIndex(model, "kd-tree", {"effort": 2000}, reduce=False)
    lists = index.lists(queries, 10, RowLists.empty(20), pool=pool)
    for query, rows, scores in zip(queries, lists.rows, lists.scores, strict=True):
        nearest = mask_of(model, best_rows(model, query, max(10, pool), biased=False))
        assert rows.tolist() == best_rows(model, query, 10, nearest).tolist()
        np.testing.assert_allclose(scores, scores_of(model, query)[rows], rtol=1e-5)


def test_seen_items_do_not_use_up_the_budget():
    model = make_model("cosine")
    queries, seen = users_who_have_seen_their_best(model)
    lists = RawIndex(model, "kd-tree", {"trees": 4, "leaf_size": 1}).lists(queries, 10, seen, 50)
    assert (lists.scanned == 50).all()
    assert (lists.rows >= 0).all()


@pytest.mark.parametrize(
    ("metric", "options", "signs"),
    [
        ("dot", {}, True),
        ("euclidean", {}, False),
        ("euclidean", {"reduce": True}, True),
    ],
)
def test_the_hash_family_suits_the_model(metric, options, signs):
    users, items = hash_codes(make_model(metric), 16, seed=0, **options)
    assert (users.shape, items.shape) == ((1200, 16), (2000, 16))
    assert (set(items.ravel()) == {0, 1}) == signs


def test_bad_input_is_refused():
    model = make_model("dot")
    with pytest.raises(InputError, match="kd-tree"):
        RawIndex(model, "ivf", {})
    index, queries = RawIndex(model, "lsh", {}), model.user_vectors[:2]
    for arguments in ((queries[:, 1:], 5), (queries * np.nan, 5), (queries, 0)):
        with pytest.raises(InputError):
            index.lists(*arguments, RowLists.empty(2))
