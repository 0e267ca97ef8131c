"""The SQLite file's format: how it is created and recognised."""

import sqlite3
import uuid
from pathlib import Path

from arcrec.errors import InputError

APPLICATION_ID = int.from_bytes(b"arcr")
FORMAT = 1

# Tables are clustered by user, so reading one user's unlearnt events is one seek.
_TABLES = """
CREATE TABLE store (id TEXT NOT NULL, number INTEGER NOT NULL);
CREATE TABLE events (
    user_key BLOB, number INTEGER, user_id TEXT NOT NULL, item_id TEXT NOT NULL,
    type TEXT, value REAL, timestamp REAL NOT NULL, id TEXT,
    PRIMARY KEY (user_key, number)
) WITHOUT ROWID;
CREATE TABLE sent_ids (
    user_key BLOB, id TEXT, number INTEGER NOT NULL, PRIMARY KEY (user_key, id)
) WITHOUT ROWID;
CREATE TABLE resets (user_key BLOB PRIMARY KEY, number INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE erasures (number INTEGER PRIMARY KEY, user_key BLOB UNIQUE, time REAL NOT NULL);
CREATE TABLE merges (
    visitor_key BLOB, number INTEGER, user_key BLOB NOT NULL, user_id TEXT NOT NULL,
    since REAL NOT NULL, time REAL NOT NULL,
    PRIMARY KEY (visitor_key, number)
) WITHOUT ROWID;
CREATE INDEX merges_by_account ON merges (user_key);
CREATE TABLE items (
    number INTEGER PRIMARY KEY, item_id TEXT UNIQUE,
    hidden INTEGER, title TEXT, tags TEXT, like_ids TEXT
)
"""


def prepare(connection: sqlite3.Connection, path: Path) -> str:
    """Create the tables in an empty file, refuse a foreign one, and return the store's id."""
    if _is_empty(connection, path):
        connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
    connection.execute("PRAGMA journal_mode = WAL")
    if _is_empty(connection, path):
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            if _is_empty(connection, path):  # another worker may have come first
                _create(connection)
    return str(connection.execute("SELECT id FROM store").fetchone()[0])


def _is_empty(connection: sqlite3.Connection, path: Path) -> bool:
    application_id, version, tables = connection.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if application_id == 0 and tables == 0:
        return True
    if application_id != APPLICATION_ID:
        raise InputError(f"{path} is another program's SQLite file", "state")
    if version > FORMAT:
        raise InputError(
            f"{path} has format {version}, and this arcrec reads up to {FORMAT}: upgrade arcrec",
            "state",
        )
    return False


def _create(connection: sqlite3.Connection) -> None:
    for statement in _TABLES.split(";"):  # executescript would commit first
        connection.execute(statement)
    connection.execute("INSERT INTO store VALUES (?, 0)", (uuid.uuid4().hex,))
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {FORMAT}")
