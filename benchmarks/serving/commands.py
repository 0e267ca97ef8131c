"""The commands and the Python interface, on each of some models.

    python -m benchmarks.serving.commands MODELS...

`import` and `evaluate` take what `export` wrote. Kernels are cached, as after a first use.
"""

import argparse
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from arcrec import Client, Recommender
from benchmarks.serving.load import KEY, arcrec_command, started
from benchmarks.serving.peers import active_bundle
from benchmarks.serving.traffic import Traffic
from benchmarks.tables import side_by_side

EVENTS = 100_000
# Training has its own benchmark, so `evaluate` fits once and briefly.
BRIEF_FIT = (
    "--algorithm ibpr --epochs 8 --scale 10 --learning-rate 1 --regularization 1"
    " --popularity-weight 0.05"
)


def seconds(call: Callable[..., object], *arguments: object, **fields: object) -> float:
    began = time.perf_counter()
    call(*arguments, **fields)
    return time.perf_counter() - began


def call_microseconds(models: Path, state: str, traffic: Traffic) -> dict[str, str]:
    """Leaves `EVENTS` events in `state`."""
    with (
        started(arcrec_command("serve"), models, state) as server,
        Client(server.url, KEY) as client,
    ):
        client.send_events(e for n in range(1000) for e in traffic.events(f"a{n}", 1))
        local = Recommender.open(models, state=state)
        users, items = traffic.user_ids(500), traffic.item_ids(500)
        calls = {
            "`Recommender.recommend`": (local.recommend, users),
            "`Recommender.similar`": (local.similar, items),
            "`Recommender.explain`": (
                lambda item: local.explain(item, user_id=users[0]),
                items[:21],
            ),
            "`Client.recommend`": (client.recommend, users),
        }
        times = {
            name: f"{median(seconds(call, one) for one in many) * 1e6:,.0f}"
            for name, (call, many) in calls.items()
        }
        for user_id in traffic.user_ids(EVENTS // 1000 - 1):
            client.send_events(traffic.events(user_id, 1000))
    return times


def command_seconds(models: Path, state: str, user_id: str, folder: str) -> dict[str, str]:
    stored = f"--models {models} --state {state}"
    vectors = "--item-vectors items.npz --user-vectors users.npz --metric cosine"
    commands = {
        "`--help`": "--help",
        "`models list`": f"models list --models {models}",
        "`recommend USER`": f"recommend {user_id} {stored}",
        f"`events export`, {EVENTS:,} events": f"events export events.csv {stored}",
        "`export`": f"export . {stored}",
        "`import`": f"import {vectors}",
        "`import --seen --items`": f"import {vectors} --seen seen.parquet --items items.csv",
        "`models reindex`": "models reindex --recall 0.95",
        "`evaluate`, `ibpr` on `ivf`": f"evaluate seen.parquet --index ivf {BRIEF_FIT}",
    }
    times = {}
    for name, command in commands.items():
        run = {"cwd": folder, "check": True, "capture_output": True}
        times[name] = f"{seconds(subprocess.run, arcrec_command(*command.split()), **run):.1f}"
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    calls, commands = {}, {}
    for models in map(Path.absolute, parser.parse_args().models):
        bundle = active_bundle(models)
        traffic, size = Traffic(bundle), f"{bundle.manifest.items:,} items"
        with TemporaryDirectory() as folder:
            state = f"{folder}/state.db"
            calls[size] = call_microseconds(models, state, traffic)
            commands[size] = command_seconds(models, state, *traffic.user_ids(1), folder)
    print(side_by_side("Microseconds", calls), side_by_side("Seconds", commands), sep="\n\n")


if __name__ == "__main__":
    main()
