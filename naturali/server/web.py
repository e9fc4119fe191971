"""The web server: cheroot, with our own threads and streams."""

import errno
import socket
import time
from typing import Any

from cheroot.wsgi import Server
from django.core.management import CommandError

from naturali.api.hangups import SocketGateway
from naturali.api.middleware import MAX_UPLOAD_BYTES
from naturali.server import open_files
from naturali.server.connections import Connection
from naturali.server.threads import GrowingPool

BACKLOG = 1024
MOST_KEPT_CONNECTIONS = 500


class Listener(socket.socket):
    def accept(self) -> tuple[socket.socket, Any]:
        """With no file left, the client stays in the backlog. A `TimeoutError` tells cheroot to go on.

        After any other error it starts its round again, and never gets to close the connections that have ended.
        """
        try:
            return super().accept()
        except OSError as error:
            if error.errno not in (errno.EMFILE, errno.ENFILE):
                raise
            time.sleep(0.01)  # the port stays readable
            raise TimeoutError from None


def open_port(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server(
            (host, port), family=family, backlog=BACKLOG, dualstack_ipv6=host == "::"
        )
    except (OSError, OverflowError, ValueError) as error:
        cause = str(error).rstrip(".")
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            cause = "another program is using that port. Choose one with --port"
        raise CommandError(f"Cannot listen on {host}:{port}: {cause}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return Listener(fileno=listener.detach())


class Gateway(SocketGateway):
    def write(self, chunk: bytes) -> None:
        """The headers leave with the first piece of the body, so that the client is woken once."""
        connection: Connection = self.req.conn
        if connection.wire.has_failed:  # or the rest of the request's body would be waited for again
            self.req.close_connection = True
        if self.req.method == b"HEAD":  # the client would take a body for the start of its next reply
            chunk = b""
        connection.wfile.hold()
        try:
            super().write(chunk)
        finally:
            connection.wfile.release()


class WebServer(Server):
    ConnectionClass = Connection
    max_request_header_size = 64 * 1024
    max_request_body_size = MAX_UPLOAD_BYTES
    requests: GrowingPool

    def __init__(
        self, listener: socket.socket, application: Any, *, threads: int, drain_seconds: int
    ) -> None:
        super().__init__(
            listener.getsockname()[:2],
            application,
            request_queue_size=BACKLOG,
            timeout=75,  # longer than proxies keep an idle connection
            shutdown_timeout=drain_seconds,
            server_name="Naturali",
        )
        self._listener = listener
        self.keep_alive_conn_limit = min(MOST_KEPT_CONNECTIONS, open_files.limit() // 4)
        self.gateway = Gateway
        self.requests = GrowingPool(self, threads)

    def bind(self, family: int, type: int, proto: int = 0) -> socket.socket:
        self.socket = self._listener
        return self._listener
