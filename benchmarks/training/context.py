"""NDCG@10 of lists that context makes, through `Recommender` and the served index.

    python -m benchmarks.training.context DATA_FOLDER [--sets ml-1m ...] [--work FOLDER]

Visitors are users left out of training, who show some of their items as `liked`. ALS is tuned, for
each number of items, on a second group of left-out users. Returning users are known to the model,
and send their newer events to live state. Trained models stay in the work folder.
"""

import argparse
from collections.abc import Iterator
from contextlib import closing
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.sparse import csr_matrix

from arcrec import Recommender
from arcrec.arrays import RowLists, Rows
from arcrec.cores import available_cores
from arcrec.facts import NewEvent
from arcrec.state.opening import open_store
from arcrec_trainer.data.log import Log
from arcrec_trainer.data.options import ReadOptions
from arcrec_trainer.data.reading import read_log
from arcrec_trainer.fitting.meaning import Meaning
from arcrec_trainer.fitting.options import FitOptions
from arcrec_trainer.validation.metrics import ndcg
from arcrec_trainer.validation.splits import Split, by_time, latest_by_user
from benchmarks.serving.peers import active_bundle
from benchmarks.training import als
from benchmarks.training.datasets import BOTH, DATA_SETS, Task, seen_items
from benchmarks.training.served import frame_of, rows_in, train_in

K = 10
SHOWN = (1, 3, 10, None)
LIKED_RATING = 4
ALS_GRID = {"alpha": (1, 4, 16, 64), "regularization": (10, 100), "factors": (32, 64)}
VISITORS = {"ml-1m": 1000, "yelp2018": 3000}  # in each of the two groups
RETURNING = ("ml-latest-small", "online-retail")


def trained(folder: Path, log: Log) -> Path:
    if not (folder / "models" / "active.json").exists():
        train_in(folder, frame_of(log))
    return folder / "models"


class Visitors:
    """Users with a past, which they show in part and no list holds, and a future to be found."""

    def __init__(self, split: Split, users: Rows) -> None:
        past, future = (
            log.take(np.isin(log.user_rows, users)) for log in (split.train, split.test)
        )
        rated = past.values is not None
        liked = past.take(past.values >= LIKED_RATING) if rated else past
        future = future.take(np.isin(future.user_rows, liked.user_rows))
        task = Task("visitors", K, BOTH, LIKED_RATING if rated else None)
        users, self.targets = task.questions(Split(past, future, "random"))
        random = np.random.default_rng(0)
        likes, pasts = seen_items(liked).take(users), seen_items(past).take(users)
        self.likes = [random.permutation(likes[line]) for line in range(len(users))]
        self.pasts = [pasts[line] for line in range(len(users))]
        self.item_ids = list(past.item_ids)

    def served(self, recommender: Recommender, requests: Iterator[dict[str, object]]) -> float:
        lists = [
            [item.id for item in recommender.recommend(exclude=self.ids(past), **fields).items]
            for past, fields in zip(self.pasts, requests, strict=True)
        ]
        found = rows_in(self.item_ids, [item_id for listed in lists for item_id in listed])
        return ndcg(found[:-1].reshape(-1, K), self.targets)

    def scanned(self, queries: np.ndarray, vectors: np.ndarray) -> float:
        lists = []
        for scores, past in zip(queries @ vectors.T, self.pasts, strict=True):
            scores[past] = -np.inf
            best = np.argpartition(-scores, K)[:K]
            lists.append(best[np.argsort(-scores[best])])
        return ndcg(np.array(lists), self.targets)

    def shown(self, count: int | None) -> csr_matrix:
        rows = [likes[:count] for likes in self.likes]
        lists = RowLists(np.cumsum([0, *map(len, rows)]), np.concatenate(rows))
        marks = np.ones(len(lists.rows), np.float32)
        return csr_matrix((marks, lists.rows, lists.offsets), (len(rows), len(self.item_ids)))

    def ids(self, rows: Rows) -> list[str]:
        return [self.item_ids[row] for row in rows]


def als_fold_in(log: Log, tuning: Visitors, visitors: Visitors) -> list[float]:
    """For each number shown, the score of the setting that is best for `tuning`."""
    start = Meaning.of(log, FitOptions()).start
    matrix, results = als.matrix_of(log, start), []

    def score(model: object, group: Visitors, count: int | None) -> float:
        queries = model.recalculate_user(np.arange(len(group.likes)), group.shown(count))
        return group.scanned(queries, model.item_factors)

    models = [
        als.fit(matrix, dict(zip(ALS_GRID, point, strict=True)), available_cores())
        for point in product(*ALS_GRID.values())
    ]
    for count in SHOWN:
        results.append(score(max(models, key=lambda m: score(m, tuning, count)), visitors, count))
    return results


def visitor_groups(data: Path, name: str) -> tuple[Log, Visitors, Visitors]:
    """What is left to train on, the group for tuning and the group for the figures."""
    split = DATA_SETS[name].split(data, 0)
    left_out = np.random.default_rng(0).permutation(len(split.train.user_ids))[: 2 * VISITORS[name]]
    log = split.train.take(~np.isin(split.train.user_rows, left_out))
    return log, *(Visitors(split, users) for users in np.split(left_out, 2))


def new_visitors(data: Path, name: str, folder: Path, peers: bool) -> None:
    log, tuning, visitors = visitor_groups(data, name)
    models = trained(folder, log)
    recommender = Recommender.open(models, state=folder / "state.db")
    vectors = np.zeros((len(log.item_ids), recommender.manifest.dim), np.float32)
    rows = rows_in(log.item_ids, recommender.item_ids)[:-1]
    vectors[rows] = active_bundle(models).model.item_vectors
    figures = {
        "Popularity": [visitors.served(recommender, ({} for _ in visitors.likes))] * len(SHOWN),
        "Plain average": [visitors.scanned(visitors.shown(n) @ vectors, vectors) for n in SHOWN],
        **({"ALS fold-in": als_fold_in(log, tuning, visitors)} if peers else {}),
        "arcrec": [
            visitors.served(
                recommender, ({"liked": visitors.ids(own[:n])} for own in visitors.likes)
            )
            for n in SHOWN
        ],
    }
    print(
        f"\n| {name}, {len(visitors.likes):,} visitors | 1 | 3 | 10 | all |\n|---|---|---|---|---|"
    )
    for label, scores in figures.items():
        print(f"| {label} | " + " | ".join(f"{score:.4f}" for score in scores) + " |", flush=True)


def returning_users(data: Path, name: str, folder: Path) -> None:
    """Trains on the first 70% in time, sends the next 15% as events, and looks for the last 15%."""
    log = read_log([data / DATA_SETS[name].files[0]], ReadOptions(float_ids="strip"))[0]
    rated = log.value_kind == "rating"
    # Few of MovieLens's users rate on both sides of any one date, so each has a cut of their own.
    cut = (lambda log, share: latest_by_user(log, share, 0)) if rated else by_time
    known = cut(log, 0.15)
    first = cut(known.train, 0.15 / 0.85)
    sent, pasts = first.test, seen_items(known.train)
    active = np.intersect1d(first.train.user_rows, sent.user_rows)
    future = known.test.take(np.isin(known.test.user_rows, active))
    task = Task("next", K, BOTH, LIKED_RATING if rated else None)
    users, targets = task.questions(Split(known.train, future, "time"))
    models = trained(folder, first.train)

    def score(state: str) -> float:
        """Both lists leave out what was sent, so only the vector's movement is measured."""
        with Recommender.open(models, state=state) as recommender:
            lists = [
                recommender.recommend(
                    log.user_ids[user],
                    seen="exclude",
                    exclude=[log.item_ids[r] for r in pasts[user]],
                ).items
                for user in users
            ]
        found = rows_in(log.item_ids, [item.id for listed in lists for item in listed])
        return ndcg(found[:-1].reshape(-1, K), targets)

    with (
        TemporaryDirectory() as scratch,
        closing(open_store(state := f"{scratch}/state.db")) as store,
    ):
        stored = score(state)
        columns = (
            column.tolist() for column in (sent.user_rows, sent.item_rows, sent.values, sent.times)
        )
        events = [
            NewEvent(log.user_ids[user], log.item_ids[item], None, value, time, None)
            for user, item, value, time in zip(*columns, strict=True)
        ]
        for start in range(0, len(events), 5000):
            store.append(events[start : start + 5000])
        moved = score(state)
    print(f"\n{name}, {len(users):,} users: stored vector {stored:.4f}, with events {moved:.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=[*VISITORS, *RETURNING])
    parser.add_argument("--work", type=Path, default=Path("benchmark-work"))
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    for name in arguments.sets:
        folder = arguments.work / f"context-{name}"
        if name in VISITORS:
            new_visitors(arguments.data, name, folder, not arguments.no_peer)
        else:
            returning_users(arguments.data, name, folder)


if __name__ == "__main__":
    main()
