"""The two clients, which differ only in how they send."""

from typing import Any, Self

import httpx

from arcrec import errors
from arcrec.client.calls import Answer, Call
from arcrec.client.routes import Routes


class Client(Routes):
    """`key` is the API key, or the admin key, which opens every route. `options` go to httpx."""

    def __init__(self, url: str, key: str | None = None, **options: Any) -> None:
        self._http = httpx.Client(**_http_options(url, key, options))

    def _send(self, call: Call[Answer]) -> Answer:
        try:
            return call.result(self._http.send(call.request(self._http)))
        except httpx.TransportError as error:
            raise _unreachable(error) from error

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(Routes):
    """`Client`, with each method awaited."""

    def __init__(self, url: str, key: str | None = None, **options: Any) -> None:
        self._http = httpx.AsyncClient(**_http_options(url, key, options))

    async def _send(self, call: Call[Answer]) -> Answer:
        try:
            return call.result(await self._http.send(call.request(self._http)))
        except httpx.TransportError as error:
            raise _unreachable(error) from error

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def _http_options(url: str, key: str | None, options: dict[str, Any]) -> dict[str, Any]:
    authorization = {"authorization": f"Bearer {key.strip()}"} if key else {}
    headers = {**authorization, **options.get("headers", {})}
    return {"base_url": url, "timeout": 30.0, **options, "headers": headers}


def _unreachable(error: httpx.TransportError) -> errors.UnavailableError:
    cause = str(error) or type(error).__name__  # An asynchronous time-out has no text.
    return errors.UnavailableError(f"the server did not answer: {cause}")
