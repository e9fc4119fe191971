"""When a request came, and whether its client is still there. WSGI tells neither, so our server does."""

import socket
import threading
from datetime import datetime

from cheroot.server import HTTPRequest
from cheroot.wsgi import Gateway_10
from django.http import HttpRequest

from naturali.core import clock
from naturali.core.errors import Conflict, ServiceError

_SOCKET = "naturali.socket"
_ARRIVED_AT = "naturali.arrived_at"

server_is_stopping = threading.Event()


class ServerStopping(ServiceError):
    status = 503
    default_code = "SERVER_STOPPING"


class SocketGateway(Gateway_10):
    def __init__(self, request: HTTPRequest) -> None:
        super().__init__(request)
        self.env[_SOCKET] = request.conn.socket
        self.env[_ARRIVED_AT] = clock.now()


def arrival_of(request: HttpRequest) -> datetime:
    arrived_at: datetime = request.META.get(_ARRIVED_AT, clock.now())
    return arrived_at


def has_hung_up(request: HttpRequest) -> bool:
    """False under a server that does not say."""
    connection: socket.socket | None = request.META.get(_SOCKET)
    if connection is None:
        return False
    try:
        return connection.recv(1, socket.MSG_PEEK) == b""
    except BlockingIOError:  # the server's sockets never wait
        return False
    except OSError:
        return True


def should_stop_waiting(request: HttpRequest) -> bool:
    """For a request that only waits, and that its client can make again."""
    return server_is_stopping.is_set() or has_hung_up(request)


def hang_up_error(message: str) -> ServiceError:
    """A server that stops hangs up on late requests itself, and their clients are there to hear why."""
    if server_is_stopping.is_set():
        return ServerStopping("The server was stopped before the reply was finished. Try again.")
    return Conflict(message)
