"""`Recommender.search` beside ScaNN, FAISS and hnswlib: one core, one query a call.

    python -m benchmarks.retrieval DATA_FOLDER [--case NAME ...] [--work FOLDER] [--plot FILE]

arcrec runs as `--recall` tuned it, on users that tuning never saw. Each peer gets the cheapest of
its settings that reaches the recall on these very queries. Models, indexes and sweeps stay in the
work folder, so a second run only repeats the timing.
"""

import argparse
import json
from pathlib import Path

from benchmarks.retrieval.cases import PUBLISHERS, WORK, Case
from benchmarks.retrieval.contest import contenders_for, measure
from benchmarks.retrieval.report import plot, tables


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--case", action="append", choices=PUBLISHERS)
    parser.add_argument("--work", type=Path, default=WORK)
    parser.add_argument("--rounds", type=int, default=9, help="0 only prepares")
    parser.add_argument("--skip", help="a pattern: builds of peers to leave out")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    for name in arguments.case or PUBLISHERS:
        case = Case(name, arguments.data, arguments.work)
        contenders = list(contenders_for(case, arguments.skip))
        if arguments.rounds:
            results = measure(case, contenders, arguments.rounds)
            (case.folder / "results.json").write_text(json.dumps(results, indent=1))
    paths = [arguments.work / name / "results.json" for name in PUBLISHERS]
    results = [row for path in paths if path.exists() for row in json.loads(path.read_text())]
    print(tables(results))
    if arguments.plot:
        plot(results, arguments.plot)


if __name__ == "__main__":
    main()
