"""Streams and waits hold a thread for a long time, so only some of the threads may do so."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from rest_framework.exceptions import Throttled

_slots = threading.BoundedSemaphore(max(1, settings.NATURALI_THREADS * 3 // 4))


@contextmanager
def long_request() -> Iterator[None]:
    if not _slots.acquire(blocking=False):
        raise Throttled(1, "Too many streams and waiting requests are open on this server.")
    try:
        yield
    finally:
        _slots.release()
