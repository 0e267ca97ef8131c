"""Sends what a connection writes in one turn of the event loop with one system call."""

import asyncio
from typing import Any


class GatheringTransport:
    """uvicorn writes a response's head and its body apart, and each write costs a search or two.

    Sending after the turn also keeps the system's network code from pushing ours out of the CPU's
    caches between one answer and the next.
    """

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self.is_closing = transport.is_closing
        self._transport = transport
        self._call_soon = loop.call_soon
        self._unsent: list[bytes] = []

    def write(self, data: bytes) -> None:
        if not self._unsent:
            self._call_soon(self.send)
        self._unsent.append(data)

    def close(self) -> None:
        self.send()
        self._transport.close()

    def send(self) -> None:
        if self._unsent and not self.is_closing():
            self._transport.write(b"".join(self._unsent))
        self._unsent.clear()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)
