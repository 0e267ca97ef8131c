"""The experiments of the IBPR paper and the Xbox paper, on MovieLens 1M at 20 dimensions.

    python -m benchmarks.papers.studies DATA_FOLDER [--output DIR] [--images DIR] [--study NAME]

Each study is one `arcrec evaluate`, whose results and report go to a folder of its own. A study
that is already there is not run again. The tables of docs/papers.md go to stdout.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np

from arcrec_trainer import evaluate
from arcrec_trainer.evaluation.reporting import plots, tables
from arcrec_trainer.evaluation.results import Results
from benchmarks.tables import table

ORDINAL = ("ibpr-paper", "bpr", "bpr-plus", "coe")
INDEXES = ("lsh", "kd-tree", "pca-tree", "inverted")
SHARE = 0.1  # of the items scanned, at which indexes are compared

# The IBPR paper's settings. IPMF's is Bayesian PMF's usual noise, as a share of the variance.
PUBLISHED = [
    *(f"{name}:name={name},learning_rate=0.05,regularization=0.001,epochs=20" for name in ORDINAL),
    "ipmf:name=ipmf,regularization=0.4,epochs=15",
    "cfee:name=cfee,learning_rate=0.1,regularization=0.001,epochs=20",
]
ALGORITHM_1 = "ibpr-paper:name=ibpr-paper,gradient=full,learning_rate=0.05,regularization=0.001"
STUDIES = {
    "tuned": {"algorithm": ["ibpr", *ORDINAL, "ipmf", "cfee"], "repeats": 3},
    "published": {"algorithm": [f"{ALGORITHM_1},epochs=100", *PUBLISHED[1:]]},
    "unrated": {"algorithm": ORDINAL, "sampler": "unrated"},
    "dimensions": {
        "algorithm": [model for model in PUBLISHED if not model.startswith("bpr-plus")],
        "index": "exact",
        "dims": (5, 10, 20, 50, 100),
    },
}


def study(name, arguments):
    folder = arguments.output / name
    if not (folder / "results.json").exists():
        started = time.process_time()
        shared = {"dim": 20, "index": INDEXES, "users": 1000}
        repeats = {"repeats": arguments.repeats} if arguments.repeats else {}
        evaluate(arguments.data / arguments.file, output=folder, **shared | STUDIES[name] | repeats)
        print(f"{name}: {time.process_time() - started:.0f} CPU seconds", file=sys.stderr)
    return Results.model_validate_json((folder / "results.json").read_bytes())


def at_share(model, family, measure):
    """Between the two settings around `SHARE`, on a logarithmic scale.

    If every setting scans less, the one that scans most stands in. If every one scans more, none.
    """
    curve = sorted((p.measures["scanned_share"], p.measures[measure]) for p in model.curve(family))
    shares, values = zip(*curve, strict=True)
    return np.interp(np.log(SHARE), np.log(np.maximum(shares, 1e-9)), values, left=np.nan)


def equal_work_table(results, measure, form):
    rows = [
        [
            model.name,
            format(model.exact.measures[measure], form),
            *(
                format(at_share(model, family, measure), form).replace("nan", "-")
                for family in results.families
            ),
        ]
        for model in results.models
        if model.algorithm != "popular"
    ]
    return [["Model", "exact", *results.families], *rows]


def show(title, lines):
    print(f"\n{title}\n\n{table(lines[0], lines[1:])}")


def figures(name, results):
    if name == "dimensions":
        return {name: plots.by_dimension(results)}
    drawn = {name: plots.trade_offs(results, "scanned_share", "nrecall@10", INDEXES)}
    if name == "tuned":
        drawn["speedup"] = plots.trade_offs(results, "speedup", "nrecall@10", INDEXES)
    if name == "unrated":
        families = ("lsh", "pca-tree", "pca-tree, no boosting")
        drawn["precision"] = plots.trade_offs(results, "scanned_share", "precision@10", families)
    return drawn


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--file", default="ml-1m/ratings.dat", help="within the data folder")
    parser.add_argument("--repeats", type=int, help="splits for every study; the paper has 5")
    parser.add_argument("--study", action="append", choices=STUDIES)
    parser.add_argument("--output", type=Path, default=Path("evaluation"))
    parser.add_argument("--images", type=Path, help="where to save the plots as PNG files")
    arguments = parser.parse_args()
    for name in arguments.study or STUDIES:
        results = study(name, arguments)
        if results.families:
            show(f"{name}: by exact scan", tables.exact_table(results))
            for measure, form in (
                ("nrecall@10", ".3f"),
                ("precision@10", ".2f"),
                ("speedup", ".1f"),
            ):
                title = f"{name}: {measure} with {SHARE:.0%} of the items scanned"
                show(title, equal_work_table(results, measure, form))
            show(f"{name}: after hashing", tables.hashing_table(results))
        for figure_name, figure in figures(name, results).items() if arguments.images else ():
            figure.savefig(arguments.images / f"papers-{figure_name}.png", dpi=90)


if __name__ == "__main__":
    main()
