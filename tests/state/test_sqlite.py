import asyncio
import fcntl
import random
import resource
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from arcrec.errors import InputError, UnavailableError
from arcrec.facts import NO_FACTS
from arcrec.state.sqlite import upkeep, writer
from tests.state.shorthand import event, items_of, scan


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state.db"


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(statement)


def all_bytes(path):
    return b"".join(file.read_bytes() for file in path.parent.iterdir())


@contextmanager
def full_disk():
    """Every write to a file fails."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_only_the_owner_can_read_the_files(connect, path):
    connect(path).append([event("ann")])
    assert [file.stat().st_mode & 0o777 for file in path.parent.iterdir()] == [0o600] * 4


@pytest.mark.parametrize("name", [":memory:", "a?b#c%20 é.db", "file:state.db"])
def test_a_path_is_only_a_path(connect, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    connect(name).append([event("ann")])
    assert items_of(connect(tmp_path / name), "ann") == ["item"]


def test_a_foreign_database_is_refused_untouched(connect, path):
    execute(path, "CREATE TABLE events (name)")
    before = all_bytes(path)
    with pytest.raises(InputError, match="another program's"):
        connect(path)
    assert all_bytes(path) == before


def test_other_files_and_folders_are_refused(connect, path):
    path.write_text("user,item\n" * 100)
    with pytest.raises(InputError, match="not a SQLite file"):
        connect(path)
    with pytest.raises(InputError, match="not a file"):
        connect(path.parent)
    with pytest.raises(InputError, match="cannot create"):
        connect(path / "state.db")


def test_a_newer_format_is_refused(connect, path):
    connect(path).close()
    execute(path, "PRAGMA user_version = 2")
    with pytest.raises(InputError, match=r"format 2.*upgrade"):
        connect(path)


def test_workers_that_start_together_agree_on_the_store(connect, path):
    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(lambda _: connect(path).mark(), range(8)))) == 1


def test_a_stuck_writer_stops_writes_but_not_reads(connect, path, monkeypatch):
    store = connect(path)
    with closing(sqlite3.connect(path)) as stuck, monkeypatch.context() as patch:
        patch.setattr(writer, "DEADLINE_SECONDS", 0.1)
        stuck.execute("BEGIN EXCLUSIVE")
        with ThreadPoolExecutor(4) as threads:
            writes = [threads.submit(store.append, [event("ann", "refused")]) for _ in range(4)]
            assert asyncio.run(connect(path).read_user_soon("ann", None)) is NO_FACTS
        assert all(isinstance(write.exception(), UnavailableError) for write in writes)
    store.append([event("ann", "stored")])
    assert items_of(store, "ann") == ["stored"]


def test_a_write_waits_for_its_turn_only_until_the_deadline(connect, path, monkeypatch):
    store = connect(path)
    with path.with_name("state.db-lock").open("w") as lock, monkeypatch.context() as patch:
        patch.setattr(writer, "DEADLINE_SECONDS", 0.1)
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(UnavailableError, match="not confirmed"):
            store.append([event("ann", "refused")])
    store.append([event("ann", "stored")])
    assert items_of(store, "ann") == ["stored"]


def test_a_long_reader_delays_only_the_emptying_of_the_log(connect, path, caplog):
    store = connect(path)
    store.append([event("ann")])
    with closing(sqlite3.connect(path)) as backup:
        backup.execute("BEGIN")
        backup.execute("SELECT * FROM events")
        store.erase("ann")
    assert items_of(store, "ann") == []
    assert "could not be emptied" in caplog.text


def test_a_full_disk_stops_writes_until_there_is_room(connect, path):
    store = connect(path)
    store.append([event("ann", "before")])
    with full_disk():
        with pytest.raises(UnavailableError):
            store.append([event("ann", "refused", "1")])
        assert items_of(store, "ann") == ["before"]
    store.append([event("ann", "after", "1")])
    assert items_of(store, "ann") == ["before", "after"]


def test_opening_on_a_full_disk_fails_only_the_operations(connect, path):
    with full_disk():
        store = connect(path)
        with pytest.raises(UnavailableError):
            asyncio.run(store.read_user_soon("ann", None))
    assert store.append([event("ann")]) == 1


def test_events_after_a_restore_are_above_every_mark(connect, path, tmp_path):
    connect(path).close()
    shutil.copy(path, tmp_path / "backup.db")
    store = connect(path)
    store.append([event("ann")] * 10)
    mark = store.mark()
    restored = connect(tmp_path / "backup.db")
    assert restored.changes(mark).complete
    restored.append([event("ann", "new")])
    assert items_of(restored, "ann", mark) == ["new"]


def test_erasure_overwrites_the_rows_and_empties_the_log(connect, path):
    store = connect(path)
    store.append([event("<ann>", "<tea>", "<order>"), event("<bob>")])
    store.merge("<ann>", "<account>")
    store.erase("<account>")
    texts = [b"<ann>", b"<tea>", b"<order>", b"<account>", b"<bob>"]
    assert [text for text in texts if text in all_bytes(path)] == [b"<bob>"]


def test_a_file_too_large_to_rebuild_still_shrinks(connect, path, monkeypatch):
    monkeypatch.setattr(upkeep, "MAX_REBUILD_BYTES", 0)
    store = connect(path)
    store.drop_events(0)
    empty = path.stat().st_size
    store.append([event(str(n), id="1") for n in range(2000)])
    store.drop_events(store.mark().number)
    assert path.stat().st_size == empty


def test_dropping_clears_the_last_fragments_of_erased_users(connect, path):
    store = connect(path)
    generator = random.Random(0)
    names = [f"<user {n}>" for n in range(300)]
    for batch in range(30):
        users = generator.choices(names, k=200)
        store.append([event(name, name, f"{name}{batch} {n}") for n, name in enumerate(users)])
    for visitor, account in zip(names[:50], names[50:100], strict=True):
        store.merge(visitor, account)
    for name in names[50:200]:
        store.erase(name)
    store.drop_events(0)
    assert {user_id for user_id, _ in scan(store)} == set(names[200:])
    content = all_bytes(path)
    assert [name for name in names if name.encode() in content] == names[200:]
