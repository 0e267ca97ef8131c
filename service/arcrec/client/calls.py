"""One call to a server: the request to send, and what its response means."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, Generic, TypeVar

import httpx
import orjson
from pydantic import BaseModel, ValidationError

from arcrec import errors
from arcrec.bundle import tar
from arcrec.schemas import answers

Answer = TypeVar("Answer", bound=BaseModel)
Fields = Mapping[str, Any]

_PUSH_SECONDS = 3600.0  # The server answers once it has checked, and perhaps indexed, the bundle.
_ERRORS: dict[int, type[errors.ArcrecError]] = {
    401: errors.AuthError,
    403: errors.ForbiddenError,
    404: errors.NotFoundError,
    409: errors.ConflictError,
    413: errors.LimitError,
    422: errors.InputError,
    **dict.fromkeys((502, 503, 504), errors.UnavailableError),
}


@dataclass(frozen=True)
class Call(Generic[Answer]):
    answer: type[Answer]
    method: str
    path: str
    body: Fields | None = None
    query: Fields | None = None

    def request(self, http: httpx.Client | httpx.AsyncClient) -> httpx.Request:
        given = {name: value for name, value in (self.query or {}).items() if value is not None}
        query = {"tag" if name == "tags" else name: value for name, value in given.items()}
        if self.body is None:
            plain = orjson.loads(orjson.dumps(query, default=_plain))
            try:
                return http.build_request(self.method, self.path, params=plain)
            except httpx.InvalidURL as error:
                raise errors.LimitError(str(error)) from None
        content = orjson.dumps(self.body, default=_plain)
        headers = {"content-type": "application/json"}
        return http.build_request(self.method, self.path, content=content, headers=headers)

    def result(self, response: httpx.Response) -> Answer:
        try:
            if response.is_success:
                return self.answer.model_validate_json(response.content)
            problem = answers.ErrorAnswer.model_validate_json(response.content).error
        except ValidationError:  # A proxy's own page, or another service's.
            status = f"{response.status_code} {response.reason_phrase}"
            problem = answers.Problem(message=f"{status}, in an answer that is not arcrec's")
        raise _ERRORS.get(response.status_code, errors.ArcrecError)(problem.message, problem.field)


@dataclass(frozen=True, kw_only=True)
class Upload(Call[Answer]):
    folder: Path

    def request(self, http: httpx.Client | httpx.AsyncClient) -> httpx.Request:
        chunks, size = tar.packed(self.folder), tar.packed_size(self.folder)
        return http.build_request(
            self.method,
            self.path,
            params=self.query,
            content=chunks if isinstance(http, httpx.Client) else _off_the_loop(chunks),
            headers={"content-type": "application/octet-stream", "content-length": str(size)},
            timeout=httpx.Timeout(**{**http.timeout.as_dict(), "read": _PUSH_SECONDS}),
        )


async def _off_the_loop(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    while (chunk := await asyncio.to_thread(next, chunks, None)) is not None:
        yield chunk


def _plain(value: Any) -> Any:
    """NumPy arrays and numbers, pandas columns and times, decimals, database rows and sets."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, datetime | Decimal):
        return str(value)
    return value.tolist() if hasattr(value, "tolist") else list(value)
