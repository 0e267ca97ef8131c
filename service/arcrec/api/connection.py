"""uvicorn's fastest HTTP parser, with fewer writes and a limit on a request's head."""

import asyncio
from typing import cast

import orjson
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from arcrec.api.dispatch import problem
from arcrec.api.gathering import GatheringTransport
from arcrec.schemas.limits import MAX_HEAD_BYTES

_TOO_LONG = f"the URL and headers may be at most {MAX_HEAD_BYTES} bytes: POST takes long lists"


class Connection(HttpToolsProtocol):
    """Without the limit, one endless header would fill the memory before any key is checked."""

    _held_bytes = 0  # received since a head ended or some body came

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = cast(asyncio.Transport, GatheringTransport(transport, self.loop))

    def data_received(self, data: bytes) -> None:
        request = self.cycle
        self._held_bytes += len(data)
        HttpToolsProtocol.data_received(self, data)
        if self.cycle is not request:
            self._held_bytes = 0
        elif self._held_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self._refuse()

    def eof_received(self) -> None:
        cast(GatheringTransport, self.transport).send()  # The loop is about to close it.

    def on_body(self, body: bytes) -> None:
        self._held_bytes = 0
        HttpToolsProtocol.on_body(self, body)

    def send_400_response(self, msg: str) -> None:
        if len(getattr(self, "url", b"")) > MAX_HEAD_BYTES:
            self._refuse()
        else:
            super().send_400_response(msg)

    def _refuse(self) -> None:
        body = orjson.dumps(problem(_TOO_LONG))
        headers = b"content-type: application/json\r\ncontent-length: %d\r\n" % len(body)
        self.transport.write(STATUS_LINE[413] + headers + b"connection: close\r\n\r\n" + body)
        self.transport.close()
