"""`kd-tree` and `pca-tree` beside SciPy's cKDTree: top 10, one core, one query a call.

    python -m benchmarks.papers.trees DATA_FOLDER [--case NAME ...] [--work FOLDER] [--rounds N]

All get the same points and query points, and the least effort that reaches the recall on these
very queries. arcrec keeps its default shape. cKDTree is swept over `eps`, `leafsize`, both of its
splitting rules, and the points as they are or on their principal axes; its queries are rotated
off the clock. The "whole search" rows time `Searcher.search`, which also makes the query's point,
rescores and orders. Models and sweeps stay in the work folder.
"""

import argparse
import json
import os
import statistics
import time
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property, partial
from itertools import product
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from arcrec.index.building.build import build_index
from arcrec.index.building.samples import draw_samples
from arcrec.index.options import IndexOptions
from arcrec.index.papers.trees import principal_axes
from arcrec.index.reduction import Reduction, reduce_items
from arcrec.index.searcher import NO_ROWS, Searcher
from arcrec_trainer import train
from benchmarks.serving.peers import active_bundle

CASES = {"ml-1m": ("ml-1m/ratings.dat", 20), "gowalla": ("gowalla/train.csv.gz", 64)}
RECALLS = (0.95, 0.99)
K, QUERIES = 10, 300
LEAF_SIZES = (16, 64, 256, 1024)
EPS = [*np.geomspace(8, 0.25, 63).round(3).tolist(), 0]  # from the cheapest to the exact search
FINALISTS = 2  # of cKDTree's settings, since the sweep's timings are rough


class Contender(NamedTuple):
    name: str
    setting: str
    search: Callable
    queries: list
    arguments: tuple
    rows: Callable = np.asarray  # from an answer

    def microseconds(self, count=None):
        queries, search, arguments = self.queries[:count], self.search, self.arguments
        for query in self.queries[-20:]:  # others have had the caches
            search(query, *arguments)
        start = time.thread_time()
        for query in queries:
            search(query, *arguments)
        return (time.thread_time() - start) / len(queries) * 1e6


class Case:
    def __init__(self, name, data, work):
        self.name, self.folder = name, work / name
        models = self.folder / "models"
        if not models.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            log, dim = CASES[name]
            train(data / log, models=models, state=self.folder / "state.db", dim=dim, index="exact")
        bundle = active_bundle(models)
        self.model, self._seen = bundle.model, bundle.history.seen
        users = np.random.default_rng(0).choice(len(self.model.user_vectors), QUERIES, False)
        self.queries = self.model.user_vectors[users]
        self._scores = self.queries @ self.model.item_vectors.T + self.model.item_biases
        self._floors = np.partition(self._scores, -K)[:, -K] - 1e-6
        self.points, self.query_points = self._reduced()

    def recall(self, contender):
        answers = [contender.search(query, *contender.arguments) for query in contender.queries]
        found = [
            min(K, np.count_nonzero(scores[np.unique(contender.rows(answer))] >= floor))
            for answer, scores, floor in zip(answers, self._scores, self._floors, strict=True)
        ]
        return sum(found) / (K * QUERIES)

    def least(self, contender_at, efforts, target):
        """The first of `efforts` that reaches the target. The last is an exact search."""
        reached = partial(self._reaches, contender_at, target)
        return efforts[bisect_left(efforts, True, hi=len(efforts) - 1, key=reached)]

    def _reaches(self, contender_at, target, effort):
        return self.recall(contender_at(effort)) >= target

    def _reduced(self):
        """The points that `build_index` gives its trees, and the queries among them."""
        arrays = self.built["kd-tree"][1]
        queries = draw_samples(self.model, self._seen, None, seed=0).tuning.queries
        reduction = Reduction.open(self.model, arrays, reduce=True)
        points = reduce_items(self.model, arrays["centre"], queries)[0]
        return points, np.array([reduction.point(query) for query in self.queries])

    @cached_property
    def built(self):
        options = partial(IndexOptions, parameters={"effort": 0}, threads=1)
        kinds = ("kd-tree", "pca-tree")
        return {kind: build_index(self.model, self._seen, options(kind=kind)) for kind in kinds}


def our_lookup(case, kind, searcher, effort):
    propose = searcher.proposals.index.propose
    return Contender(kind, f"effort={effort}", propose, list(case.query_points), (K, effort))


def our_search(case, kind, searcher, effort):
    name, arguments = f"{kind}, whole search", (K, NO_ROWS, None, True, effort)
    queries = list(case.queries)
    return Contender(name, f"effort={effort}", searcher.search, queries, arguments, itemgetter(0))


def scipy_tree(case, leaf_size, balanced, rotated):
    """Builds a cKDTree. Returns the function from `eps` to its contender."""
    points, queries = case.points.astype(np.float64), case.query_points.astype(np.float64)
    if rotated:
        axes = principal_axes(points - points.mean(axis=0))
        points, queries = points @ axes, queries @ axes
    # Rows in the tree's own order spare it a cache miss for each point.
    order = cKDTree(points, leaf_size, balanced_tree=balanced).indices
    tree = cKDTree(points[order], leaf_size, balanced_tree=balanced)
    setting = f"leafsize={leaf_size} balanced_tree={balanced} rotated={rotated}"

    def rows(answer):
        return order[answer[1]]

    return lambda eps: Contender(
        "cKDTree", f"{setting} eps={eps}", tree.query, list(queries), (K, eps), rows
    )


def sweep(case, shape):
    """For each recall, the `eps` of a cKDTree of this shape and its rough time."""
    path = case.folder / f"ckdtree-{'-'.join(map(str, shape))}.json"
    if not path.exists():
        contender_at = scipy_tree(case, *shape)
        chosen = [case.least(contender_at, EPS, target) for target in RECALLS]
        times = [contender_at(eps).microseconds(100) for eps in chosen]
        path.write_text(json.dumps(list(zip(times, chosen, strict=True))))
    return dict(zip(RECALLS, json.loads(path.read_text()), strict=True))


def contenders_for(case, target):
    shapes = product(LEAF_SIZES, (True, False), (True, False))
    for (_, eps), shape in sorted((sweep(case, s)[target], s) for s in shapes)[:FINALISTS]:
        yield scipy_tree(case, *shape)(eps)
    for kind, built in case.built.items():
        searcher = Searcher(case.model, *built)
        efforts = np.unique(np.geomspace(K, len(case.points), 256).round().astype(int)).tolist()
        effort = case.least(partial(our_lookup, case, kind, searcher), efforts, target)
        yield our_lookup(case, kind, searcher, effort)
        yield our_search(case, kind, searcher, effort)


def report(case, target, contenders, rounds):
    """Takes turns, so that a slow moment of the machine falls on all alike."""
    turns = [[contender.microseconds() for contender in contenders] for _ in range(rounds)]
    times = [statistics.median(own) for own in zip(*turns, strict=True)]
    theirs = min(times[:FINALISTS])
    for contender, own in zip(contenders, times, strict=True):
        figures = f"{case.recall(contender):.3f} | {own:,.1f} | {theirs / own:.1f}x"
        print(f"| {case.name} | {target} | {contender.name} | {contender.setting} | {figures} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--case", action="append", choices=CASES)
    parser.add_argument("--work", type=Path, default=Path("build/trees"))
    parser.add_argument("--rounds", type=int, default=5, help="0 only prepares")
    arguments = parser.parse_args()
    cases = [Case(name, arguments.data, arguments.work) for name in arguments.case or CASES]
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print("| Model | Target | Index | Setting | Recall | Microseconds | Lead |")
    print("|---|--:|---|---|--:|--:|--:|")
    for case, target in product(cases, RECALLS):
        contenders = list(contenders_for(case, target))
        if arguments.rounds:
            report(case, target, contenders, arguments.rounds)


if __name__ == "__main__":
    main()
