"""How a process of `serve --processes` gets its connections: from the parent, over a pair of sockets."""

import os
import signal
import socket
import time
from contextlib import suppress
from typing import Any

from cheroot.server import HTTPServer

from naturali.server.connections import Connection
from naturali.server.web import WebServer

# What the parent is told, a byte each.
READY = b"r"
CONNECTION_CLOSED = b"c"


class Channel(socket.socket):
    """The child's end. To the web server it is the socket that listens on `address`."""

    def __init__(self, descriptor: int, address: tuple[str, int]) -> None:
        super().__init__(fileno=descriptor)
        self.set_inheritable(False)
        self._address = address

    def accept(self) -> tuple[socket.socket, Any]:
        """cheroot takes a `TimeoutError` to mean that there is no connection after all."""
        message, descriptors = b"", list[int]()
        with suppress(ConnectionResetError):
            message, descriptors, _, _ = socket.recv_fds(self, 1, 1)
        if not message:  # the parent is stopping, or has been killed
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(0.05)  # it stays readable until the server has stopped
            raise TimeoutError
        try:
            client = socket.socket(fileno=descriptors[0])
            return client, client.getpeername()
        except (IndexError, OSError):  # this process can open no more files, or the client has left
            self.tell(CONNECTION_CLOSED)
            raise TimeoutError from None

    def listen(self, backlog: int = 0, /) -> None:
        """The parent listens."""

    def getsockname(self) -> tuple[str, int]:
        return self._address

    def tell(self, news: bytes) -> None:
        with suppress(OSError):
            self.send(news)


class CountedConnection(Connection):
    def __init__(self, server: HTTPServer, client: socket.socket, makefile: object = None) -> None:
        super().__init__(server, client)
        self._channel: Channel = server.socket

    def close(self) -> None:
        self._channel.tell(CONNECTION_CLOSED)
        super().close()


class ChildServer(WebServer):
    ConnectionClass = CountedConnection
