"""`arcrec recommend`."""

import json

import numpy as np
import pandas as pd
import pytest

from arcrec.facts import ItemFacts, NewEvent
from arcrec.state.opening import open_store
from tests.shop import ids


@pytest.mark.parametrize("flags", [[], ["--seen", "include", "--tag", "odd", "--exclude", "i21"]])
def test_bulk_lists_are_the_servers_answers(shop, state, arcrec, flags):
    store = open_store(state)
    store.append([NewEvent(user, "i20", None, None, 1e9, None) for user in ("u1", "new")])
    store.change_items({shop.best_for("u2")[0]: ItemFacts(hidden=True)})
    store.erase("bob")
    store.close()
    arcrec("recommend", "--all", "--state", state, "--output", "lists.parquet", *flags)
    lists = dict(list(pd.read_parquet("lists.parquet").groupby("user_id")))
    assert set(lists) == {*shop.user_ids, "new"} - {"bob"}
    fields = {"seen": "include", "tags": ["odd"], "exclude": ["i21"]} if flags else {}
    with shop.open(state=state) as recommender:
        for user_id, rows in lists.items():
            answer = recommender.recommend(user_id, **fields)
            assert rows["item_id"].tolist() == ids(answer)
            assert rows["score"].tolist() == [item.score for item in answer.items]
            assert (rows["rank"].tolist(), set(rows["source"])) == (
                list(range(1, 11)),
                {answer.source},
            )
    arcrec("export", "out", "--state", state)
    assert "bob" not in np.load("out/users.npz")["ids"]


def test_named_users_can_be_printed_as_json(shop, arcrec):
    bob, stranger = map(json.loads, arcrec("recommend", "bob", "who", "--json").out.splitlines())
    assert [item["id"] for item in bob["items"]] == shop.best_for("bob")
    assert stranger["source"] == "popular"


def test_details_add_titles_which_stay_text(shop, arcrec):
    best = shop.best_for("bob", k=2)
    store = open_store("state.db")
    store.change_items({best[0]: ItemFacts(title="=1+1, or so")})
    store.close()
    listed = shop.open().recommend("bob", k=2, details=True).items
    arcrec("recommend", "bob", "--k", "2", "--details", "--output", "lists.csv")
    assert pd.read_csv("lists.csv")["title"].tolist() == ["'=1+1, or so", listed[1].title]
    printed = json.loads(arcrec("recommend", "bob", "--k", "2", "--details", "--json").out)
    assert printed["items"] == [item.model_dump() for item in listed]
