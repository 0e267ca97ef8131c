"""The models that retrieval is measured on, published by the product and kept in a work folder."""

import json
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from platformdirs import user_cache_dir
from scipy.sparse import csr_matrix

from arcrec import Recommender
from arcrec.index.building.samples import draw_samples
from arcrec.recommender.loaded import load_model
from arcrec.registry import Registry
from arcrec_trainer import import_vectors, train
from arcrec_trainer.progress import silent
from arcrec_trainer.publish import reindex

QUERIES = 1000
WORK = Path(user_cache_dir("arcrec"), "retrieval")


def _trained(data_set, dim=64):
    def publish(data, folder):
        log = data / data_set / "train.csv.gz"
        train(log, models=folder / "models", state=folder / "state.db", dim=dim, index="exact")

    return publish


def _imported_als(data, folder):
    import implicit
    import pandas as pd

    log = pd.read_csv(data / "gowalla" / "train.csv.gz")
    matrix = csr_matrix((np.ones(len(log), np.float32), (log.user_id, log.item_id)))
    als = implicit.als.AlternatingLeastSquares(64, alpha=40, regularization=1, random_state=0)
    als.fit(matrix, show_progress=False)
    files = folder / "items.npz", folder / "users.npz"
    for path, vectors in zip(files, (als.item_factors, als.user_factors), strict=True):
        np.savez(path, ids=np.arange(len(vectors)).astype(str), vectors=vectors)
    import_vectors(*files, metric="dot", models=folder / "models", index="exact")


def _generated(data, folder, items=625_000, users=250_000, events=5_000_000):
    """A shop in which people keep to a few ranges of one department, and to two brands."""
    random = np.random.default_rng(0)
    appeal = random.lognormal(0, 1.3, items)
    ranges, brands = random.integers(2500, size=items), random.integers(4000, size=items)
    departments = random.integers(50, size=users)
    own_ranges = departments[:, None] * 50 + random.integers(50, size=(users, 3))
    own_brands = random.integers(4000, size=(users, 2))

    def buy(groups, own, share):
        """Users pick one of their own groups, then an item of that group by its appeal."""
        buyers = random.integers(users, size=round(share * events))
        chosen = own[buyers, random.integers(own.shape[1], size=len(buyers))]
        order = np.argsort(groups, kind="stable")
        ends = np.cumsum(appeal[order] / np.bincount(groups, appeal)[groups[order]])
        places = np.searchsorted(ends, chosen + random.random(len(buyers)))
        return buyers, order[np.minimum(places, items - 1)]

    fans = np.argsort(own_ranges[:, 0])
    first_buyers = fans[
        np.searchsorted(own_ranges[fans, 0], ranges) + random.integers(50, size=items)
    ]
    purchases = [
        (first_buyers, np.arange(items)),  # so that every item is in the log
        buy(ranges, own_ranges, 0.55),
        buy(brands, own_brands, 0.2),
        buy(ranges // 50, departments[:, None], 0.125),
    ]
    pairs = tuple(np.concatenate(column) for column in zip(*purchases, strict=True))
    log = csr_matrix((np.ones(len(pairs[0]), np.float32), pairs)).sign()
    settings = {"scale": 10, "epochs": 8, "popularity_weight": 0.05, "value_weights": "none"}
    train(log, models=folder / "models", state=folder / "state.db", index="exact", **settings)


PUBLISHERS = {
    "gowalla": _trained("gowalla"),
    "yelp2018": _trained("yelp2018"),
    "generated": _generated,
    "gowalla-20": _trained("gowalla", dim=20),
    "gowalla-128": _trained("gowalla", dim=128),
    "gowalla-als": _imported_als,
}


def remembered(path, work_out):
    """What `work_out` returned when it was first run for `path`."""
    if not path.exists():
        path.write_text(json.dumps(work_out(), indent=1))
    return json.loads(path.read_text())


@dataclass
class Case:
    name: str
    data: Path
    work: Path

    @cached_property
    def folder(self):
        folder = self.work / self.name
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / "models").exists():
            PUBLISHERS[self.name](self.data, folder)
        return folder

    @cached_property
    def bundle(self):
        registry = Registry(str(self.folder / "models"))
        return load_model(registry, registry.active()).bundle

    @cached_property
    def user_rows(self):
        """Users that no index was shaped by, tuned on or checked on."""
        model = self.bundle.model
        samples = draw_samples(model, self.bundle.history.seen, None, seed=0)
        used = {query.tobytes() for sample in samples for query in sample.queries}
        order = np.random.default_rng(1).permutation(len(model.user_vectors))[: 10 * QUERIES]
        unused = [row for row in order if model.user_vectors[row].tobytes() not in used]
        return np.array(unused[:QUERIES])

    @cached_property
    def queries(self):
        return self.bundle.model.user_vectors[self.user_rows]

    def version(self, index, recall):
        """The model published again with this index, and the CPU seconds that this took."""

        def publish():
            registry, start = Registry(str(self.folder / "models")), time.process_time()
            options = {"index": index, "recall": recall}
            report = reindex(registry, registry.active(), options, False, silent)
            return {"version": report.version, "seconds": time.process_time() - start}

        return remembered(self.folder / f"arcrec-{index}-{recall}.json", publish)

    def published(self, index, recall):
        registry = Registry(str(self.folder / "models"))
        return load_model(registry, self.version(index, recall)["version"]).bundle

    def recommender(self, index, recall):
        version = self.version(index, recall)["version"]
        return Recommender.open(
            self.folder / "models", state=self.folder / "state.db", version=version
        )

    def recall(self, answers, k):
        """The share of the exact top k in `answers`. Scores are recomputed, so ties are fair."""
        model, rows = self.bundle.model, np.full((len(answers), k), -1)
        for number, answer in enumerate(answers):
            rows[number, : len(answer)] = answer
        rows.sort(axis=1)
        fresh = (np.diff(rows, prepend=-1) > 0) & (rows < len(model.item_biases))
        rows[~fresh] = 0
        queries, floors = self.queries[: len(rows), :, None], self._floors[: len(rows), k - 1, None]
        scores = (model.item_vectors[rows] @ queries)[..., 0] + model.item_biases[rows]
        return float(np.mean(fresh & (scores >= floors - 1e-6 * abs(floors))))

    @cached_property
    def _floors(self):
        """(queries, 100): the best scores, by plain NumPy."""
        path, model = self.folder / "best-scores.npy", self.bundle.model
        if not path.exists():
            best = []
            for queries in np.array_split(self.queries, 40):
                scores = queries @ model.item_vectors.T + model.item_biases
                best.append(np.sort(np.partition(scores, -100)[:, -100:])[:, ::-1])
            np.save(path, np.concatenate(best))
        return np.load(path)
