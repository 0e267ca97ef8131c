"""Redis's persistence: whether it is safe, and getting erased data out of its log."""

import logging
import threading
from contextlib import suppress
from typing import Any

from redis import ResponseError

from arcrec.errors import UnavailableError
from arcrec.state.redis.link import RedisLink

REWRITE_SECONDS = 60.0

_SAFE_SETTINGS = {
    "appendonly": ("yes", "a crash loses every write since the last snapshot"),
    "appendfsync": ("always", "a power cut loses the latest writes"),
    "no-appendfsync-on-rewrite": ("no", "a power cut during a rewrite loses the latest writes"),
    "maxmemory-policy": ("noeviction", "Redis may evict events and erasures"),
}

logger = logging.getLogger(__name__)


def find_problems(link: RedisLink) -> list[str]:
    try:
        settings = link.run(_read_settings)
    except UnavailableError as error:
        return [f"Redis's durability settings were not checked. {error}"]
    problems = []
    for name, (safe, danger) in _SAFE_SETTINGS.items():
        if name not in settings:
            problems.append(f"Redis does not show its setting {name}: make sure that it is {safe}")
        elif settings[name] != safe:
            problems.append(f"Redis has {name} {settings[name]}, so {danger}: set it to {safe}")
    return problems


class LogRewriter:
    """Has Redis rewrite its append-only file after erasures, at most once a minute."""

    def __init__(self, link: RedisLink) -> None:
        self._link = link
        self._due = threading.Event()
        self._closing = threading.Event()
        self._start_lock = threading.Lock()
        self._thread = threading.Thread(target=self._work, name="arcrec-rewrite", daemon=True)

    def request(self) -> None:
        self._due.set()
        with self._start_lock:
            if self._thread.ident is None:
                self._thread.start()

    def close(self) -> None:
        """Make one last attempt if a rewrite is due."""
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join()

    def _work(self) -> None:
        self._rewrite_if_due()
        closing = False
        while not closing:
            closing = self._closing.wait(REWRITE_SECONDS)
            self._rewrite_if_due()

    def _rewrite_if_due(self) -> None:
        if not self._due.is_set():
            return
        self._due.clear()
        with suppress(UnavailableError):
            if self._link.run(_start_rewrite):
                return
        self._due.set()


def _read_settings(client: Any) -> dict[str, str]:
    settings: dict[str, str] = {}
    with suppress(ResponseError):  # hosted services disable CONFIG, but INFO shows two of them
        info = client.info()
        if "aof_enabled" in info:
            settings["appendonly"] = "yes" if info["aof_enabled"] else "no"
        if "maxmemory_policy" in info:
            settings["maxmemory-policy"] = info["maxmemory_policy"]
    with suppress(ResponseError):
        settings |= client.config_get("*append*")
    return settings


def _start_rewrite(client: Any) -> bool:
    """False if it is worth trying again."""
    try:
        if client.info("persistence").get("aof_enabled"):
            client.bgrewriteaof()
    except ResponseError as error:
        if "in progress" in str(error):  # that one may have started before the erasure
            return False
        logger.warning("Erased events stay in Redis's log until it is rewritten: %s", error)
    return True
