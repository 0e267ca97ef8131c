"""What one worker holds while it runs."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import TypeVar

from arcrec.api.monitoring.readings import Exchange, Reading, reading
from arcrec.api.monitoring.recall import RecallSampler
from arcrec.api.monitoring.tally import Tally
from arcrec.api.settings import ServerSettings
from arcrec.api.swapping import LiveModel
from arcrec.defaults import snapshot_folder
from arcrec.errors import UnavailableError
from arcrec.facts import NO_FACTS, UserFacts
from arcrec.recommender.items import LiveItems
from arcrec.registry import Registry
from arcrec.state.follower import Follower
from arcrec.state.opening import open_store

logger = logging.getLogger("arcrec")

Result = TypeVar("Result")
Known = tuple[UserFacts, bool]
"""What live state says of a user, and whether that is only as last known."""

_POLL_SECONDS = 0.1
_MONITOR_SECONDS = 0.5
_WAITING_THREADS = 32


class Service:
    def __init__(self, settings: ServerSettings) -> None:
        self.settings = settings
        self.registry = Registry(settings.models)
        self.store = open_store(settings.state)
        self.follower = Follower(self.store, snapshot_folder())
        self.model = LiveModel(self.registry, self.follower)
        self.is_draining: Callable[[], bool] = lambda: False
        self.tally = Tally()
        self.recall = RecallSampler()
        self._exchange = Exchange(settings.shared_folder)
        self._waiting = ThreadPoolExecutor(_WAITING_THREADS, "arcrec-io")
        self._stopping = threading.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Loads what there is before the first request, then follows the registry and the store."""
        steps = {
            self.model.follow_state: _POLL_SECONDS,
            self.model.follow_registry: self.registry.storage.poll_seconds,
            self._monitor: _MONITOR_SECONDS,
        }
        for step in (self._report_store, *steps):
            await self.wait_for(step)
        threads = [
            threading.Thread(target=self._repeat, args=s, daemon=True) for s in steps.items()
        ]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            for thread in threads:
                await self.wait_for(thread.join)
            self._waiting.shutdown()
            await self.store.aclose()

    async def wait_for(self, work: Callable[[], Result]) -> Result:
        """Runs what waits on a disk or the network, off the event loop."""
        return await asyncio.get_running_loop().run_in_executor(self._waiting, work)

    async def user_facts(self, items: LiveItems, user_id: str | None) -> Known:
        if user_id is None:
            return NO_FACTS, not self.follower.current
        mark = items.loaded.mark
        try:
            return await self.store.read_user_soon(user_id, mark), False
        except UnavailableError:
            return self.follower.last_known(user_id, mark), True

    async def many_users_facts(
        self, items: LiveItems, user_ids: list[str | None]
    ) -> tuple[list[UserFacts], bool]:
        """As `user_facts`, in one read."""
        mark, named = items.loaded.mark, list({*filter(None, user_ids)})
        read, degraded = None, not self.follower.current
        if not degraded:
            with suppress(UnavailableError):
                read = await self.wait_for(lambda: self.store.read_users(named, mark))
        if read is None:
            read = [self.follower.last_known(user, mark) for user in named]
            degraded = True
        facts = dict(zip(named, read, strict=True))
        return [facts[user_id] if user_id else NO_FACTS for user_id in user_ids], degraded

    def all_readings(self) -> list[Reading]:
        return self._exchange.collect(self._reading())

    def _reading(self) -> Reading:
        return reading(self.tally, self.recall, self.model, self.follower.current)

    def _monitor(self) -> None:
        self.recall.measure()
        self._exchange.leave(self._reading())

    def _repeat(self, step: Callable[[], None], seconds: float) -> None:
        while not self._stopping.wait(seconds):
            try:
                step()
            except Exception:
                logger.exception("%s failed", step.__name__)

    def _report_store(self) -> None:
        for problem in self.store.problems():
            logger.warning("%s", problem)
