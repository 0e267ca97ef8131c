"""Triples a second on one core: `ibpr-paper` beside Cornac's IBPR, `bpr` beside implicit's BPR.

    python -m venv peers && peers/bin/pip install torch cornac==3.0.1 implicit==0.7.3
    python -m benchmarks.papers.training DATA_FOLDER --peers peers/bin/python [--case NAME ...]

Both sides of a case get the same split, sampling, epochs and grid of settings. Times are CPU
seconds of a whole fit, and ours include setting up the sampler.
"""

import argparse
import json
import subprocess
import time
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.sparse import csr_matrix, save_npz

from arcrec.model import Model
from arcrec_trainer.data.reading import read_log
from arcrec_trainer.evaluation.judging import Judge
from arcrec_trainer.evaluation.options import EvaluationOptions
from arcrec_trainer.fitting.meaning import Meaning
from arcrec_trainer.fitting.options import FitOptions
from arcrec_trainer.fitting.pairs import SortedLog
from arcrec_trainer.models.algorithm import Settings
from arcrec_trainer.models.table import ALGORITHMS
from arcrec_trainer.progress import silent
from arcrec_trainer.validation.exact import exact_searcher
from arcrec_trainer.validation.splits import at_random


@dataclass(frozen=True)
class Steps:
    dim: int
    epochs: int
    learning_rate: float
    regularization: float


@dataclass(frozen=True)
class Case:
    file: str
    algorithm: str
    sampler: str
    value_weights: str
    peer: str
    grid: tuple[Steps, ...]


def _implicit(file, dim, epochs):
    """implicit takes every rating as a like, and draws the other item by its popularity."""
    grid = tuple(Steps(dim, epochs, *steps) for steps in product((0.01, 0.03, 0.1), (0.003, 0.02)))
    return Case(file, "bpr", "popular", "none", "implicit", grid)


CASES = {
    # Cornac draws the other item evenly from those that the user rated lower or not at all. These
    # are its defaults and the paper's. Its dense optimiser is quickest on the smallest data.
    "cornac": Case(
        "ml-100k/u.data",
        "ibpr-paper",
        "unrated",
        "linear",
        "cornac",
        (Steps(20, 100, 0.05, 0.001),),
    ),
    "implicit": _implicit("ml-100k/u.data", 20, 100),
    "implicit-64": _implicit("ml-100k/u.data", 64, 100),
    "implicit-1m": _implicit("ml-1m/ratings.dat", 20, 30),
}


def fit_ours(case, pairs, steps):
    fit, settings = ALGORITHMS[case.algorithm].fit, Settings(**asdict(steps), sampler=case.sampler)
    fit(pairs, replace(settings, epochs=1), silent)  # compiles
    started = time.process_time()
    return fit(pairs, settings, silent), time.process_time() - started


def fit_peer(python, case, pairs, steps):
    entries = pairs.weights, pairs.items.rows, pairs.items.offsets
    with TemporaryDirectory() as folder:
        source, target = Path(folder, "matrix.npz"), Path(folder, "vectors.npz")
        save_npz(source, csr_matrix(entries, (pairs.user_count, pairs.item_count)))
        script = Path(__file__).with_name("peers.py")
        command = [python, script, case.peer, source, target, json.dumps(asdict(steps))]
        subprocess.run(command, check=True)
        with np.load(target) as fitted:
            biases = np.zeros(pairs.item_count, np.float32)  # implicit's are a last coordinate
            return Model("dot", fitted["items"], biases, fitted["users"]), float(fitted["seconds"])


def measure(case, fit, split, steps):
    """nRecall@10 on the split's test part, and triples a second."""
    meaning = Meaning.of(split.train, FitOptions())
    weighting = meaning.weighting({"value_weights": case.value_weights})
    pairs = SortedLog.of(split.train).weigh(weighting).pairs
    model, seconds = fit(case, pairs, steps)
    judge = Judge.of(split, meaning, EvaluationOptions(users=pairs.user_count), seed=0)
    model = judge.narrowed(model)
    lists, _ = exact_searcher(model).search_many(model.user_vectors, 10, judge.excluded)
    return judge.accuracy(lists)["nrecall@10"], steps.epochs * len(pairs) / seconds


def tuned(case, fit, split):
    """`measure` at the settings that do best on a part of the training data."""
    validation, steps = at_random(split.train, 0.2, seed=1), case.grid[0]
    if len(case.grid) > 1:
        steps = max(case.grid, key=lambda steps: measure(case, fit, validation, steps)[0])
    return measure(case, fit, split, steps)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", required=True, help="a Python that has Cornac and implicit")
    parser.add_argument("--case", action="append", choices=CASES)
    arguments = parser.parse_args()
    print("| Model | Data | Peer | Triples a second | Peer's | Ratio | nRecall@10 | Peer's |")
    print("| --- | --- | --- | --: | --: | --: | --: | --: |")
    for case in (CASES[name] for name in arguments.case or CASES):
        split = at_random(read_log([arguments.data / case.file])[0], 0.4, seed=0)
        peer_recall, peer_speed = tuned(case, partial(fit_peer, arguments.peers), split)
        recall, speed = tuned(case, fit_ours, split)
        print(
            f"| `{case.algorithm}` | {Path(case.file).parent}, {case.grid[0].dim} dimensions "
            f"| {case.peer} | {speed:,.0f} | {peer_speed:,.0f} | {speed / peer_speed:.1f}x "
            f"| {recall:.3f} | {peer_recall:.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
