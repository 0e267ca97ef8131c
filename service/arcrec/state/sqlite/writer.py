"""One process's writes to a SQLite file: on one thread, in turns, sharing commits."""

import fcntl
import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from sqlite3 import Connection
from typing import Any

from arcrec.state.sqlite.file import Result, SqliteFile, Work
from arcrec.state.store import DEADLINE_SECONDS

Write = tuple[Work[Any], Future[Any]]


class SqliteWriter:
    """Processes queue on a file lock, which SQLite's own locking does not make needless.

    SQLite's waiters poll, so a busy writer starves them. It also checkpoints after releasing its
    lock, so with several busy writers the log never starts over and grows without bound.
    """

    def __init__(self, file: SqliteFile) -> None:
        self.file = file
        self._waiting: deque[Write] = deque()
        self._thread = ThreadPoolExecutor(1, "arcrec-sqlite")

    def write(self, work: Work[Result]) -> Result:
        """Run `work` in a transaction, and return once that is on disk."""
        outcome: Future[Result] = Future()
        self._waiting.append((work, outcome))
        self._submit(self._commit_waiting)
        return self._wait(outcome)

    def alone(self, work: Work[Result]) -> Result:
        """Run `work` outside any transaction, while no process writes."""
        return self._wait(self._submit(lambda: self._take_turn(work)))

    def close(self) -> None:
        self._thread.shutdown(wait=False)

    def _submit(self, job: Callable[[], Result]) -> Future[Result]:
        try:
            return self._thread.submit(job)
        except RuntimeError:
            raise self.file.unavailable("the store is closed") from None

    def _wait(self, outcome: Future[Result]) -> Result:
        try:
            return outcome.result(DEADLINE_SECONDS)
        except TimeoutError:
            outcome.cancel()
            raise self.file.unavailable("the write was not confirmed in time") from None

    def _take_turn(self, work: Work[Result]) -> Result:
        try:
            lock = os.open(f"{self.file.path}-lock", os.O_CREAT | os.O_RDWR, 0o600)
        except OSError as error:
            raise self.file.unavailable(error) from error
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return self.file.run(work)
        finally:
            os.close(lock)

    def _commit_waiting(self) -> None:
        if not self._waiting:
            return
        batch: list[Write] = []

        def commit(connection: Connection) -> list[Any]:
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                batch.extend(self._take_waiting())
                return [work(connection) for work, _ in batch]

        try:
            results = self._take_turn(commit)
        except Exception as error:
            for _, outcome in batch or self._take_waiting():
                outcome.set_exception(error)
        else:
            for (_, outcome), result in zip(batch, results, strict=True):
                outcome.set_result(result)

    def _take_waiting(self) -> list[Write]:
        """The writes whose callers have not given up."""
        writes = [self._waiting.popleft() for _ in range(len(self._waiting))]
        return [write for write in writes if write[1].set_running_or_notify_cancel()]
