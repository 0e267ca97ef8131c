"""How long training takes beside implicit's ALS, and how much a retraining moves kept vectors.

python -m benchmarks.training.speed DATA_FOLDER [--parts whole race cores small rotation]
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from arcrec.cores import available_cores
from arcrec_trainer.data.log import Log
from arcrec_trainer.data.reading import read_log
from arcrec_trainer.fitting.fit import fit
from arcrec_trainer.fitting.options import FitOptions
from benchmarks.serving.peers import active_bundle
from benchmarks.training import als
from benchmarks.training.datasets import DATA_SETS
from benchmarks.training.scale import run_train
from benchmarks.training.served import frame_of, open_in, rows_in, served_lists, train_in

GOWALLA = DATA_SETS["gowalla"]
TASK = GOWALLA.tasks[0]
CORES = available_cores()
FIXED = {"scale": 10.3, "regularization": 0.8, "popularity_weight": 0.07}


def timed(work: Callable[[], object], repeats: int = 3) -> float:
    """The median."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return median(seconds)


def fit_seconds(log: Log, threads: int, epochs: int) -> float:
    """Of everything between a log in memory and its vectors, with kernels loaded."""
    fit(log.take(np.arange(1000)), FitOptions(**FIXED, epochs=1))
    return timed(lambda: fit(log, FitOptions(**FIXED, epochs=epochs, threads=threads)))


def whole(arguments: argparse.Namespace, folder: Path) -> None:
    """The default run on Gowalla, from file to active bundle."""
    split = GOWALLA.split(arguments.data, 0)
    report, seconds, _ = run_train(arguments.data / GOWALLA.files[0], folder)
    matrix = als.matrix_of(split.train, {})
    peer = timed(lambda: als.fit(matrix, {"factors": 64}, CORES))
    print(f"whole run {seconds:.1f} s = {seconds / peer:.1f} default ALS fits of {peer:.2f} s")
    users, targets = TASK.questions(split)
    print(" ", TASK.score(served_lists(folder, split.train, users, k=TASK.k), targets))
    print(f"  {report['seconds']}\n  {report['settings']}\n  {report['quality']}")


def race(arguments: argparse.Namespace, folder: Path) -> None:
    """The fewest epochs, with fixed settings, that reach tuned ALS's Recall@20 on Gowalla."""
    split = GOWALLA.split(arguments.data, 0)
    users, targets = TASK.questions(split)
    choices = arguments.als or als.tune(split.train, TASK, CORES)
    matrix, models = als.matrix_of(split.train, choices), []
    peer = timed(lambda: models.append(als.fit(matrix, choices, CORES)))
    goal = TASK.score(als.lists(models[0], split.train, users, TASK), targets)["Recall@20"]
    print(f"ALS {choices}: Recall@20 {goal:.4f} in {peer:.2f} s")
    for epochs in (3, 4, 6, 8, 12, 16, 24):
        train_in(folder, arguments.data / GOWALLA.files[0], **FIXED, epochs=epochs)
        lists = served_lists(folder, split.train, users, k=TASK.k)
        if (reached := TASK.score(lists, targets)["Recall@20"]) >= goal:
            break
    seconds = fit_seconds(split.train, CORES, epochs)
    print(f"ibpr, {epochs} epochs: {reached:.4f} in {seconds:.2f} s, {seconds / peer:.2f} of ALS's")


def cores(arguments: argparse.Namespace, folder: Path) -> None:
    log = read_log([arguments.data / GOWALLA.files[0]])[0]
    one, two = (fit_seconds(log, threads, epochs=25) for threads in (1, 2))
    print(f"25 epochs: {one:.2f} s on one core, {two:.2f} s on two, {one / two:.2f} times as fast")


def small(arguments: argparse.Namespace, folder: Path) -> None:
    """The whole command on ML-100K, after one run that fills the kernel cache."""
    runs = [run_train(arguments.data / "ml-100k/u.data", folder) for _ in range(4)][1:]
    seconds = median(seconds for _, seconds, _ in runs)
    command = [sys.executable, "-c", "import numba, scipy.sparse, faiss"]
    start_up = timed(lambda: subprocess.run(command, check=True), repeats=5)
    print(f"ML-100K {seconds:.2f} s = {seconds / start_up:.1f} start-ups of {start_up:.2f} s")
    print(f"  {runs[-1][0]['seconds']}")


def rotation(arguments: argparse.Namespace, folder: Path) -> None:
    """User vectors kept from one night's model on online-retail, put to the next night's."""
    log = DATA_SETS["online-retail"].split(arguments.data, 0).train
    yesterday = log.take(log.times <= log.times.max() - 86_400)

    def lists(place: Path, vectors: np.ndarray) -> list[set[int]]:
        with open_in(place) as recommender:
            rows = rows_in(log.item_ids, recommender.item_ids)
            return [set(rows[recommender.search(vector, k=10)[0]]) for vector in vectors]

    train_in(folder / "rotated", frame_of(yesterday))
    vectors = active_bundle(folder / "rotated/models").model.user_vectors
    before = lists(folder / "rotated", vectors)
    for name in ("rotated", "unrotated"):  # The second has no active model to be turned onto.
        train_in(folder / name, frame_of(log))
        shared = [len(a & b) for a, b in zip(before, lists(folder / name, vectors), strict=True)]
        print(f"{name}: {np.mean(shared) / 10:.0%} of a kept vector's top 10 stays")


PARTS = {part.__name__: part for part in (whole, race, cores, small, rotation)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--als", type=json.loads, help="ALS's tuned settings, if known, as JSON")
    arguments = parser.parse_args()
    for name in arguments.parts:
        with TemporaryDirectory() as folder:
            PARTS[name](arguments, Path(folder))


if __name__ == "__main__":
    main()
