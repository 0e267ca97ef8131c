"""The SQLite store's writes. Each runs inside a transaction that its caller holds."""

import math
import time
from collections.abc import Mapping, Sequence
from sqlite3 import Connection

import orjson

from arcrec.facts import ItemFacts, NewEvent, user_key

_INSERT_EVENT = "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
_CHANGE_ITEM = """
INSERT INTO items VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (item_id) DO UPDATE SET
    number = excluded.number,
    hidden = coalesce(excluded.hidden, hidden),
    title = coalesce(excluded.title, title),
    tags = coalesce(excluded.tags, tags),
    like_ids = coalesce(excluded.like_ids, like_ids)
"""


def append(connection: Connection, events: Sequence[NewEvent]) -> int:
    keyed = [(user_key(event.user_id), event) for event in events]
    fresh = [(key, event) for key, event in keyed if _is_first(connection, key, event.id)]
    numbers = _take_numbers(connection, len(fresh))
    rows = [(key, number, *event) for number, (key, event) in zip(numbers, fresh, strict=True)]
    _insert_events(connection, rows)
    return len(rows)


def erase(connection: Connection, user_id: str) -> None:
    keys = [user_key(user_id)]
    while keys:
        key = keys.pop()
        visitors = "SELECT DISTINCT visitor_key FROM merges WHERE user_key = ?"
        keys += [visitor for (visitor,) in connection.execute(visitors, (key,))]
        connection.execute("DELETE FROM merges WHERE user_key = ?", (key,))
        connection.execute("DELETE FROM sent_ids WHERE user_key = ?", (key,))
        erasure = (_reset(connection, key), key, time.time())
        connection.execute("REPLACE INTO erasures VALUES (?, ?, ?)", erasure)


def merge(connection: Connection, visitor_id: str, user_id: str) -> int:
    visitor, account = user_key(visitor_id), user_key(user_id)
    events = connection.execute(
        "SELECT item_id, type, value, timestamp, id FROM events WHERE user_key = ? ORDER BY number",
        (visitor,),
    ).fetchall()
    numbered = zip(_take_numbers(connection, len(events)), events, strict=True)
    _insert_events(connection, [(account, number, user_id, *event) for number, event in numbered])
    connection.execute(
        "UPDATE merges SET user_key = ?, user_id = ? WHERE user_key = ?",
        (account, user_id, visitor),
    )
    _record_merge(connection, visitor, user_id, _reset(connection, visitor))
    return len(events)


def change_items(connection: Connection, changes: Mapping[str, ItemFacts]) -> None:
    numbered = zip(_take_numbers(connection, len(changes)), changes.items(), strict=True)
    rows = [
        (number, item_id, facts.hidden, facts.title, _json(facts.tags), _json(facts.like))
        for number, (item_id, facts) in numbered
    ]
    connection.executemany(_CHANGE_ITEM, rows)


def _take_numbers(connection: Connection, count: int) -> range:
    if count == 0:
        return range(0)
    (last,) = connection.execute("SELECT number FROM store").fetchone()
    first = max(last + 1, time.time_ns() // 1000)
    connection.execute("UPDATE store SET number = ?", (first + count - 1,))
    return range(first, first + count)


def _is_first(connection: Connection, key: bytes, event_id: str | None) -> bool:
    """Claim the id for this user. `_insert_events` gives the claim its number."""
    claim = "INSERT OR IGNORE INTO sent_ids VALUES (?, ?, 0)"
    return event_id is None or connection.execute(claim, (key, event_id)).rowcount == 1


def _insert_events(connection: Connection, rows: Sequence[tuple[object, ...]]) -> None:
    connection.executemany(_INSERT_EVENT, rows)
    sent = [(row[0], row[-1], row[1]) for row in rows if row[-1] is not None]
    connection.executemany("REPLACE INTO sent_ids VALUES (?, ?, ?)", sent)


def _reset(connection: Connection, key: bytes) -> int:
    """Delete the user's events, and void what older bundles hold under the id."""
    (number,) = _take_numbers(connection, 1)
    connection.execute("DELETE FROM events WHERE user_key = ?", (key,))
    connection.execute("REPLACE INTO resets VALUES (?, ?)", (key, number))
    return number


def _record_merge(connection: Connection, visitor: bytes, user_id: str, number: int) -> None:
    """Start a period, or extend the last one if this is only another login to the same account."""
    erasure = connection.execute("SELECT time FROM erasures WHERE user_key = ?", (visitor,))
    (since,) = erasure.fetchone() or (-math.inf,)
    last = connection.execute(
        "SELECT number, user_id, since, time FROM merges WHERE visitor_key = ?"
        " ORDER BY number DESC LIMIT 1",
        (visitor,),
    ).fetchone()
    if last is not None:
        last_number, last_user_id, last_since, last_time = last
        if last_user_id == user_id and last_time > since:
            number, since = last_number, last_since
        else:
            since = max(since, last_time)
    period = (visitor, number, user_key(user_id), user_id, since, time.time())
    connection.execute("REPLACE INTO merges VALUES (?, ?, ?, ?, ?, ?)", period)


def _json(texts: tuple[str, ...] | None) -> str | None:
    return None if texts is None else orjson.dumps(texts).decode()
