import pytest

from arcrec.facts import ItemFacts, Mark
from arcrec.state.follower import Follower
from tests.redis_server import RedisServer
from tests.state.shorthand import event

HIDDEN = {"tea": ItemFacts(hidden=True, tags=("hot",))}


def test_only_real_changes_swap_a_mapping(store, tmp_path):
    follower = Follower(store, tmp_path)
    assert not follower.poll()
    assert follower.current
    before, erasures = follower.items, follower.erasures
    store.change_items(HIDDEN)
    assert follower.poll()
    assert (before, follower.items) == ({}, HIDDEN)
    assert follower.erasures is erasures
    store.change_items(HIDDEN)
    store.append([event("ann")])
    assert not follower.poll()


def test_an_erasure_applies_to_bundles_from_before_it(store):
    before = store.mark()
    store.erase("bob")
    after = store.mark()
    follower = Follower(store)
    follower.poll()
    for mark in (None, before, Mark("another store", after.number)):
        assert follower.is_erased("bob", mark)
    assert not follower.is_erased("bob", after)
    assert not follower.is_erased("bob/", before)


def test_a_worker_that_starts_while_redis_is_down_knows_the_last_changes(connect, server, tmp_path):
    folder = tmp_path / "snapshots"
    store = connect(server.url)
    before = store.mark()
    store.change_items(HIDDEN)
    store.erase("bob")
    after = store.mark()
    running = Follower(store, folder)
    running.poll()
    assert [file.stat().st_mode & 0o777 for file in folder.iterdir()] == [0o600]

    server.kill()
    for follower in (running, Follower(connect(server.url), folder)):
        assert not follower.poll()
        assert not follower.current
        assert follower.items == HIDDEN
        assert follower.is_erased("bob", before)
        assert not follower.is_erased("bob", after)
    assert Follower(connect(f"{server.url}?prefix=other"), folder).items == {}

    server.restart()
    store.change_items({"tea": ItemFacts(hidden=False)})
    assert running.poll()
    assert running.current
    assert not running.items["tea"].hidden


def test_a_wiped_store_is_followed_too(connect, server, tmp_path):
    store = connect(server.url)
    store.change_items(HIDDEN)
    follower = Follower(store, tmp_path)
    follower.poll()
    server.command("FLUSHALL")
    assert follower.poll()
    assert follower.items == Follower(store, tmp_path).items == {}


def test_a_store_that_comes_back_from_a_backup_is_followed_too(connect, tmp_path):
    with RedisServer(tmp_path, settings={"appendonly": "no"}) as server:
        store = connect(server.url)
        store.change_items(HIDDEN)
        server.command("SAVE")
        store.change_items({"jam": ItemFacts(hidden=True)})
        follower = Follower(store)
        follower.poll()
        server.kill()
        follower.poll()
        server.start()
        store.append([event("ann")])  # Its number is above all that the follower has seen.
        assert follower.poll()
        assert follower.items == HIDDEN


@pytest.mark.parametrize("content", [b"", b"[]", b'{"format": 2}', b'{"format": 1}'])
def test_an_unusable_snapshot_is_ignored(connect, server, tmp_path, content):
    store = connect(server.url)
    store.change_items(HIDDEN)
    Follower(store, tmp_path).poll()
    (path,) = tmp_path.glob("*.json")
    path.write_bytes(content)
    assert Follower(store, tmp_path).items == {}


def test_a_snapshot_that_cannot_be_written_is_written_later(connect, server, tmp_path):
    folder = tmp_path / "snapshots"
    folder.touch()
    store = connect(server.url)
    store.change_items(HIDDEN)
    follower = Follower(store, folder)
    assert follower.poll()
    folder.unlink()
    follower.poll()
    assert Follower(store, folder).items == HIDDEN
