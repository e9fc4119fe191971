"""Outbound connections that can be given up while the other side is silent, or never stops."""

import math
import socket
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypeVar

import httpcore2

Watch = Callable[[], None]  # raises to give the request up
_Argument = TypeVar("_Argument")
_Result = TypeVar("_Result")

WATCH_SECONDS = 0.25

_watch: ContextVar[Watch | None] = ContextVar("watch", default=None)


@contextmanager
def watched_by(watch: Watch) -> Iterator[None]:
    """A request that is sent within this calls `watch` every `WATCH_SECONDS`, until its answer has been read."""
    token = _watch.set(watch)
    try:
        yield
    finally:
        _watch.reset(token)


class WatchedStream(httpcore2.NetworkStream):
    def __init__(self, stream: httpcore2.NetworkStream) -> None:
        self._stream = stream
        self._socket: socket.socket = stream.get_extra_info("socket")
        self._watch: Watch | None = None
        self._watch_at = self._read_at = 0.0
        self.last_read = b""
        self.pause_seconds = 0.0  # between the reads of this answer, for one that comes in many small pieces

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        """Connections are reused, and each request on one begins with a write."""
        self._watch, self._watch_at = _watch.get(), time.monotonic() + WATCH_SECONDS
        self.pause_seconds = 0
        rest = memoryview(buffer)
        try:
            while rest:
                rest = rest[self._wait_for(self._socket.send, rest, timeout) :]
        except TimeoutError as error:
            raise httpcore2.WriteTimeout(error) from error
        except OSError as error:
            raise httpcore2.WriteError(error) from error

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if self.pause_seconds and len(self.last_read) < max_bytes // 2:
            time.sleep(max(0, self._read_at + self.pause_seconds - time.monotonic()))
        try:
            self.last_read = self._wait_for(self._socket.recv, max_bytes, timeout)
        except TimeoutError as error:
            raise httpcore2.ReadTimeout(error) from error
        except OSError as error:
            raise httpcore2.ReadError(error) from error
        if self.pause_seconds and isinstance(self._socket, ssl.SSLSocket):
            self.last_read += self._further_records(max_bytes - len(self.last_read))
        self._read_at = time.monotonic()
        return self.last_read

    def close(self) -> None:
        self._stream.close()

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore2.NetworkStream:
        return WatchedStream(self._stream.start_tls(ssl_context, server_hostname, timeout))

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)

    def _further_records(self, max_bytes: int) -> bytes:
        """TLS gives one record at a time, however many have arrived. A fault shows in the next read."""
        records = bytearray()
        self._socket.settimeout(0)
        with suppress(OSError):
            while len(records) < max_bytes and (record := self._socket.recv(max_bytes - len(records))):
                records += record
        return bytes(records)

    def _wait_for(
        self, transfer: Callable[[_Argument], _Result], argument: _Argument, timeout: float | None
    ) -> _Result:
        patience = math.inf if timeout is None else timeout
        step, deadline = min(patience, WATCH_SECONDS), time.monotonic() + patience
        if self._socket.gettimeout() != step:  # setting it is a system call, which every chunk would pay
            self._socket.settimeout(step)
        while True:
            if self._watch and time.monotonic() >= self._watch_at:
                self._watch()
                self._watch_at = time.monotonic() + WATCH_SECONDS
            try:
                return transfer(argument)
            except TimeoutError:
                if time.monotonic() >= deadline:
                    raise
