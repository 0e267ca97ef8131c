"""Connections to one SQLite file that processes share."""

import errno
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from arcrec.errors import InputError, UnavailableError
from arcrec.state.sqlite import schema
from arcrec.state.store import DEADLINE_SECONDS

Result = TypeVar("Result")
Work = Callable[[sqlite3.Connection], Result]

# Connections have no busy time-out, so that a read on the event loop can never wait.
_RETRY_SECONDS = 0.001
_BUSY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL)
_SETTINGS = """
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;
PRAGMA secure_delete = ON;
PRAGMA journal_size_limit = 8388608;
"""


class SqliteFile:
    """Runs work on pooled connections."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.store_id = ""  # known once any work runs
        self.idle: deque[sqlite3.Connection] = deque()
        self._create_lock = threading.Lock()
        with suppress(UnavailableError):
            self.run(lambda connection: None)

    def run(self, work: Work[Result]) -> Result:
        """Run `work`, and again while another connection's lock is in its way."""
        deadline = time.monotonic() + DEADLINE_SECONDS
        while True:
            try:
                return self._run_once(work)
            except sqlite3.DatabaseError as error:
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                if code == sqlite3.SQLITE_NOTADB and not self.store_id:
                    raise InputError(f"{self.path} is not a SQLite file", "state") from error
                if code not in _BUSY or time.monotonic() > deadline:
                    raise self.unavailable(error) from error
            time.sleep(_RETRY_SECONDS)

    def unavailable(self, cause: object) -> UnavailableError:
        return UnavailableError(f"Live state in {self.path} is unavailable: {cause}")

    def close(self) -> None:
        while self.idle:
            self.idle.pop().close()

    def _run_once(self, work: Work[Result]) -> Result:
        try:
            connection = self.idle.pop()
        except IndexError:
            connection = self._connect()
        try:
            return work(connection)
        finally:
            self.idle.append(connection)

    def _connect(self) -> sqlite3.Connection:
        with self._create_lock:
            if not self.store_id:
                self._create_file()
                with closing(self._open()) as connection:
                    self.store_id = schema.prepare(connection, self.path)
        return self._open()

    def _open(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{self.path.as_uri()}?mode=rw",
            uri=True,
            timeout=0,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            connection.executescript(_SETTINGS)
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _create_file(self) -> None:
        """SQLite would make the file readable by all. Its side files copy the mode set here."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                self.path.touch(mode=0o600, exist_ok=False)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise self.unavailable(error.strerror) from error
            raise InputError(f"cannot create {self.path}: {error.strerror}", "state") from error
        if not self.path.is_file():
            raise InputError(f"{self.path} is not a file", "state")
