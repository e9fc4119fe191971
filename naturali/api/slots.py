"""Streams and waits hold a thread for a long time, so only some of the threads may do so."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings

from naturali.core.errors import Busy

_slots = threading.BoundedSemaphore(max(1, settings.NATURALI_THREADS * 3 // 4))


@contextmanager
def long_request() -> Iterator[None]:
    if not _slots.acquire(blocking=False):
        raise Busy("Too many streams and waiting requests are open on this server. Try again in a moment.")
    try:
        yield
    finally:
        _slots.release()
