"""Sweeps each peer's settings, and times all contenders in turns."""

import os
import re
import statistics
import time
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

from benchmarks.retrieval.cases import remembered
from benchmarks.retrieval.peers import FLAT, peers_for

RECALLS = (0.95, 0.99)
LONG_LISTS = {"gowalla"}  # the cases that are also measured at k = 100
FINALISTS = 2  # of each family's settings, after a short heat among them all


@dataclass
class Contender:
    facts: dict  # family, setting, k, target
    ready: Callable  # sets the index up, and returns its search method and further arguments
    queries: list
    rows: Callable

    def recall(self, case):
        search, arguments = self.ready()
        answers = [self.rows(search(query, *arguments)) for query in self.queries]
        return case.recall(answers, self.facts["k"])

    def microseconds(self, count=None):
        search, arguments = self.ready()
        queries = self.queries[:count]
        for query in self.queries[-len(queries) // 2 :]:  # others have had the caches
            search(query, *arguments)
        start = time.thread_time()
        for query in queries:
            search(query, *arguments)
        return (time.thread_time() - start) / len(queries) * 1e6


def folder_name(peer):
    return re.sub(r"\W+", "-", peer.name)


class Entrant:
    """A peer's build for one case."""

    def __init__(self, case, peer):
        self.case, self.peer = case, peer
        self.path = case.folder / folder_name(peer)
        self.seconds = remembered(self.path.with_suffix(".json"), self._build)
        self.queries = peer.queries(case.bundle.model, case.queries)
        self.index = cache(lambda: peer.load(self.path, self.queries.shape[-1]))

    def contender(self, k, target, effort=0, variant=0, count=None):
        setting = f"{self.peer.name} effort={effort} variant={variant}"
        facts = {"family": self.peer.family, "setting": setting, "k": k, "target": target}
        ready = partial(self.peer.call, self.index(), k, effort, variant)
        facts["build_seconds"] = self.seconds
        return Contender(facts, ready, list(self.queries[:count]), self.peer.rows)

    def sweep(self, k, target):
        """[effort, variant]: the least effort at which each variant reaches `target`."""
        path = self.path.with_name(f"{self.path.name}-k{k}-{round(target * 100)}.json")
        return remembered(path, lambda: list(self._sweep(k, target)))

    def _sweep(self, k, target):
        def reaches(effort, variant):
            glance = self.contender(k, target, effort, variant, count=150)
            if glance.recall(self.case) < target - 4 * (1 - target) ** 0.5 / 30:
                return False
            return self.contender(k, target, effort, variant).recall(self.case) >= target

        low, limit = 1, self.peer.most_effort
        for variant in reversed(self.peer.variants(k)):  # less rescoring never needs less effort
            high, step = low, 1
            while not reaches(high, variant):
                low, high, step = high + 1, high + step, 2 * step
                if high > limit:
                    return
            low = bisect_left(range(high), True, low, key=partial(reaches, variant=variant))
            limit = min(
                limit, 4 * low + 8
            )  # beyond this, the rescoring saved cannot make up for it
            yield low, variant

    def _build(self):
        points, start = self.peer.points(self.case.bundle.model), time.process_time()
        self.peer.build(points, self.path)
        return time.process_time() - start


def ours(case, index, k, target, count=None):
    recommender = case.recommender(index, target)
    facts = {"family": "arcrec", "setting": str(recommender.manifest.index), "k": k}
    facts |= {"target": target, "build_seconds": case.version(index, target)["seconds"]}
    queries = list(case.queries[:count])
    return Contender(facts, lambda: (recommender.search, (k,)), queries, lambda answer: answer[0])


def contenders_for(case, skip):
    items = case.bundle.manifest.items
    peers = [peer for peer in peers_for(items) if not (skip and re.search(skip, peer.name))]
    entrants = [Entrant(case, peer) for peer in peers]
    count = max(8, 4_000_000 // items)
    yield ours(case, "exact", 10, 1, count)
    yield Entrant(case, FLAT).contender(10, 1, count=count)
    for k in (10, 100) if case.name in LONG_LISTS else (10,):
        for target in RECALLS:
            yield ours(case, "auto", k, target)
            for entrant in entrants:
                for effort, variant in entrant.sweep(k, target):
                    yield entrant.contender(k, target, effort, variant)


def finalists(contenders):
    heats = {}
    turns = [[contender.microseconds(count=160) for contender in contenders] for _ in range(3)]
    for contender, times in zip(contenders, zip(*turns, strict=True), strict=True):
        heat = tuple(contender.facts[name] for name in ("k", "target", "family"))
        heats.setdefault(heat, []).append((min(times), contender))
    ranked = (sorted(heat, key=lambda entry: entry[0]) for heat in heats.values())
    return [contender for heat in ranked for _, contender in heat[:FINALISTS]]


def measure(case, contenders, rounds):
    """Takes turns, so that a slow moment of the machine falls on all alike."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    contenders = finalists(contenders)
    turns = [[contender.microseconds() for contender in contenders] for _ in range(rounds)]
    os.sched_setaffinity(0, cores)
    return [
        contender.facts
        | {"case": case.name, "microseconds": statistics.median(times), "rounds": times}
        | {"recall": contender.recall(case)}
        for contender, times in zip(contenders, zip(*turns, strict=True), strict=True)
    ]
