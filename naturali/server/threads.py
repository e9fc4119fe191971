import logging
import socket
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

from cheroot.server import HTTPConnection, HTTPServer

logger = logging.getLogger(__name__)


class GrowingPool:
    """The server's `requests`. It starts a thread only when every other is busy.

    cheroot's own pool starts them all and uses them in rotation, so each would come to hold a SQLite
    connection of 2 MB.
    """

    def __init__(self, server: HTTPServer, most: int) -> None:
        self._server = server
        self._threads = ThreadPoolExecutor(most, thread_name_prefix="request")
        self._lock = threading.Lock()
        self._unanswered: dict[Future[None], HTTPConnection] = {}
        self._is_stopping = False

    def start(self) -> None:
        """Threads start with the requests."""

    def put(self, connection: HTTPConnection) -> None:
        """Have a thread answer the connection's next request."""
        with self._lock:
            if self._is_stopping:
                connection.close()
                return
            answer = self._threads.submit(self._answer, connection)
            self._unanswered[answer] = connection
        answer.add_done_callback(self._forget)

    def stop(self, timeout: float) -> None:
        """Let requests finish. After `timeout` seconds, stop waiting for clients that are still sending."""
        with self._lock:
            self._is_stopping = True
            unanswered = dict(self._unanswered)
        for late in wait(unanswered, timeout).not_done:
            with suppress(OSError):
                unanswered[late].socket.shutdown(socket.SHUT_RD)
        self._threads.shutdown()

    def _answer(self, connection: HTTPConnection) -> None:
        stays_open = False
        try:
            stays_open = connection.communicate()  # type: ignore[no-untyped-call]
        except ConnectionError:
            pass  # the client has left
        finally:
            if stays_open:
                self._server.put_conn(connection)
            else:
                connection.close()

    def _forget(self, answer: Future[None]) -> None:
        with self._lock:
            del self._unanswered[answer]
        if error := answer.exception():
            logger.error("A connection could not be served", exc_info=error)
