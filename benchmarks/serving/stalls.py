"""The p99 of plain GETs on one worker while something heavy runs on it, again and again.

python -m benchmarks.serving.stalls MODELS
"""

import argparse
import os
import shutil
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from arcrec.registry import Registry
from benchmarks.serving.load import KEY, Call, arcrec_command, load, started
from benchmarks.serving.peers import active_bundle
from benchmarks.serving.traffic import Traffic
from benchmarks.tables import table

SECONDS = 3
CONNECTIONS = 4


def repeat(step: Callable[[], object], stopping: threading.Event) -> float:
    """The mean seconds of a step."""
    began, steps = time.perf_counter(), 0
    while not stopping.is_set():
        step()
        steps += 1
    return (time.perf_counter() - began) / steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    source = parser.parse_args().models
    traffic = Traffic(active_bundle(source))
    gets, (user_id,), (item_id,) = traffic.gets(), traffic.user_ids(1), traffic.item_ids(1)
    with TemporaryDirectory(dir=source.parent) as folder:
        models = Path(shutil.copytree(source, Path(folder, "models"), copy_function=os.link))
        version = Registry(models).active()
        heavy = {
            "A batch of 1,000": traffic.batches(1000, count=1)[0],
            "k=1000": traffic.get(user_id, k=1000),
            "An exact scan of all items": Call(
                "/v1/explanations", {"user_id": user_id, "item_id": item_id}
            ),
            "A model load": Call("/admin/models/active", {"version": version}, "PUT"),
        }
        with (
            started(arcrec_command("serve"), models, f"{folder}/state.db") as server,
            httpx.Client(
                base_url=server.url, headers={"authorization": f"Bearer {KEY}"}, timeout=300
            ) as http,
            ThreadPoolExecutor(1) as pool,
        ):
            alone = load(server.url, gets, SECONDS, CONNECTIONS)
            rows = [["Nothing", "", f"{alone.per_second:,.0f}", f"{alone.p99_ms:.1f}"]]
            for name, call in heavy.items():
                stopping = threading.Event()

                def step(call: Call = call) -> None:
                    http.request(call.verb, call.path, json=call.body).raise_for_status()

                background = pool.submit(repeat, step, stopping)
                try:
                    plain = load(server.url, gets, SECONDS, CONNECTIONS)
                finally:
                    stopping.set()
                own = background.result() * 1e3
                rows.append(
                    [name, f"{own:,.0f}", f"{plain.per_second:,.0f}", f"{plain.p99_ms:.1f}"]
                )
    print(table(["Meanwhile", "Its time, ms", "GETs a second", "p99, ms"], rows))


if __name__ == "__main__":
    main()
