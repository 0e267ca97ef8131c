"""Stores a generated shop with the installed release, and records what that release answers.

    python -m tests.stored.write_sample tests/stored/samples/VERSION.tar.xz

The file has a folder for each kind of store, with a registry, live state, `calls.json` (HTTP calls
with their answers, in order) and `events.csv` (as `arcrec events export` writes it).
"""

import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from arcrec.index.options import Kind
from tests.redis_server import RedisServer
from tests.servers import ADMIN, ARCREC, serving
from tests.shop import clustered_events, write_csv

START = 1_750_000_000
HOUR = 3600
SMALL = ("--dim", 4, "--epochs", 5, "--repeat-bonus", 0.2)
TYPES = ("view", "purchase", "view", "purchase", "dislike", "view", "purchase")
USERS = ("u0", "u1", "u2", "u3", "u4", "early-visitor", "visitor", "%C3%A9%2F007", "stranger")


def write_files(folder):
    """A log in which people come back to their items, and an item file with one item more."""
    pairs = clustered_events(users=60, items=120, each=12)
    rows = [
        (user_id, item_id, TYPES[(number + visit) % len(TYPES)], START + HOUR * (300 * visit + day))
        for number, (user_id, item_id) in enumerate(pairs)
        for visit, day in enumerate([number % 290] * (1 + number % 3))
    ]
    listing = [(f"i{n}", f"Thé {n}", f"group{n % 3}|all", n == 9) for n in range(121)]
    return (
        write_csv(folder / "log.csv", ["user_id", "item_id", "type", "timestamp"], rows),
        write_csv(folder / "items.csv", ["item_id", "title", "tags", "hidden"], listing),
    )


def events(user_id, *item_ids, type="purchase"):
    fields = {"user_id": user_id, "type": type, "value": 2, "timestamp": START + 1000 * HOUR}
    return [{**fields, "item_id": item_id, "id": f"{type} {item_id}"} for item_id in item_ids]


def live_through_two_trainings(site, state, files, indexes):
    """Leaves events in the archive, events that only the second version has learnt, and news."""

    def run(*arguments):
        subprocess.run([*ARCREC, *map(str, arguments)], cwd=site, check=True)

    log, items = files
    train = ("train", log, "--items", items, "--state", state, "--force", *SMALL)
    with serving(site, state=state) as server:
        client = server.client
        client.send_events([*events("u0", "i1"), *events("early-visitor", "i2", "i5")])
        run(*train, "--scale", 5, "--index", "exact")
        run("events", "prune", "--state", state)
        client.merge_user("u1", "early-visitor")
        client.erase_user("u2")
        client.send_events(events("é/007", "i0", "i3"))
        run(*train, "--scale", 8, "--index", "ivf")
        for index in indexes:
            run("models", "reindex", "--index", index, "--recall", 0.9, "--no-activate")
        client.erase_user("u3")
        client.send_events([*events("visitor", "i4"), *events("u0", "i6", type="dislike")])
        client.merge_user("u4", "visitor")
        client.change_items(
            [
                {"id": "i12", "hidden": True},
                {"id": "i15", "title": "Renamed", "tags": ["sale"]},
                {"id": "new", "title": "New", "tags": ["sale"], "like": ["i0", "i3"]},
            ]
        )
    run("events", "export", "events.csv", "--state", state)


def questions(versions):
    """Each is a method, a path and a body. The writes come last."""
    yield "GET", "/admin/models", None
    for path in ("items?k=200", "items?hidden=true", "items/i120", "items/new", "tags"):
        yield "GET", f"/v1/{path}", None
    yield "GET", "/v1/users/u0", None
    yield "POST", "/admin/models/rollback", None
    for version in versions:
        yield "PUT", "/admin/models/active", {"version": version}
        for user_id in USERS:
            yield "GET", f"/v1/users/{user_id}/recommendations?k=5", None
        for query in ("seen=exclude", "seen=only", "tag=sale&details=true", "liked=i7&k=3"):
            yield "GET", f"/v1/users/u0/recommendations?{query}", None
        yield "GET", "/v1/items/i0/similar?k=5", None
    yield "POST", "/v1/events", {"events": [*events("visitor", "i4"), *events("u4", "i4", "i7")]}
    yield "GET", "/v1/users/u4", None


def answered(site, state):
    with serving(site, state=state) as server:
        versions = [model.version for model in server.client.models().models]
        calls = []
        for method, path, body in questions(versions):
            response = server.http.request(method, path, json=body, headers=ADMIN)
            calls.append([method, path, body, response.raise_for_status().json()])
    return json.dumps(calls)


def write_sample(work, archive):
    files, sample = write_files(work), work / "sample"
    other_indexes = [kind for kind in get_args(Kind) if kind not in ("auto", "exact", "ivf")]
    sqlite, redis = work / "sqlite", work / "redis"

    # Each site is copied before it is asked, since some of the questions write.
    sqlite.mkdir()
    live_through_two_trainings(sqlite, str(sqlite / "state.db"), files, other_indexes)
    shutil.copytree(sqlite, sample / "sqlite")
    (sample / "sqlite/calls.json").write_text(answered(sqlite, str(sqlite / "state.db")))

    with RedisServer(redis, settings={"appendonly": "no"}) as server:
        live_through_two_trainings(redis, server.url, files, indexes=())
        server.command("SAVE")
        shutil.copytree(redis, sample / "redis", ignore=shutil.ignore_patterns("redis.log"))
        (sample / "redis/calls.json").write_text(answered(redis, server.url))

    with tarfile.open(archive, "x:xz") as packed:
        packed.add(sample, ".")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        write_sample(Path(folder), sys.argv[1])
