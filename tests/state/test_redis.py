import socket
import threading
import traceback
from contextlib import closing

import pytest

from arcrec.errors import UnavailableError
from arcrec.facts import ItemFacts
from arcrec.state.redis import link, upkeep
from tests.redis_server import RedisServer
from tests.servers import wait_until
from tests.state.shorthand import event, items_of, scan


def test_prefixes_and_databases_are_separate_stores(connect, server):
    shop = connect(server.url)
    shop.append([event("ann")])
    assert all(key.startswith(b"arcrec:") for key in server.command("KEYS", "*"))
    for suffix in ("?prefix=arcrec:user", "?prefix=*", "/1"):
        other = connect(server.url + suffix)
        assert other.mark().store_id != shop.mark().store_id
        assert scan(other) == []
        other.change_items({"tea": ItemFacts(hidden=True)})
        other.erase("ann")
        other.drop_events(other.mark().number)
    assert items_of(shop, "ann") == ["item"]
    assert shop.changes(None)[2:] == ({}, {})


def test_a_password_is_used_and_never_shown(connect, tmp_path):
    with RedisServer(tmp_path, password="secret/@#?%") as server:
        store = connect(server.url)
        assert store.append([event("ann")]) == 1
        assert "secret" not in store.remote_name
        wrong = connect(server.url.replace("secret", "secret2"))
        with pytest.raises(UnavailableError, match="password") as caught:
            wrong.mark()
        assert "secret" not in "".join(traceback.format_exception(caught.value))


def test_a_password_that_redis_echoes_is_hidden(connect, tmp_path):
    with RedisServer(tmp_path, settings={"rename-command": ("AUTH", "LOGIN")}) as server:
        store = connect(server.url.replace("//", "//:secret@"))
        with pytest.raises(UnavailableError, match="unknown command") as caught:
            store.mark()
    assert "secret" not in str(caught.value)


def test_tls_checks_the_certificate(connect, tmp_path):
    with RedisServer(tmp_path, password="secret", tls=True) as server:
        assert connect(server.url).append([event("ann")]) == 1
        with pytest.raises(UnavailableError, match="certificate verify failed"):
            connect(server.url.partition("?")[0]).mark()


def test_opening_while_redis_is_down_and_recovering(connect, server):
    server.stop()
    store = connect(server.url)
    with pytest.raises(UnavailableError):
        store.append([event("ann")])
    assert "not checked" in store.problems()[0]
    for _ in range(2):
        server.restart()
        assert store.append([event("ann")]) == 1


def test_a_write_to_a_frozen_redis_is_never_stored_twice(connect, server, monkeypatch):
    store = connect(server.url)
    store.append([event("ann", "first")])
    server.freeze()
    with monkeypatch.context() as patch:
        patch.setattr(link, "DEADLINE_SECONDS", 0.1)
        with pytest.raises(UnavailableError, match="no answer"):
            store.append([event("ann", "unconfirmed", "1")])
    server.thaw()
    store.append([event("ann", "unconfirmed", "1")])
    assert items_of(store, "ann") == ["first", "unconfirmed"]


def test_a_write_whose_reply_is_lost_is_not_sent_again(connect):
    requests = []

    def hang_up(listener):
        while True:
            with closing(listener.accept()[0]) as client:
                request = client.recv(65536)
            if not request:
                return
            requests.append(request)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=hang_up, args=[listener], daemon=True)
        thread.start()
        with pytest.raises(UnavailableError):
            connect(f"redis://127.0.0.1:{listener.getsockname()[1]}").append([event("ann")])
        socket.create_connection(listener.getsockname()).close()
        thread.join()
    assert [b"EVALSHA" in request for request in requests] == [True]


def test_a_demoted_primary_is_left_for_a_new_connection(connect, server, tmp_path):
    store = connect(server.url)
    store.append([event("ann")])
    with RedisServer(tmp_path / "primary") as primary:
        primary.freeze()  # so that it does not replace the data
        server.command("REPLICAOF", "127.0.0.1", primary.port)
        with pytest.raises(UnavailableError, match="read only"):
            store.append([event("ann")])
        wait_until(lambda: server.command("INFO", "clients")["connected_clients"] == 1)
        assert items_of(store, "ann") == ["item"]
        server.command("REPLICAOF", "NO", "ONE")
    assert store.append([event("ann")]) == 1


def test_a_wiped_redis_is_another_store(connect, server):
    store = connect(server.url)
    store.append([event("ann", "old")])
    mark = store.mark()
    server.command("FLUSHALL")
    assert items_of(store, "ann", mark) == []
    store.append([event("ann", "new")])
    assert items_of(store, "ann", mark._replace(number=store.mark().number)) == ["new"]
    assert store.changes(mark).complete


def test_at_the_memory_limit_only_growth_is_refused(connect, server):
    store = connect(server.url)
    store.append([event("ann"), event("bob")])
    server.command("CONFIG", "SET", "maxmemory", 1)
    with pytest.raises(UnavailableError, match="maxmemory"):
        store.append([event("ann"), event("eve")])
    store.erase("bob")
    assert [user_id for user_id, _ in scan(store)] == ["ann"]
    assert store.drop_events(store.mark().number) == 1


def test_a_newer_format_is_refused(connect, server):
    store = connect(server.url)
    store.mark()
    server.command("HSET", "arcrec:store", "format", 2)
    for operation in (store.mark, lambda: items_of(store, "ann"), lambda: store.erase("ann")):
        with pytest.raises(UnavailableError, match=r"format 2.*upgrade"):
            operation()


def test_settings_that_lose_writes_are_named(connect, tmp_path):
    unsafe = {"appendonly": "no", "appendfsync": "everysec", "maxmemory-policy": "allkeys-lru"}
    with RedisServer(tmp_path, settings=unsafe) as server:
        store = connect(server.url)
        for problem, (name, value) in zip(store.problems(), unsafe.items(), strict=True):
            assert f"{name} {value}" in problem

        server.command("ACL", "SETUSER", "default", "-config")
        problems = "\n".join(store.problems())
        assert "appendonly no" in problems
        assert "does not show its setting appendfsync" in problems


def test_erased_events_leave_the_append_only_file(connect, tmp_path, monkeypatch):
    monkeypatch.setattr(upkeep, "REWRITE_SECONDS", 0.05)

    def on_disk(text):
        try:
            return any(text in file.read_bytes() for file in tmp_path.rglob("*.aof*"))
        except FileNotFoundError:  # replaced by a rewrite
            return on_disk(text)

    with RedisServer(tmp_path, settings={"rdbcompression": "no"}) as server:
        store = connect(server.url)
        store.append([event(name, f"{name}'s item") for name in ("<ann>", "<bob>", "<eve>")])
        for name in ("<ann>", "<bob>"):
            assert on_disk(name.encode())
            store.erase(name)
            wait_until(lambda name=name: not on_disk(name.encode()))
        assert on_disk(b"<eve>")
