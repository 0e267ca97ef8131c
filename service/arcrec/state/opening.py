"""Chooses a store by its location."""

import re
from pathlib import Path

from arcrec.errors import InputError
from arcrec.state.sqlite.store import SqliteStore
from arcrec.state.store import Store

_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*)://")


def open_store(location: str) -> Store:
    """Open a SQLite path, creating the file, or a `redis://` or `rediss://` URL.

    A Redis that is down or a full disk shows only later, as `UnavailableError` from an operation.
    """
    scheme = _SCHEME.search(location)
    if scheme is None:
        return SqliteStore(Path(location))
    if not location.startswith(("redis://", "rediss://")):
        raise InputError(
            f"expected a SQLite path, redis:// or rediss://, not {scheme.group()}", "state"
        )
    from arcrec.state.redis.store import RedisStore  # importing redis is slow

    return RedisStore(location)


def open_existing(location: str) -> Store | None:
    """Like `open_store`, but None for a SQLite file that is not there."""
    if _SCHEME.search(location) is None and not Path(location).exists():
        return None
    return open_store(location)
