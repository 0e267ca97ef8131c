"""Takes a request to its handler. FastAPI's own routing costs several times a search."""

import logging
import re
import secrets
from collections.abc import Iterable
from itertools import count
from time import perf_counter
from typing import Any

import orjson
from starlette.types import ASGIApp, Receive, Scope, Send

from arcrec.api import parsing
from arcrec.api.keys import Access, Headers, Keys
from arcrec.api.route import ID, JSON, Route, Text
from arcrec.api.service import Service
from arcrec.errors import ArcrecError, UnavailableError
from arcrec.schemas.answers import Json
from arcrec.schemas.fields import Request

logger = logging.getLogger("arcrec")

_ID = ID.encode()
_ID_SEGMENT = 3  # /v1/<kind>/<id>
_REQUEST_ID = re.compile(rb"[\w.:=/+-]{1,128}")
_HEADERS_BY_STATUS = {401: (b"www-authenticate", b"Bearer"), 503: (b"retry-after", b"1")}


class Dispatcher:
    """Matches on the raw path, so that an id may hold anything, an encoded slash included."""

    def __init__(
        self, routes: Iterable[Route], service: Service, keys: Keys, otherwise: ASGIApp
    ) -> None:
        self._service = service
        self._keys = keys
        self._otherwise = otherwise
        self._logs_all = service.settings.access_log
        self._last_failure = 0
        self._request_ids = map((secrets.token_hex(6).encode() + b"-%x").__mod__, count())
        self._paths: dict[bytes, dict[str, Route]] = {}
        for route in routes:
            methods = self._paths.setdefault(route.path.encode(), {})
            methods[route.method] = route
            if route.method == "GET":
                methods["HEAD"] = route

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = perf_counter()
        methods, raw_id = self._matched(scope.get("raw_path", b""))
        if methods is None or scope["type"] != "http":
            return await self._otherwise(scope, receive, send)
        route = methods.get(scope["method"])
        if route is None:
            return await _refuse_method(methods, send)
        headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if request_id is None or not _REQUEST_ID.fullmatch(request_id):
            request_id = next(self._request_ids)
        status, failure = 200, None
        try:
            arguments = self._arguments(route, raw_id, scope["query_string"], headers)
            if route.body:
                arguments.append(await parsing.body(route.body, headers, receive))
            elif route.upload:
                limit = self._service.settings.max_upload_bytes
                arguments.append(parsing.chunks(headers, receive, limit))
            answer = await route.handler(*arguments)
        except Exception as raised:
            failure, error = raised, _explained(raised)
            status, answer = error.status, problem(error.message, error.field)
        seconds = perf_counter() - started
        self._service.tally.count_request(route.method, route.path, status, seconds)
        if (
            self._logs_all
            or route.access is Access.ADMIN
            or (failure and self._is_news(route, status))
        ):
            _log(route, status, seconds, request_id, failure)
        return await _send(send, status, answer, (b"x-request-id", request_id))

    def _is_news(self, route: Route, status: int) -> bool:
        """In an outage every request fails alike, and one line a second tells that as well."""
        if status != UnavailableError.status:
            return status >= 500
        if route.access is Access.PUBLIC:  # Not being ready is logged once, with its reason.
            return False
        second, self._last_failure = self._last_failure, int(perf_counter())
        return second != self._last_failure

    def _matched(self, path: bytes) -> tuple[dict[str, Route] | None, bytes | None]:
        segments = path.split(b"/")
        if len(segments) > _ID_SEGMENT:
            raw_id, segments[_ID_SEGMENT] = segments[_ID_SEGMENT], _ID
            if raw_id and (methods := self._paths.get(b"/".join(segments))):
                return methods, raw_id
        return self._paths.get(path), None

    def _arguments(
        self, route: Route, raw_id: bytes | None, query: bytes, headers: Headers
    ) -> list[Any]:
        self._keys.check(route.access, headers)
        arguments: list[Any] = [self._service]
        if raw_id is not None:
            arguments.append(parsing.path_id(raw_id))
        if route.query:
            arguments.append(parsing.query(route.query, query))
        elif query and route.access is not Access.PUBLIC:
            parsing.query(Request, query)  # Names the unknown parameter.
        return arguments


def problem(message: str, field: str | None = None) -> Json:
    return {"error": {"message": message, "field": field}}


async def _send(send: Send, status: int, answer: Json | Text, header: tuple[bytes, bytes]) -> None:
    body, kind = (orjson.dumps(answer), JSON) if isinstance(answer, dict) else answer
    headers = [(b"content-type", kind), (b"content-length", b"%d" % len(body)), header]
    if status in _HEADERS_BY_STATUS:
        headers.append(_HEADERS_BY_STATUS[status])
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


async def _refuse_method(methods: Iterable[str], send: Send) -> None:
    allowed = ", ".join(methods)
    await _send(send, 405, problem(f"this path takes {allowed}"), (b"allow", allowed.encode()))


def _explained(failure: Exception) -> ArcrecError:
    if isinstance(failure, ArcrecError):
        return failure
    if isinstance(failure, OSError):
        return UnavailableError(f"storage failed: {failure.strerror or type(failure).__name__}")
    return ArcrecError("internal error: the server's log has the cause, under X-Request-Id")


def _log(
    route: Route, status: int, seconds: float, request_id: bytes, failure: Exception | None
) -> None:
    """The route's pattern, not the path: a log is no place for users' ids."""
    fields = {"status": status, "ms": round(seconds * 1e3, 2), "request_id": request_id.decode()}
    if isinstance(failure, UnavailableError):
        fields["cause"] = failure.message
    logger.log(
        logging.ERROR if status >= 500 else logging.INFO,
        "%s %s",
        route.method,
        route.path,
        exc_info=None if isinstance(failure, ArcrecError) else failure,
        extra={"fields": fields},
    )
