"""The parent of `serve --processes`: it accepts connections, shares them out, and replaces a process that dies.

Left to share a port, processes would get connections by chance, and a client keeps each for a long time.
"""

import logging
import os
import selectors
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from django.core.management import CommandError

from naturali.server.handover import CONNECTION_CLOSED, READY

logger = logging.getLogger(__name__)

CONNECTIONS_TO_DATABASE = 80  # for all processes together; PostgreSQL allows 100 unless told otherwise
RESTART_SECONDS = 1
TICK_SECONDS = 0.1


class Child:
    """Runs the parent's own command line again, with the flags that make it a child."""

    def __init__(self, flags: list[str], environment: dict[str, str]) -> None:
        self.channel, theirs = socket.socketpair()
        self.channel.setblocking(False)
        with theirs:
            line = [sys.executable, *sys.orig_argv[1:], "--channel", str(theirs.fileno()), *flags]
            self.process = subprocess.Popen(line, env=environment, pass_fds=[theirs.fileno()])
        self.started_at = time.monotonic()
        self.is_ready = False
        self.connections = 0
        self.last_chosen_at = 0.0

    def listen(self) -> None:
        with suppress(OSError):
            news = self.channel.recv(65536)
            self.connections -= news.count(CONNECTION_CLOSED)
            self.is_ready = self.is_ready or READY in news

    def take(self, client: socket.socket) -> bool:
        try:
            socket.send_fds(self.channel, [b"."], [client.fileno()])
        except OSError:  # it has died, or is far behind
            return False
        self.connections += 1
        self.last_chosen_at = time.monotonic()
        return True


class Parent:
    def __init__(self, listener: socket.socket, count: int, *, is_stopping: Callable[[], bool]) -> None:
        listener.setblocking(False)
        self._listener = listener
        self._is_stopping = is_stopping
        self._selector = selectors.DefaultSelector()
        self._selector.register(listener, selectors.EVENT_READ)
        self._children: list[Child] = []
        self._has_started = False
        self._unplaced: socket.socket | None = None
        pool_size = max(4, min(20, CONNECTIONS_TO_DATABASE // count))
        self._environment = {"NATURALI_DATABASE_POOL_SIZE": str(pool_size), **os.environ}

    def grow_to(self, count: int) -> None:
        """Start processes and wait until all are ready. Connections are handed over meanwhile."""
        while len(self._children) < count:
            self._children.append(self._start(len(self._children)))
        while not (self._is_stopping() or all(child.is_ready for child in self._children)):
            self._tick()
            if any(child.process.poll() is not None for child in self._children) and not self._is_stopping():
                raise CommandError("A process could not start. Its own message is above.")

    def supervise(self) -> None:
        self._has_started = True
        while not self._is_stopping():
            self._replace_the_dead()
            self._tick()

    def stop(self) -> bool:
        """False if a process had to leave work unfinished."""
        self._listener.close()
        for child in self._children:
            child.process.terminate()
            child.channel.close()
        statuses = [child.process.wait() for child in self._children]
        return max(statuses, default=0) <= 0

    def _start(self, place: int) -> Child:
        flags = []
        if place == 0:
            flags.append("--scheduler")
        if self._has_started:
            flags.append("--replacement")
        return Child(flags, self._environment)

    def _replace_the_dead(self) -> None:
        for place, child in enumerate(self._children):
            if child.process.poll() is not None and time.monotonic() > child.started_at + RESTART_SECONDS:
                logger.error(
                    "Process %d ended with status %d. Starting another.",
                    child.process.pid,
                    child.process.returncode,
                )
                child.channel.close()
                self._children[place] = self._start(place)

    def _tick(self) -> None:
        if self._unplaced is None and self._selector.select(TICK_SECONDS):
            with suppress(OSError):  # the client has left
                self._unplaced, _ = self._listener.accept()
        for child in self._children:
            child.listen()
        if self._unplaced is None:
            return
        if any(child.take(self._unplaced) for child in sorted(self._children, key=self._load)):
            self._unplaced.close()
            self._unplaced = None
        else:
            time.sleep(TICK_SECONDS)

    def _load(self, child: Child) -> tuple[bool, int, float]:
        """A replacement comes last until it is ready. At the start, clients wait for whichever is theirs."""
        return self._has_started and not child.is_ready, child.connections, child.last_chosen_at
