"""Work in progress holds a short lease that its process keeps renewing, so a crash is noticed within `LEASE`."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Generic, TypeVar

from django.db import connection

logger = logging.getLogger(__name__)
K = TypeVar("K")

LEASE = timedelta(seconds=30)


class Heartbeat(Generic[K]):
    def __init__(self, renew: Callable[[list[K]], None]) -> None:
        self._renew = renew
        self._keys: list[K] = []
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    @contextmanager
    def keeping(self, key: K) -> Iterator[None]:
        with self._lock:
            self._keys.append(key)
            if self._thread is None:
                self._thread = threading.Thread(target=self._beat, name="leases", daemon=True)
                self._thread.start()
        try:
            yield
        finally:
            with self._lock:
                self._keys.remove(key)

    def _beat(self) -> None:
        while True:
            time.sleep(LEASE.total_seconds() / 4)
            try:
                if keys := list(self._keys):
                    self._renew(keys)
            except Exception:
                logger.exception("Leases could not be renewed")
            finally:
                connection.close()
