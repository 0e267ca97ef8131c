"""What filters and context cost the default index, in recall and in time.

    python -m benchmarks.retrieval.filters DATA_FOLDER [--case NAME] [--work FOLDER]

Every search leaves out the user's seen items. A scattered filter allows random items; a one-sided
filter allows those closest to one item, as a tag does, and so lies far from most users.
"""

import argparse
import statistics
import time
import timeit
from pathlib import Path

import numpy as np

from arcrec.index.searcher import Searcher
from benchmarks.retrieval.cases import PUBLISHERS, WORK, Case
from benchmarks.tables import table

SHARES = (0.001, 0.01, 0.05, 0.15, 0.2, 0.5, 0.9, 0.999)
TARGET = 0.99


def filters(model):
    random = np.random.default_rng(0)
    anchor = model.item_vectors[random.integers(len(model.item_vectors))]
    traits = {"scattered": random.random(len(model.item_biases))}
    traits["one-sided"] = -model.item_vectors @ anchor
    yield "none", np.ones(len(model.item_biases), bool)
    for name, trait in traits.items():
        for share in SHARES:
            yield f"{share:.1%} {name}", trait <= np.quantile(trait, share)


def filter_table(case):
    bundle = case.published("auto", TARGET)
    searcher = Searcher(bundle.model, bundle.manifest.index, bundle.index)
    requests = [
        (query, 10, bundle.history.seen[row])
        for query, row in zip(case.queries[:400], case.user_rows, strict=False)
    ]
    subsets = {name: searcher.subset(allowed) for name, allowed in filters(bundle.model)}

    def microseconds(subset):
        start = time.thread_time()
        for request in requests:
            searcher.search(*request, subset)
        return (time.thread_time() - start) / len(requests) * 1e6

    turns = [[microseconds(subset) for subset in subsets.values()] for _ in range(5)]
    rows = []
    for (name, subset), times in zip(subsets.items(), zip(*turns, strict=True), strict=True):
        found = [
            np.isin(searcher.search_exact(*ask, subset)[0], searcher.search(*ask, subset)[0])
            for ask in requests
        ]
        preparing = min(timeit.repeat(lambda s=subset: searcher.subset(s.allowed), number=1)) * 1e6
        recall, searching = np.concatenate(found).mean(), statistics.median(times)
        rows.append([name, f"{recall:.3f}", f"{searching:.1f}", f"{preparing:,.0f}"])
    print(table(["Allowed items", "Recall", "Search, µs", "Preparing, µs"], rows), end="\n\n")


def context_table(case):
    """Through `Recommender.recommend`, beside the same model on the exact index."""
    indexed, exact = case.recommender("auto", TARGET), case.recommender("exact", 1)
    item_ids, seen = np.array(indexed.item_ids), case.bundle.history.seen
    random = np.random.default_rng(0)
    long_histories = [row for row in case.user_rows if len(seen[row]) >= 20][:300]
    sorts = {
        "1 item of a user's": [random.choice(seen[row], 1) for row in case.user_rows],
        "20 items of a user's": [random.choice(seen[row], 20, False) for row in long_histories],
        "20 random items": random.integers(len(item_ids), size=(300, 20)),
    }
    recalls = []
    for name, lists in sorts.items():
        found = []
        for rows in lists:
            answers = [one.recommend(liked=item_ids[rows].tolist()) for one in (exact, indexed)]
            found.append(np.isin(*([item.id for item in answer.items] for answer in answers)))
        recalls.append([name, f"{np.mean(found):.3f}"])
    print(table(["A visitor likes", "Recall"], recalls))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--case", choices=PUBLISHERS, default="gowalla")
    parser.add_argument("--work", type=Path, default=WORK)
    arguments = parser.parse_args()
    case = Case(arguments.case, arguments.data, arguments.work)
    filter_table(case)
    context_table(case)


if __name__ == "__main__":
    main()
