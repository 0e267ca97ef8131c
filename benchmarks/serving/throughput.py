"""Requests a second from one worker on one core, beside FastAPI in front of FAISS.

    python -m benchmarks.serving.throughput MODELS [--plot FILE]

arcrec checks the key, validates, reads live state, leaves out seen items and counts metrics. A
twentieth of the users have an event in live state. Rounds are interleaved, and medians reported.
"""

import argparse
import os
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from matplotlib.figure import Figure

from arcrec import Client
from benchmarks.serving.load import CLIENT_CORE, KEY, arcrec_command, load, peer_command, started
from benchmarks.serving.peers import INDEX_FILE, active_bundle, build_peer_index
from benchmarks.serving.traffic import Traffic
from benchmarks.tables import table
from tests.redis_server import RedisServer

# Ours, the peer, and the ratio that we aim for.
TARGETS = [
    ("arcrec", "usual", 4.0),
    ("arcrec", "tuned", 2.0),
    ("arcrec on Redis", "tuned_with_redis", 2.0),
    ("arcrec POST", "tuned POST", 2.0),
    ("arcrec", "empty", None),
]

LABELS = {
    "arcrec": "GET: arcrec",
    "tuned": "GET: tuned FastAPI",
    "usual": "GET: usual FastAPI",
    "arcrec on Redis": "GET with Redis: arcrec",
    "tuned_with_redis": "GET with Redis: tuned FastAPI",
    "arcrec POST": "POST: arcrec",
    "tuned POST": "POST: tuned FastAPI",
}


def plot(rates: dict[str, float], tails: dict[str, float], path: Path) -> None:
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    colours = ["C0" if name.startswith("arcrec") else "0.65" for name in LABELS]
    measures = [("Requests a second", rates, "{:,.0f}"), ("p99, ms", tails, "{:.1f}")]
    panels = figure.subplots(1, 2, sharey=True)
    for panel, (title, values, form) in zip(panels, measures, strict=True):
        bars = panel.barh(list(LABELS.values()), [values[name] for name in LABELS], color=colours)
        panel.bar_label(bars, fmt=form, padding=3)
        panel.set_title(title)
        panel.margins(x=0.2)
    panels[0].invert_yaxis()
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    # In a short run, the wait for the first connections to be accepted decides the p99.
    parser.add_argument("--seconds", type=int, default=8)
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    models, bundle = arguments.models.absolute(), active_bundle(arguments.models)
    if not (models / INDEX_FILE).exists():
        build_peer_index(models, bundle.manifest.index.target_recall)
    traffic = Traffic(bundle)
    gets, posts = traffic.gets(), traffic.posts()
    recent = traffic.user_ids(min(bundle.manifest.users // 20, 10_000))
    events = [event for user_id in recent for event in traffic.events(user_id, 1)]

    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        redis = stack.enter_context(RedisServer(folder / "redis"))
        os.sched_setaffinity(redis.command("INFO")["process_id"], {int(CLIENT_CORE)})
        runs = {}
        for name, state in (("arcrec", str(folder / "state.db")), ("arcrec on Redis", redis.url)):
            url = stack.enter_context(started(arcrec_command("serve"), models, state)).url
            with Client(url, KEY) as client:
                client.send_events(events)
            runs[name] = url, gets
        for name in ("usual", "tuned", "tuned_with_redis", "empty"):
            runs[name] = (
                stack.enter_context(started(peer_command(name), models, redis.url)).url,
                gets,
            )
        runs |= {f"{name} POST": (runs[name][0], posts) for name in ("arcrec", "tuned")}
        rounds = [
            {name: load(*run, arguments.seconds) for name, run in runs.items()}
            for _ in range(arguments.rounds)
        ]

    rates = {name: median(results[name].per_second for results in rounds) for name in runs}
    tails = {name: median(results[name].p99_ms for results in rounds) for name in runs}
    rows = [[name, f"{rates[name]:,.0f}", f"{tails[name]:.1f}"] for name in runs]
    print(table(["Service", "Requests a second", "p99, ms"], rows))
    if arguments.plot:
        plot(rates, tails, arguments.plot)
    for ours, peer, target in TARGETS:
        ratio = median(results[ours].per_second / results[peer].per_second for results in rounds)
        verdict = (
            ""
            if target is None
            else f" (target {target}: {'met' if ratio >= target else 'MISSED'})"
        )
        print(f"{ours} / {peer}: {ratio:.2f}{verdict}")


if __name__ == "__main__":
    main()
