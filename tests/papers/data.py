"""Users who like the items of their own group, in each form that a model can learn from."""

import numpy as np

from tests.shop import write_csv
from tests.training import logs

GROUPS, USERS, ITEMS = 3, 90, 60


def rated_events(users=USERS, items=ITEMS, each=24):
    """(user, item, stars): 5 or 4 within the user's group, 2 or 1 outside it."""
    random = np.random.default_rng(0)
    return [
        (user, item, (4 if user % GROUPS == item % GROUPS else 1) + int(random.random() < 0.7))
        for user in range(users)
        for item in random.choice(items, each, replace=False).tolist()
    ]


def log_of(events, kind="rating"):
    """Without a `kind`, the events have no values."""
    users, items, values = np.array(events).T
    return logs.log_of(users, items, values=values if kind else None, kind=kind)


def likes():
    return [event for event in rated_events(each=40) if event[2] > 3]


def triples():
    by_user = {}
    for user, item, stars in rated_events():
        by_user.setdefault(user, ([], []))[stars < 3].append(item)
    return [(u, i, j) for u, (good, bad) in by_user.items() for i in good for j in bad[i % 3 :: 3]]


def ratings_file(folder, name="ratings.csv", events=None):
    return write_csv(folder / name, ["user", "item", "rating"], events or rated_events())


def triples_file(folder):
    return write_csv(folder / "triples.csv", ["user", "preferred", "other"], triples())


def share_in_own_group(model, seen):
    """Of each user's best three unseen items."""
    users, items = model.user_vectors, model.item_vectors
    scores = users @ items.T + model.item_biases
    if model.metric == "euclidean":
        scores = model.item_biases - np.square(users[:, None] - items).sum(axis=2)
    for user in range(len(users)):
        scores[user, seen[user]] = -np.inf
    best = np.argsort(-scores, axis=1)[:, :3]
    return np.mean(best % GROUPS == np.arange(len(users))[:, None] % GROUPS)
