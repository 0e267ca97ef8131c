"""Live state on one Redis primary, shared by every replica. Each write is one Lua script."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, starmap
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
    user_key,
)
from arcrec.state import checks
from arcrec.state.redis import scripts
from arcrec.state.redis.address import parse_address
from arcrec.state.redis.link import RedisLink
from arcrec.state.redis.reader import RedisReader
from arcrec.state.redis.scripts import NO_MARK, Argument, Scripts
from arcrec.state.redis.upkeep import LogRewriter, find_problems

# Redis serves nobody else while a script runs, so long jobs go in pages of a few milliseconds.
PAGE_SIZE = 500


class RedisStore:
    """See `Store` for the contract."""

    def __init__(self, url: str) -> None:
        address = parse_address(url)
        self.remote_name = address.name
        self._scripts = Scripts(address.prefix)
        self._link = RedisLink(address)
        self._rewriter = LogRewriter(self._link)
        self._reader: RedisReader | None = None

    def mark(self) -> Mark:
        store_id, number = self._run("mark")
        return Mark(store_id.decode(), int(number))

    def append(self, events: Sequence[NewEvent]) -> int:
        checks.check_events(events)
        encoded = map(scripts.encode_event, events)
        return int(self._run("append", *chain.from_iterable(encoded)))

    def read_users(self, user_ids: Sequence[str], mark: Mark | None) -> list[UserFacts]:
        users = []
        for start in range(0, len(user_ids), PAGE_SIZE):
            page = user_ids[start : start + PAGE_SIZE]
            reply = self._link.evaluate(self._scripts.read(page, mark))
            users += scripts.decode_users(reply, len(page))
        return users

    async def read_user_soon(self, user_id: str, mark: Mark | None) -> UserFacts:
        if self._reader is None or self._reader.loop is not asyncio.get_running_loop():
            self._reader = RedisReader(self._link, self._scripts)
        return await self._reader.read(user_id, mark)

    def recent_events(self, user_id: str, limit: int) -> list[StoredEvent]:
        call = self._scripts.call("recent", max(limit, 0), user_ids=[user_id])
        return list(scripts.decode_events(orjson.loads(self._link.evaluate(call))))

    def erase(self, user_id: str) -> None:
        self._run("erase", user_key(user_id).hex())
        self._rewriter.request()

    def merge(self, visitor_id: str, user_id: str) -> int:
        checks.check_merge(visitor_id, user_id)
        keys = user_key(visitor_id).hex(), user_key(user_id).hex()
        return int(self._run("merge", *keys, user_id, orjson.dumps(user_id)))

    def merges(self) -> list[Merge]:
        periods: dict[bytes, bytes] = {}  # HSCAN may repeat a visitor
        cursor = None
        while cursor != b"0":
            cursor, page = self._run("merges", cursor or 0, PAGE_SIZE)
            periods.update(zip(page[::2], page[1::2], strict=True))
        return [
            Merge(bytes.fromhex(visitor.decode()), user_id, float(since), float(time))
            for visitor, encoded in periods.items()
            for _, user_id, since, time in orjson.loads(encoded)
        ]

    def change_items(self, changes: Mapping[str, ItemFacts]) -> None:
        checks.check_items(changes)
        encoded = starmap(scripts.encode_item, changes.items())
        self._run("change_items", *chain.from_iterable(encoded))

    def changes(self, since: Mark | None) -> Changes:
        # What changes meanwhile moves to a later page, so the sum is true at the last page's mark.
        total = page = self._page_of_changes(since or NO_MARK)
        while len(page.items) + len(page.erasures) == PAGE_SIZE:
            page = self._page_of_changes(page.mark)
            if page.complete:
                total = page
            total.items.update(page.items)
            total.erasures.update(page.erasures)
        return total._replace(mark=page.mark)

    def scan_events(self, up_to: int) -> Iterator[list[tuple[str, StoredEvent]]]:
        position: list[Argument] = ["", 0]
        while position:
            users, *position = self._run("scan", *position, up_to, PAGE_SIZE)
            if batch := [
                (user_id, event)
                for user_id, members in orjson.loads(users)
                for event in scripts.decode_events(members)
            ]:
                yield batch

    def drop_events(self, up_to: int) -> int:
        dropped = 0
        position: list[Argument] = [""]
        while position:
            count, *position = self._run("drop", *position, max(up_to, 0), PAGE_SIZE)
            dropped += count
        return dropped

    def problems(self) -> list[str]:
        return find_problems(self._link)

    def close(self) -> None:
        self._rewriter.close()
        self._link.close()

    async def aclose(self) -> None:
        if self._reader is not None and self._reader.loop is asyncio.get_running_loop():
            await self._reader.aclose()
        await asyncio.to_thread(self.close)

    def _run(self, script: str, *arguments: Argument) -> Any:
        return self._link.evaluate(self._scripts.call(script, *arguments))

    def _page_of_changes(self, since: Mark) -> Changes:
        store_id, number, complete, items, erasures = self._run("changes", *since, PAGE_SIZE)
        return Changes(
            Mark(store_id.decode(), int(number)),
            bool(complete),
            {item_id.decode(): scripts.decode_item(fields) for item_id, *fields in items},
            {
                bytes.fromhex(key.decode()): Erasure(int(erasure_number), float(time))
                for key, erasure_number, time in erasures
            },
        )
