"""Every route under load, and the recall of lists with context or a filter.

    python -m benchmarks.serving.routes MODELS...

It serves each active model with made-up titles and random tags. A list with 20 context items or a
tag should keep 60% of the plain GET's rate, and recall within 0.01 of the index's target.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

import numpy as np

from arcrec import Client, Recommender
from arcrec.bundle.contents import Bundle
from arcrec.bundle.listing import Listing
from arcrec.registry import Registry
from arcrec_trainer.progress import silent
from arcrec_trainer.publish import publish, reindex
from benchmarks.serving.load import KEY, Call, arcrec_command, load, started
from benchmarks.serving.peers import active_bundle
from benchmarks.serving.traffic import Traffic
from benchmarks.tables import side_by_side

TAG_SHARES = (0.9, 0.5, 0.1, 0.01, 0.001)
RECALL_USERS = 500

Fields = Callable[[], dict[str, object]]


def tagged(bundle: Bundle) -> Bundle:
    item_ids = bundle.listing.ids.strings.tolist()
    draws = np.random.default_rng(0).random(len(item_ids)).tolist()
    pairs = zip(item_ids, draws, strict=True)
    tags = {
        item_id: [str(share) for share in TAG_SHARES if draw < share] for item_id, draw in pairs
    }
    titles = {item_id: f"Generated item number {item_id}" for item_id in item_ids}
    return replace(bundle, listing=Listing.of(item_ids, titles, tags, hidden=()))


def list_fields(traffic: Traffic) -> dict[str, Fields]:
    return {
        "GET, plain": dict,
        "GET, 20 liked items": lambda: {"liked": traffic.item_ids(20)},
        **{f"GET, tag on {s:.1%}": lambda s=s: {"tag": str(s)} for s in TAG_SHARES},
    }


def other_calls(traffic: Traffic, client: Client) -> dict[str, list[Call]]:
    active, item_ids = traffic.user_ids(500), traffic.item_ids(2000)
    client.send_events(event for user_id in active for event in traffic.events(user_id, 20))
    return {
        "GET, 20 stored events": [traffic.get(user_id) for user_id in active],
        "GET, unknown user": [traffic.get(f"stranger-{number}") for number in range(2000)],
        "GET, details": traffic.gets(lambda: {"details": "true"}, 2000),
        "GET, k=100": traffic.gets(lambda: {"k": 100}, 2000),
        "POST, 200 candidates": [
            Call("/v1/recommendations", {"user_id": user_id, "candidates": traffic.item_ids(200)})
            for user_id in traffic.user_ids(500)
        ],
        "Batch of 100": traffic.batches(100, count=100),
        "Similar items": [Call(f"/v1/items/{item_id}/similar") for item_id in item_ids],
        "Read an item": [Call(f"/v1/items/{item_id}") for item_id in item_ids],
        "Find by title": [Call(f"/v1/items?q=number+{item_id}") for item_id in item_ids],
        "List the tags": [Call("/v1/tags")],
        "Explanation": [
            Call("/v1/explanations", {"user_id": user_id, "item_id": item_id})
            for user_id, item_id in zip(active, item_ids, strict=False)
        ],
        "Read a user": [Call(f"/v1/users/{user_id}") for user_id in active],
        "1 event": [
            Call("/v1/events", {"events": traffic.events(f"a{n}", 1)}) for n in range(2000)
        ],
        "100 events": [
            Call("/v1/events", {"events": traffic.events(f"b{n}", 100)}) for n in range(50)
        ],
        "Change an item": [
            Call(f"/v1/items/{item_id}", {"hidden": True}, "PATCH") for item_id in item_ids
        ],
        "Erase a user": [Call(f"/v1/users/a{number}", method="DELETE") for number in range(2000)],
    }


def recall(client: Client, exact: Recommender, traffic: Traffic, fields: Fields) -> float:
    shares = []
    for user_id in traffic.user_ids(RECALL_USERS):
        given = {"tags" if name == "tag" else name: value for name, value in fields().items()}
        given |= {"tags": [given["tags"]]} if "tags" in given else {}
        found, best = (source.recommend(user_id, **given).items for source in (client, exact))
        shares.append(mean(item in found for item in best))
    return mean(shares)


def measure(bundle: Bundle, rounds: int) -> dict[str, str]:
    traffic = Traffic(bundle)
    with TemporaryDirectory() as folder:
        models, state = Path(folder, "models"), f"{folder}/state.db"
        registry = Registry(models)
        publish(bundle, registry, activate=True)
        version = reindex(registry, registry.active(), {"index": "exact"}, False, silent).version
        exact = Recommender.open(models, state=state, version=version)
        with (
            started(arcrec_command("serve"), models, state) as server,
            Client(server.url, KEY) as client,
        ):
            lists = list_fields(traffic)
            calls = {name: traffic.gets(fields, 5000) for name, fields in lists.items()}
            turns = [
                {name: load(server.url, calls[name], 1).per_second for name in lists}
                for _ in range(rounds)
            ]
            cells = {}
            for name, fields in lists.items():
                rate = median(rates[name] for rates in turns)
                share = median(rates[name] / rates["GET, plain"] for rates in turns)
                cells[name] = (
                    f"{rate:,.0f} ({share:.0%}, {recall(client, exact, traffic, fields):.3f})"
                )
            for name, others in other_calls(traffic, client).items():
                cells[name] = f"{load(server.url, others, 3).per_second:,.0f}"
                client.explain(*traffic.item_ids(1))  # It waits behind any that are left over.
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    columns = {
        f"{bundle.manifest.items:,} items": measure(tagged(bundle), arguments.rounds)
        for bundle in map(active_bundle, arguments.models)
    }
    print(side_by_side("A second (of plain, recall)", columns))


if __name__ == "__main__":
    main()
