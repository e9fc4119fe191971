"""Telling whether a request's client is still there. WSGI has no way to ask, so our server hands over the socket."""

import selectors
import socket

from cheroot.server import HTTPRequest
from cheroot.wsgi import Gateway_10
from django.http import HttpRequest

_SOCKET = "naturali.socket"


class SocketGateway(Gateway_10):
    def __init__(self, request: HTTPRequest) -> None:
        super().__init__(request)
        self.env[_SOCKET] = request.conn.socket


def has_hung_up(request: HttpRequest) -> bool:
    """False under a server that does not say."""
    connection: socket.socket | None = request.META.get(_SOCKET)
    if connection is None:
        return False
    with selectors.DefaultSelector() as selector:
        selector.register(connection, selectors.EVENT_READ)
        if not selector.select(timeout=0):
            return False
    try:
        return connection.recv(1, socket.MSG_PEEK) == b""
    except OSError:
        return True
