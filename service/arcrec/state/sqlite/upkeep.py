"""Gets deleted rows out of the SQLite files without holding up writers for long."""

import logging
from contextlib import suppress
from sqlite3 import Connection

from arcrec.errors import UnavailableError
from arcrec.state.sqlite.writer import SqliteWriter

MAX_REBUILD_BYTES = 32 << 20
_BATCH_PAGES = 1000
_READER_MILLISECONDS = 500

logger = logging.getLogger(__name__)


def empty_log(writer: SqliteWriter) -> None:
    """Move the write-ahead log into the file, so that deleted rows are in neither."""
    with suppress(UnavailableError):
        if writer.alone(_truncate_log):
            return
    logger.warning("Deleted rows are still in %s-wal: it could not be emptied", writer.file.path)


def shrink(writer: SqliteWriter) -> None:
    """Give free pages back, and rebuild the file if it is small enough for writers to wait.

    Only a rebuild clears the copies that SQLite leaves in a page when it moves rows to another.
    """
    free_pages, used_bytes = writer.file.run(_measure)
    for _ in range(0, free_pages, _BATCH_PAGES):
        writer.alone(_release_pages)
    if used_bytes <= MAX_REBUILD_BYTES:
        with suppress(UnavailableError):  # it needs room for a copy
            writer.alone(lambda connection: connection.executescript("VACUUM"))
    empty_log(writer)


def _measure(connection: Connection) -> tuple[int, int]:
    free_pages, pages, page_size = (
        connection.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("freelist_count", "page_count", "page_size")
    )
    return free_pages, (pages - free_pages) * page_size


def _truncate_log(connection: Connection) -> bool:
    connection.execute(f"PRAGMA busy_timeout = {_READER_MILLISECONDS}")
    try:
        blocked, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    finally:
        connection.execute("PRAGMA busy_timeout = 0")
    return not blocked


def _release_pages(connection: Connection) -> None:
    # The pragma frees one page a step, and only executescript steps it to the end.
    connection.executescript(f"PRAGMA incremental_vacuum({_BATCH_PAGES})")
