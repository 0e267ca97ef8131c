"""The result contract, through the Python interface, on every index and score rule."""

from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arcrec.errors import InputError
from arcrec.index.options import Kind
from arcrec.model import Metric
from tests.shop import ids, publish_shop


@pytest.fixture(scope="module", params=get_args(Metric))
def shop(request, tmp_path_factory):
    return publish_shop(tmp_path_factory.mktemp("shop"), metric=request.param)


@pytest.fixture(scope="module")
def recommender(shop):
    with shop.open() as opened:
        yield opened


@pytest.fixture(scope="module", params=get_args(Kind))
def indexed(request, tmp_path_factory):
    return publish_shop(tmp_path_factory.mktemp("shop"), items=3000, index=request.param)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(data=st.data())
def test_any_filters_give_exactly_the_best_eligible_items(shop, recommender, data):
    some = st.lists(st.sampled_from([*shop.item_ids[:40], "unknown"]), max_size=30)
    user_id = data.draw(st.sampled_from(shop.user_ids))
    fields = {
        "k": data.draw(st.integers(1, 320)),
        "seen": data.draw(st.sampled_from(["exclude", "include", "only"])),
        "exclude": data.draw(some),
        "candidates": data.draw(st.none() | some),
        "tags": data.draw(st.lists(st.sampled_from(["even", "odd", "rare", "none"]), max_size=2)),
    }

    def eligible(item_id):
        seen = item_id in shop.seen[user_id]
        return (
            {"exclude": not seen, "include": True, "only": seen}[fields["seen"]]
            and item_id not in fields["exclude"]
            and (fields["candidates"] is None or item_id in fields["candidates"])
            and set(fields["tags"]) <= set(shop.tags[item_id])
        )

    scores = shop.scores(shop.vector(user_id))
    expected = sorted((scores[i] for i in shop.item_ids if eligible(i)), reverse=True)
    answer = recommender.recommend(user_id, **fields)
    assert all(map(eligible, ids(answer)))
    assert len(set(ids(answer))) == len(answer.items)
    assert [item.score for item in answer.items] == pytest.approx(expected[: fields["k"]], abs=1e-4)
    assert [scores[i] for i in ids(answer)] == pytest.approx(expected[: fields["k"]], abs=1e-4)

    fallback = recommender.recommend("a stranger", **{**fields, "seen": "include"})
    fields["seen"] = "include"
    assert all(map(eligible, ids(fallback)))
    assert len(set(ids(fallback))) == min(fields["k"], sum(map(eligible, shop.item_ids)))


def test_a_stranger_gets_the_most_popular_items(shop, recommender):
    counts = {i: sum(i in seen for seen in shop.seen.values()) for i in shop.item_ids}
    answer = recommender.recommend("a stranger", k=20)
    assert answer.source == "popular"
    assert ids(answer) == sorted(counts, key=counts.get, reverse=True)[:20]


def test_a_vector_is_ranked_for_as_given(shop, recommender):
    vector = 3 * shop.users[0]
    answer = recommender.recommend(vector=vector)
    assert (answer.source, ids(answer)) == ("vector", shop.best(vector))
    rows, scores = recommender.search(vector)
    assert [recommender.item_ids[row] for row in rows] == ids(answer)
    assert scores.tolist() == pytest.approx([item.score for item in answer.items], rel=1e-5)


def test_similar_items_leave_out_the_bias_and_the_item(shop, recommender):
    expected = shop.best(shop.items[20], without=[shop.item_ids[20]], biased=False)
    assert ids(recommender.similar(shop.item_ids[20])) == expected


def test_an_integer_id_is_its_decimal_text(recommender):
    assert recommender.recommend(np.int64(7)) == recommender.recommend("7")
    assert recommender.recommend(7) != recommender.recommend("007")


@pytest.mark.parametrize("vector", [[0] * 12, [np.nan] * 12, [1e39] * 12, [1] * 11])
def test_a_bad_vector_is_refused(recommender, vector):
    with pytest.raises(InputError, match="vector"):
        recommender.recommend(vector=vector)


@pytest.mark.parametrize("index", get_args(Kind))
def test_a_user_who_has_seen_the_best_95_of_100_gets_the_other_5(tmp_path, index):
    shop = publish_shop(tmp_path, items=100, seen_count=95, index=index)
    for k in (5, 10):
        assert ids(shop.open().recommend("bob", k=k)) == shop.best_for("bob")


def test_candidates_are_ranked_once_each_and_none_gives_nothing(indexed):
    seen, other = indexed.seen["bob"][0], indexed.best_for("bob", k=900)[-1]
    answer = indexed.open().recommend("bob", candidates=[other, seen, seen, "unknown"])
    assert (ids(answer), answer.ignored_ids) == ([other], ["unknown"])
    assert indexed.open().recommend("bob", candidates=[]).items == []


def test_2000_exclusions_still_leave_k_items(indexed):
    exclude = indexed.best_for("bob", k=2000)
    found = ids(indexed.open().recommend("bob", exclude=exclude))
    assert len(set(found) - set(exclude)) == 10


def test_a_negated_item_gives_true_scores_in_descending_order(indexed):
    answer = indexed.open().recommend(vector=-indexed.items[5], k=50)
    scores, truth = [item.score for item in answer.items], indexed.scores(-indexed.items[5])
    assert scores == sorted(scores, reverse=True)
    assert scores == pytest.approx([truth[item_id] for item_id in ids(answer)], abs=1e-5)


def test_a_tag_on_a_thousandth_of_the_items_gives_the_exact_list(indexed):
    others = [item_id for item_id, tags in indexed.tags.items() if "rare" not in tags]
    expected = indexed.best_for("bob", without=others)
    assert len(expected) == 3
    assert ids(indexed.open().recommend("bob", tags=["rare"])) == expected


def test_an_array_is_not_taken_for_the_id_that_it_holds(recommender):
    assert recommender.recommend(np.int64(7)) == recommender.recommend("7")
    with pytest.raises(InputError, match="user_id"):
        recommender.recommend(np.array([7]))
