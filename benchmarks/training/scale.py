"""Time by stage and peak memory of `arcrec train` on generated logs the size of the papers' data.

python -m benchmarks.training.scale WORK_FOLDER [--sizes movielens yahoo netflix]

Logs are generated into the folder once, and models are published there.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.training.generated import write_log

SIZES = {  # rows, users, items
    "half": (10_000_000, 69_000, 27_000),
    "movielens": (20_000_000, 138_000, 27_000),
    "yahoo": (20_000_000, 200_000, 625_000),
    "netflix": (100_000_000, 480_000, 18_000),
}


def run_train(log: Path, folder: Path, *options: str) -> tuple[dict, float, int]:
    """The command's report, its seconds from start to exit, and its peak resident bytes."""
    places = ["--models", str(folder / "models"), "--state", str(folder / "state.db")]
    command = [sys.executable, "-m", "arcrec_trainer.cli", "train", str(log), "--json"]
    started = time.perf_counter()
    with subprocess.Popen(
        [*command, *places, *options], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(process.args)}")
    unit = 1 if sys.platform == "darwin" else 1024
    return json.loads(output), time.perf_counter() - started, usage.ru_maxrss * unit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.sizes:
        log, rows = arguments.folder / f"{name}.parquet", SIZES[name][0]
        if not log.exists():
            with ProcessPoolExecutor(1) as pool:  # A child's peak starts from its parent's.
                pool.submit(write_log, log, *SIZES[name]).result()
        report, seconds, peak = run_train(log, arguments.folder / name)
        vectors = 4 * report["dim"] * (report["users"] + report["items"])
        stages = ", ".join(f"{stage} {time:.1f}" for stage, time in report["seconds"].items())
        print(f"{name}: {rows:,} rows, {report['users']:,} users, {report['items']:,} items")
        print(f"  {seconds:.0f} s ({stages})")
        print(f"  peak {peak / 1e6:.0f} MB: vectors + {(peak - vectors) / rows:.1f} bytes a row")
        print(f"  {report['settings']}\n  {report['quality']}", flush=True)


if __name__ == "__main__":
    main()
