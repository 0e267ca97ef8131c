"""Blocking calls to Redis, each within one overall deadline."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import redis
from redis.backoff import NoBackoff
from redis.exceptions import NoScriptError, ReadOnlyError
from redis.retry import Retry

from arcrec.state.redis.address import RedisAddress
from arcrec.state.redis.scripts import Call
from arcrec.state.store import DEADLINE_SECONDS

Result = TypeVar("Result")

MAX_CONNECTIONS = 16


class RedisLink:
    """Calls run on a pool of threads, which bounds the connections and the caller's wait.

    A socket time-out alone covers neither the name look-up nor the sum of a call's steps.
    """

    def __init__(self, address: RedisAddress) -> None:
        self.address = address
        self.demotions = 0  # how often the server has turned out to be a replica
        self._pool = redis.ConnectionPool(
            connection_class=redis.SSLConnection if address.tls else redis.Connection,
            socket_timeout=DEADLINE_SECONDS,
            socket_connect_timeout=DEADLINE_SECONDS,
            retry=Retry(NoBackoff(), 0),  # a write whose reply was lost must not be sent again
            **address.options,
        )
        self._client = redis.Redis(connection_pool=self._pool)
        self._threads = ThreadPoolExecutor(MAX_CONNECTIONS, "arcrec-redis")

    def evaluate(self, call: Call) -> Any:
        return self.run(lambda client: _evaluate(client, call))

    def run(self, work: Callable[[redis.Redis], Result]) -> Result:
        try:
            outcome = self._threads.submit(work, self._client)
        except RuntimeError:
            raise self.address.unavailable("the store is closed") from None
        try:
            return outcome.result(DEADLINE_SECONDS)
        except TimeoutError:
            outcome.cancel()
            raise self.address.unavailable("no answer in time") from None
        except (redis.RedisError, OSError) as error:
            if isinstance(error, ReadOnlyError):
                self._leave_replica()
            raise self.address.unavailable(error) from None

    def close(self) -> None:
        self._threads.shutdown(wait=False)
        self._pool.disconnect(inuse_connections=False)

    def _leave_replica(self) -> None:
        """After a failover the name leads to the new primary, but only for new connections."""
        self.demotions += 1
        self._pool.disconnect(inuse_connections=False)


def _evaluate(client: Any, call: Call) -> Any:
    try:
        return client.execute_command("EVALSHA", call.script.digest, *call.arguments)
    except NoScriptError:
        return client.execute_command("EVAL", call.script.source, *call.arguments)
