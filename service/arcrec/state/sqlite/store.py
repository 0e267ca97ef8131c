"""Live state in one SQLite file, shared by the worker processes of one machine."""

import asyncio
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import orjson

from arcrec.facts import (
    Changes,
    Erasure,
    ItemFacts,
    Mark,
    Merge,
    NewEvent,
    StoredEvent,
    UserFacts,
    learnt_number,
    user_key,
)
from arcrec.state import checks
from arcrec.state.sqlite import transactions, upkeep
from arcrec.state.sqlite.file import SqliteFile
from arcrec.state.sqlite.reader import EVENT, SqliteReader
from arcrec.state.sqlite.writer import SqliteWriter

BATCH_ROWS = 5000


class SqliteStore:
    """See `Store` for the contract."""

    remote_name = None

    def __init__(self, path: Path) -> None:
        self._file = SqliteFile(path)
        self._reader = SqliteReader(self._file)
        self._writer = SqliteWriter(self._file)

    def mark(self) -> Mark:
        return Mark(*self._query("SELECT id, number FROM store")[0])

    def append(self, events: Sequence[NewEvent]) -> int:
        checks.check_events(events)
        return self._writer.write(lambda connection: transactions.append(connection, events))

    def read_users(self, user_ids: Sequence[str], mark: Mark | None) -> list[UserFacts]:
        return self._reader.read(user_ids, mark)

    async def read_user_soon(self, user_id: str, mark: Mark | None) -> UserFacts:
        return await self._reader.read_soon(user_id, mark)

    def recent_events(self, user_id: str, limit: int) -> list[StoredEvent]:
        query = f"SELECT {EVENT} FROM events WHERE user_key = ? ORDER BY number DESC LIMIT ?"
        return list(map(StoredEvent._make, self._query(query, user_key(user_id), max(limit, 0))))

    def erase(self, user_id: str) -> None:
        self._writer.write(lambda connection: transactions.erase(connection, user_id))
        upkeep.empty_log(self._writer)

    def merge(self, visitor_id: str, user_id: str) -> int:
        checks.check_merge(visitor_id, user_id)
        return self._writer.write(
            lambda connection: transactions.merge(connection, visitor_id, user_id)
        )

    def merges(self) -> list[Merge]:
        rows = self._query("SELECT visitor_key, user_id, since, time FROM merges")
        return list(map(Merge._make, rows))

    def change_items(self, changes: Mapping[str, ItemFacts]) -> None:
        checks.check_items(changes)
        self._writer.write(lambda connection: transactions.change_items(connection, changes))

    def changes(self, since: Mark | None) -> Changes:
        return self._file.run(lambda connection: _read_changes(connection, since))

    def scan_events(self, up_to: int) -> Iterator[list[tuple[str, StoredEvent]]]:
        # A query a batch: one long read would keep the log from being emptied.
        query = f"""
            SELECT user_key, user_id, {EVENT} FROM events
            WHERE (user_key, number) > (?, ?) AND number <= ? ORDER BY user_key, number LIMIT ?
        """
        position = (b"", 0)
        while rows := self._query(query, *position, up_to, BATCH_ROWS):
            yield [(row[1], StoredEvent._make(row[2:])) for row in rows]
            position = (rows[-1][0], rows[-1][2])

    def drop_events(self, up_to: int) -> int:
        dropped = self._drop_rows("events", "number", up_to)
        self._drop_rows("sent_ids", "id", up_to)
        upkeep.shrink(self._writer)
        return dropped

    def problems(self) -> list[str]:
        return []

    def close(self) -> None:
        self._writer.close()
        self._file.close()

    async def aclose(self) -> None:
        await asyncio.to_thread(self.close)

    def _query(self, query: str, *parameters: object) -> list[Any]:
        return self._file.run(lambda connection: connection.execute(query, parameters).fetchall())

    def _drop_rows(self, table: str, column: str, up_to: int) -> int:
        """Walk the table by its key, (user_key, `column`), one short transaction a batch."""
        key = f"user_key, {column}"
        old = f"FROM {table} WHERE ({key}) > (?, ?) AND number <= ?"
        find = f"SELECT {key} {old} ORDER BY {key} LIMIT ?"
        delete = f"DELETE {old} AND ({key}) <= (?, ?)"
        dropped, position = 0, (b"", 0)
        while rows := self._query(find, *position, up_to, BATCH_ROWS):
            dropped += self._writer.write(partial(_count, delete, (*position, up_to, *rows[-1])))
            position = rows[-1]
        return dropped


def _read_changes(connection: sqlite3.Connection, since: Mark | None) -> Changes:
    if since and connection.execute("SELECT id, number FROM store").fetchall() == [since]:
        return Changes(since, False, {}, {})
    with connection:
        connection.execute("BEGIN")
        mark = Mark(*connection.execute("SELECT id, number FROM store").fetchone())
        complete = since is None or since.store_id != mark.store_id or since.number > mark.number
        known = (0 if complete else learnt_number(since, mark.store_id),)
        items = connection.execute("SELECT * FROM items WHERE number > ?", known).fetchall()
        erasures = connection.execute("SELECT * FROM erasures WHERE number > ?", known).fetchall()
    return Changes(
        mark,
        complete,
        {item_id: _item_facts(*fields) for _, item_id, *fields in items},
        {key: Erasure(number, erased_at) for number, key, erased_at in erasures},
    )


def _item_facts(
    hidden: int | None, title: str | None, tags: str | None, like: str | None
) -> ItemFacts:
    return ItemFacts.from_lists(
        hidden=None if hidden is None else bool(hidden),
        title=title,
        tags=orjson.loads(tags or "null"),
        like=orjson.loads(like or "null"),
    )


def _count(statement: str, parameters: tuple[object, ...], connection: sqlite3.Connection) -> int:
    return connection.execute(statement, parameters).rowcount
