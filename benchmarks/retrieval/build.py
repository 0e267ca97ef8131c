"""How long the default index takes to build and tune, beside hnswlib's default build.

    python -m benchmarks.retrieval.build DATA_FOLDER [--case NAME] [--work FOLDER]

Both use every core, and both times include writing the files. The indexes replace those in the
work folder, where `benchmarks.retrieval` finds them.
"""

import argparse
import time
from pathlib import Path

from benchmarks.retrieval.cases import PUBLISHERS, WORK, Case
from benchmarks.retrieval.contest import Entrant, folder_name
from benchmarks.retrieval.peers import Hnswlib


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--case", choices=PUBLISHERS, default="generated")
    parser.add_argument("--work", type=Path, default=WORK)
    arguments = parser.parse_args()
    case, peer = (
        Case(arguments.case, arguments.data, arguments.work),
        Hnswlib("hnswlib", {"links": 16}),
    )
    print(f"{case.bundle.manifest.items:,} items")
    builds = {
        "arcrec-auto-0.99": lambda: case.version("auto", 0.99),
        folder_name(peer): lambda: Entrant(case, peer),
    }
    for name, build in builds.items():
        for remembered in case.folder.glob(f"{name}*.json"):
            remembered.unlink()
        start = time.perf_counter()
        build()
        print(f"{name}: {time.perf_counter() - start:.1f} s", flush=True)


if __name__ == "__main__":
    main()
