"""Accuracy with default settings, through the served index, beside tuned ALS.

python -m benchmarks.training.accuracy DATA_FOLDER [--sets gowalla ...] [--models als] [--folds 4]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from arcrec.arrays import Rows
from arcrec.cores import available_cores
from arcrec_trainer.data.log import Log
from arcrec_trainer.fitting.meaning import Meaning
from arcrec_trainer.fitting.options import FitOptions
from arcrec_trainer.fitting.pairs import SortedLog
from arcrec_trainer.validation.splits import Split
from benchmarks.training import als
from benchmarks.training.datasets import DATA_SETS, DataSet, Task
from benchmarks.training.served import frame_of, served_lists, train_in

Results = Iterator[tuple[str, Task, dict[str, float]]]
OWN_HALF_LIVES = (14, 30, 60, 120, 240, 0)


def run_arcrec(data_set: DataSet, split: Split, threads: int) -> Results:
    with TemporaryDirectory() as name:
        report = train_in(Path(name), frame_of(split.train), threads=threads)
        seconds = {stage: round(time, 1) for stage, time in report.seconds.items()}
        print(f"  arcrec chose {report.settings}, index {report.index.kind}; seconds {seconds}")
        for task in data_set.tasks:
            users, targets = task.questions(split)
            # The default list, unless the task is to find first-time items where people come back.
            seen = "exclude" if len(data_set.tasks) > 1 and not task.with_seen else None
            lists = served_lists(Path(name), split.train, users, k=task.k, seen=seen)
            yield "arcrec", task, task.score(lists, targets)


def run_als(data_set: DataSet, split: Split, threads: int) -> Results:
    for task in data_set.tasks:
        choices = als.tune(split.train, task, threads)
        print(f"  ALS chose {choices} for {task.name}")
        model = als.fit(als.matrix_of(split.train, choices), choices, threads)
        users, targets = task.questions(split)
        yield "ALS", task, task.score(als.lists(model, split.train, users, task), targets)


def run_own(data_set: DataSet, split: Split, threads: int) -> Results:
    """The customer's own purchases, by their decayed number, for a range of half-lives."""
    for task in (task for task in data_set.tasks if task.with_seen):
        users, targets = task.questions(split)
        for days in OWN_HALF_LIVES:
            lists = _own_purchases(split.train, users, task.k, days)
            yield f"own purchases, half-life {days or 'none'}", task, task.score(lists, targets)


def _own_purchases(log: Log, users: Rows, k: int, half_life: float) -> Rows:
    weighting = Meaning.of(log, FitOptions()).weighting({"repeat_half_life": half_life})
    history = SortedLog.of(log).weigh(weighting).history(with_strengths=True)
    lists = np.full((len(users), k), -1, np.int32)
    for line, user in enumerate(users):
        strengths = history.strengths[slice(*history.seen.offsets[user : user + 2])]
        best = history.seen[user][np.argsort(-strengths, kind="stable")[:k]]
        lists[line, : len(best)] = best
    return lists


MODELS = {"arcrec": run_arcrec, "als": run_als, "own": run_own}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=DATA_SETS, default=list(DATA_SETS))
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--folds", type=int, default=1, help="splits to average, where not fixed")
    parser.add_argument("--threads", type=int, default=available_cores())
    arguments = parser.parse_args()
    for name in arguments.sets:
        data_set, figures = DATA_SETS[name], defaultdict(list)
        for fold in data_set.folds(arguments.folds):
            split = data_set.split(arguments.data, fold)
            for model in arguments.models:
                for label, task, scores in MODELS[model](data_set, split, arguments.threads):
                    for metric, score in scores.items():
                        figures[task.name, metric, label].append(score)
        for (task_name, metric, label), scores in figures.items():
            each = " ".join(f"{score:.4f}" for score in scores)
            line = f"{name:16}{task_name:11}{metric:11}{label:32}{np.mean(scores):.4f}  ({each})"
            print(line, flush=True)


if __name__ == "__main__":
    main()
