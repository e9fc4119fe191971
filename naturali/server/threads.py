import logging
import socket
import threading
from collections import deque
from contextlib import suppress
from queue import SimpleQueue

from cheroot.server import HTTPConnection, HTTPServer

logger = logging.getLogger(__name__)
Inbox = SimpleQueue[HTTPConnection]

LAST_WORDS_SECONDS = 1  # for a request that is cut short to say so


class GrowingPool:
    """The server's `requests`. The thread that finished last takes the next, and one starts only if all are busy.

    cheroot's own pool and the standard library's use their threads in rotation. Each would come to hold a
    SQLite connection of 2 MB, whose cache the others' writes had emptied.
    """

    def __init__(self, server: HTTPServer, most: int) -> None:
        self._server = server
        self._unstarted = most
        self._changed = threading.Condition()
        self._idle: list[Inbox] = []
        self._queued: deque[HTTPConnection] = deque()
        self._unanswered: set[HTTPConnection] = set()
        self._is_stopping = False

    def start(self) -> None:
        """Threads start with the requests."""

    def put(self, connection: HTTPConnection) -> None:
        """Have a thread answer the connection's next request."""
        if connection.last_used is None:  # it is new, and gets no thread until it has sent something
            self._server.put_conn(connection)
            return
        with self._changed:
            if self._is_stopping:
                connection.close()
                return
            self._unanswered.add(connection)
            if self._idle:
                self._idle.pop().put(connection)
            elif self._unstarted:
                # A daemon, so that one whose provider hangs cannot keep the process from ending.
                threading.Thread(target=self._work, args=[connection], name="request", daemon=True).start()
                self._unstarted -= 1
            else:
                self._queued.append(connection)

    def stop(self, timeout: float) -> None:
        """Let requests finish. After `timeout` seconds, their clients count as having hung up."""
        with self._changed:
            self._is_stopping = True
            self._changed.wait_for(self.is_idle, timeout)
            for late in self._unanswered:
                with suppress(OSError):
                    late.socket.shutdown(socket.SHUT_RD)
            self._changed.wait_for(self.is_idle, LAST_WORDS_SECONDS)

    def is_idle(self) -> bool:
        return not self._unanswered

    def _work(self, connection: HTTPConnection) -> None:
        inbox = Inbox()
        while True:
            stays_open = _answer(connection)
            with self._changed:
                self._unanswered.remove(connection)
                self._changed.notify()
                if self._queued:
                    inbox.put(self._queued.popleft())
                else:
                    self._idle.append(inbox)  # before the connection is back, so that it finds this thread
            self._give_back(connection, stays_open=stays_open)
            connection = inbox.get()

    def _give_back(self, connection: HTTPConnection, *, stays_open: bool) -> None:
        with suppress(OSError, ValueError):  # the client has left, or the server has just stopped
            if stays_open:
                self._server.put_conn(connection)
            else:
                connection.close()


def _answer(connection: HTTPConnection) -> bool:
    try:
        return bool(connection.communicate())  # type: ignore[no-untyped-call]
    except OSError:
        return False  # the client has left
    except BaseException:
        logger.exception("A connection could not be served")
        return False
