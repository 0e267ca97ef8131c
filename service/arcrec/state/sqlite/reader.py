"""Reads users from SQLite, many to a statement: starting one costs far more than a seek."""

import asyncio
import sqlite3
from collections.abc import Sequence
from functools import cache

from arcrec.facts import NO_FACTS, Mark, StoredEvent, UserFacts, learnt_number, user_key
from arcrec.state.sqlite.file import SqliteFile

EVENT = "number, item_id, type, value, timestamp, id"

_USERS_A_STATEMENT = 64

Futures = list["asyncio.Future[UserFacts]"]


class SqliteReader:
    def __init__(self, file: SqliteFile) -> None:
        self._file = file
        self._waiting: dict[Mark | None, tuple[list[str], Futures]] = {}

    def read(self, user_ids: Sequence[str], mark: Mark | None) -> list[UserFacts]:
        return self._file.run(lambda connection: self._read(connection, user_ids, mark))

    def read_soon(self, user_id: str, mark: Mark | None) -> "asyncio.Future[UserFacts]":
        """The reads of one turn of the event loop are made together, at the start of the next."""
        loop = asyncio.get_running_loop()
        waiting = self._waiting.get(mark)
        if waiting is None:
            waiting = self._waiting[mark] = [], []
            loop.call_soon(self._answer, mark)
        future = loop.create_future()
        waiting[0].append(user_id)
        waiting[1].append(future)
        return future

    def _answer(self, mark: Mark | None) -> None:
        """In WAL mode a read takes no lock that a writer holds, so it runs on the loop."""
        user_ids, futures = self._waiting.pop(mark)
        idle = self._file.idle
        try:
            connection = idle.pop()
            try:
                users = self._read(connection, user_ids, mark)
            finally:
                idle.append(connection)
        except (IndexError, sqlite3.DatabaseError):  # No spare connection, or crash recovery.
            slow = asyncio.get_running_loop().run_in_executor(None, self.read, user_ids, mark)
            slow.add_done_callback(lambda done: _settle(futures, done.exception() or done.result()))
        else:
            _settle(futures, users)

    def _read(
        self, connection: sqlite3.Connection, user_ids: Sequence[str], mark: Mark | None
    ) -> list[UserFacts]:
        learnt = learnt_number(mark, self._file.store_id)
        users = [NO_FACTS] * len(user_ids)
        for start in range(0, len(user_ids), _USERS_A_STATEMENT):
            # sqlite3 binds a bytearray directly, and looks for an adapter for bytes.
            keys = [*map(bytearray, map(user_key, user_ids[start : start + _USERS_A_STATEMENT]))]
            found: dict[int, list[StoredEvent]] = {}
            for row in connection.execute(_unlearnt(len(keys)), [learnt, *keys]).fetchall():
                found.setdefault(row[0], []).append(tuple.__new__(StoredEvent, row[1:]))
            for position, events in found.items():
                events.sort()  # A reset is below all the user's events, so it comes first.
                erased = events[0].item_id is None
                users[start + position] = UserFacts(erased, tuple(events[erased:]))
        return users


@cache
def _unlearnt(users: int) -> str:
    """Takes a number and the users' keys. Being one statement, it reads one snapshot."""
    wanted = ", ".join(f"({position}, ?{position + 2})" for position in range(users))
    return " UNION ALL ".join(
        f"SELECT column1, {columns} FROM (VALUES {wanted}) CROSS JOIN {table}"
        " ON user_key = column2 AND number > ?1"
        for table, columns in (("resets", "number" + ", NULL" * 5), ("events", EVENT))
    )


def _settle(futures: Futures, outcome: list[UserFacts] | BaseException) -> None:
    for position, future in enumerate(futures):
        if future.done():  # Its request was cancelled.
            continue
        if isinstance(outcome, list):
            future.set_result(outcome[position])
        else:
            future.set_exception(outcome)
