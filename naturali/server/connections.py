"""A client's connection, with a limit on how long the client may keep a thread waiting.

cheroot's own streams are written in Python, and give a client the whole timeout anew for each byte.
"""

import errno
import io
import selectors
import socket
from collections.abc import Callable
from time import monotonic
from typing import Any

from cheroot.server import HTTPConnection, HTTPServer

PATIENCE_SECONDS = 30.0
SLOWEST_BYTES_A_SECOND = 8 * 1024
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)  # epoll would open a file


class Wire(io.RawIOBase):
    """Waiting for the client uses up patience, and each byte that moves earns some back."""

    def __init__(self, client: socket.socket) -> None:
        client.setblocking(False)  # with a timeout, each call would poll first, and let go of the GIL twice
        self._socket = client
        self._patience = PATIENCE_SECONDS
        self.is_paused = False
        self.has_failed = False

    def renew_patience(self) -> None:
        self._patience = PATIENCE_SECONDS

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        if self.is_paused:
            return None
        return self._move(self._socket.recv_into, buffer, selectors.EVENT_READ)

    def send(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._move(self._socket.send, rest, selectors.EVENT_WRITE) :]

    def _move(self, transfer: Callable[[Any], int], buffer: Any, event: int) -> int:
        while True:
            try:
                count = transfer(buffer)
            except BlockingIOError:
                self._wait_for(event)
            else:
                self._patience = min(self._patience + count / SLOWEST_BYTES_A_SECOND, PATIENCE_SECONDS)
                return count

    def _wait_for(self, event: int) -> None:
        since = monotonic()
        with _Selector() as selector:
            selector.register(self._socket, event)
            is_ready = self._patience > 0 and selector.select(self._patience)
        self._patience -= monotonic() - since
        if not is_ready:
            self.has_failed = True
            raise TimeoutError("timed out")  # by these words cheroot knows to answer 408


class Reader(io.BufferedReader):
    raw: Wire

    def read(self, size: int | None = -1) -> bytes:
        """Only bodies are read by size. Django would take one that was cut off for the whole."""
        data = super().read(size)
        if size is not None and len(data) < size:
            self.raw.has_failed = True
            raise ConnectionResetError(errno.ECONNRESET, "The request body was cut off")
        return data

    def has_data(self) -> bool:
        """Whether the next request has been read along with the last."""
        self.raw.is_paused = True
        try:
            return bool(self.peek(1))
        finally:
            self.raw.is_paused = False


class Writer:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._held: list[bytes] | None = None

    def write(self, data: bytes) -> None:
        if self._held is None:
            self._wire.send(data)
        else:
            self._held.append(data)

    def hold(self) -> None:
        self._held = []

    def release(self) -> None:
        """Send what was written since `hold` in one piece."""
        held, self._held = self._held or [], None
        self._wire.send(b"".join(held))


class Connection(HTTPConnection):
    rfile: Reader
    wfile: Writer

    def __init__(self, server: HTTPServer, client: socket.socket, makefile: object = None) -> None:
        self.wire = Wire(client)
        streams = {"rb": Reader(self.wire), "wb": Writer(self.wire)}
        super().__init__(server, client, lambda _socket, mode, _size: streams[mode])

    def communicate(self) -> bool:
        """Answer one request. True if the connection can take another."""
        self.wire.renew_patience()
        return bool(super().communicate())  # type: ignore[no-untyped-call]
