import threading
from collections.abc import Callable
from typing import Any

from cheroot.workers.threadpool import ThreadPool


class GrowingPool(ThreadPool):
    """Starts a thread only when every other is busy.

    cheroot starts them all and uses them in rotation, so each would come to hold a SQLite connection of 2 MB.
    """

    _threads: list[Any]
    _spawn_worker: Callable[[], Any]

    def __init__(self, server: Any, most: int) -> None:
        super().__init__(server, min=1, max=most)
        self._lock = threading.Lock()
        self._spare = 0  # threads that wait for a request, less requests that wait for a thread
        self._take, self.get = self.get, self._wait_for_request

    def put(self, obj: Any) -> None:
        with self._lock:
            self._spare -= 1
            if self._spare < 0 and len(self._threads) < self.max:
                self._threads.append(self._spawn_worker())  # `grow` would sleep until it has started
        super().put(obj)

    def _wait_for_request(self) -> Any:
        with self._lock:
            self._spare += 1
        return self._take()
