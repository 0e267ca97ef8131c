"""Reads users from Redis on the event loop, many to a round trip."""

import asyncio
from contextlib import suppress
from typing import Any

from redis.asyncio import Connection, SSLConnection
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import NoScriptError

from arcrec.facts import Mark, UserFacts
from arcrec.state.redis.link import RedisLink
from arcrec.state.redis.scripts import Call, Scripts, decode_users
from arcrec.state.store import DEADLINE_SECONDS

PATIENCE_SECONDS = 0.1
PROBE_SECONDS = 0.1
_SLICE_SECONDS = 0.01

Read = tuple[str, "asyncio.Future[UserFacts]"]


class RedisReader:
    """One connection and one task. Reads that arrive during a round trip share the next.

    When Redis fails or stays silent, the waiting reads fail, and new ones fail at once, while the
    task keeps asking until there is an answer.
    """

    def __init__(self, link: RedisLink, scripts: Scripts) -> None:
        self.loop = asyncio.get_running_loop()
        self._link = link
        self._scripts = scripts
        connection_class = SSLConnection if link.address.tls else Connection
        self._connection = connection_class(socket_timeout=None, **link.address.options)
        self._demotions = link.demotions
        self._waiting: dict[Mark | None, list[Read]] = {}
        self._sent: list[Read] = []
        self._failure: str | None = None
        self._wanted = asyncio.Event()
        self._watch: asyncio.TimerHandle | None = None
        self._task = self.loop.create_task(self._serve())

    def read(self, user_id: str, mark: Mark | None) -> "asyncio.Future[UserFacts]":
        if self._failure is not None:
            raise self._link.address.unavailable(self._failure)
        future: asyncio.Future[UserFacts] = self.loop.create_future()
        self._waiting.setdefault(mark, []).append((user_id, future))
        self._wanted.set()
        return future

    async def aclose(self) -> None:
        self._fail("the store is closed")
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _serve(self) -> None:
        try:
            while True:
                if self._failure is not None:
                    await asyncio.sleep(PROBE_SECONDS)
                    await self._answer(None, [])
                elif self._waiting:
                    mark = next(iter(self._waiting))
                    await self._answer(mark, self._waiting.pop(mark))
                else:
                    self._wanted.clear()
                    await self._wanted.wait()
        finally:
            await self._connection.disconnect(nowait=True)

    async def _answer(self, mark: Mark | None, reads: list[Read]) -> None:
        self._sent = reads
        self._wait_a_slice(0.0)
        try:
            call = self._scripts.read([user_id for user_id, _ in reads], mark)
            async with asyncio.timeout(DEADLINE_SECONDS):
                users = decode_users(await self._ask(call), len(reads))
        except Exception as error:  # if this task ended, every later read would wait for ever
            self._fail(str(error) or "no answer in time")
            await self._connection.disconnect(nowait=True)
        else:
            self._failure = None
            for (_, future), facts in zip(reads, users, strict=True):
                if not future.done():
                    future.set_result(facts)
        finally:
            if self._watch is not None:
                self._watch.cancel()

    async def _ask(self, call: Call) -> Any:
        if self._demotions != self._link.demotions:
            self._demotions = self._link.demotions
            await self._connection.disconnect(nowait=True)
        if self._connection.is_connected:
            with suppress(RedisConnectionError):  # closed while idle: a new one may work
                return await self._evaluate(call)
        return await self._evaluate(call)

    async def _evaluate(self, call: Call) -> Any:
        await self._connection.send_command("EVALSHA", call.script.digest, *call.arguments)
        try:
            return await self._connection.read_response()
        except NoScriptError:
            await self._connection.send_command("EVAL", call.script.source, *call.arguments)
            return await self._connection.read_response()

    def _wait_a_slice(self, waited: float) -> None:
        started = self.loop.time()
        self._watch = self.loop.call_later(_SLICE_SECONDS, self._end_slice, waited, started)

    def _end_slice(self, waited: float, started: float) -> None:
        """A slice that ends late shows that our own loop was busy, so it counts for little."""
        elapsed = self.loop.time() - started
        waited += elapsed if elapsed < 1.5 * _SLICE_SECONDS else _SLICE_SECONDS / 4
        if waited < PATIENCE_SECONDS:
            self._wait_a_slice(waited)
        else:
            self._fail("no answer in time")

    def _fail(self, cause: str) -> None:
        self._failure = cause
        for reads in (self._sent, *self._waiting.values()):
            for _, future in reads:
                if not future.done():
                    future.set_exception(self._link.address.unavailable(cause))
        self._waiting.clear()
