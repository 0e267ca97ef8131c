"""The Lua scripts in `lua/`, and the encoding of what they take and return."""

import uuid
from collections.abc import Sequence
from functools import cache
from hashlib import sha1
from importlib.resources import files
from typing import Any, NamedTuple

import orjson

from arcrec.facts import NO_FACTS, ItemFacts, Mark, NewEvent, StoredEvent, UserFacts, user_key

Argument = bytes | str | int

NO_MARK = Mark("", 0)
_NEED_A_STORE = frozenset({"mark", "append", "erase", "merge", "change_items", "changes"})


class Script(NamedTuple):
    source: bytes
    digest: str


class Call(NamedTuple):
    script: Script
    arguments: tuple[Argument, ...]  # as EVAL takes them: the count of keys, the keys, the rest


class Scripts:
    """Builds calls on the keys under one prefix."""

    def __init__(self, prefix: str) -> None:
        self._store_key = f"{prefix}:store"
        self._user_prefix = f"{prefix}:user:"

    def call(self, name: str, *arguments: Argument, user_ids: Sequence[str] = ()) -> Call:
        keys = [self._user_prefix + user_key(user_id).hex() for user_id in user_ids]
        if name in _NEED_A_STORE:
            # New each time, so that a wiped Redis never gets its old id back.
            arguments = (uuid.uuid4().hex, *arguments)
        return Call(_load(name), (1 + len(keys), self._store_key, *keys, *arguments))

    def read(self, user_ids: Sequence[str], mark: Mark | None) -> Call:
        return self.call("read", *(mark or NO_MARK), user_ids=user_ids)


def encode_event(event: NewEvent) -> tuple[Argument, ...]:
    value = None if event.value is None else float(event.value)
    fields = orjson.dumps([event.item_id, event.type, value, float(event.timestamp), event.id])
    sent = "" if event.id is None else f"#{event.id}"
    return user_key(event.user_id).hex(), orjson.dumps(event.user_id), sent, fields[1:]


def decode_events(members: list[Any]) -> tuple[StoredEvent, ...]:
    """A user's members, without the null that stands for a reset."""
    return tuple(map(StoredEvent._make, filter(None, members)))


def decode_users(reply: bytes, count: int) -> list[UserFacts]:
    facts = [NO_FACTS] * count
    for position, members in orjson.loads(reply):
        facts[position] = UserFacts(members[0] is None, decode_events(members))
    return facts


def encode_item(item_id: str, facts: ItemFacts) -> tuple[Argument, ...]:
    return item_id, *map(orjson.dumps, (facts.hidden, facts.title, facts.tags, facts.like))


def decode_item(fields: Sequence[bytes | None]) -> ItemFacts:
    hidden, title, tags, like = (orjson.loads(field or b"null") for field in fields)
    return ItemFacts.from_lists(hidden, title, tags, like)


@cache
def _load(name: str) -> Script:
    parts = ["common", "writing", name] if name in _NEED_A_STORE else ["common", name]
    folder = files("arcrec.state.redis") / "lua"
    source = b"".join((folder / f"{part}.lua").read_bytes() for part in parts)
    return Script(source, sha1(source, usedforsecurity=False).hexdigest())
