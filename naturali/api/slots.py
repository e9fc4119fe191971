"""Streams and waits hold a thread for a long time, so only some of the threads may do so.

A provider that hangs, or a crowd that waits for reviewers, gets only a share of what the others leave free.
"""

import math
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from django.conf import settings

from naturali.core.errors import Busy

_PROVIDERS_SHARE, _WAITS_SHARE = 3 / 4, 1 / 2

_lock = threading.Lock()
_taken: Counter[str] = Counter()  # by holder


def long_request(provider_id: str | None = None) -> AbstractContextManager[None]:
    """`provider_id` is that of the provider which the request waits for."""
    if provider_id:
        return _slot(provider_id, _PROVIDERS_SHARE, f"requests are waiting for the AI provider {provider_id}")
    return _slot("others", 1, "streams and waiting requests are open")


def approval_wait() -> AbstractContextManager[None]:
    return _slot("approvals", _WAITS_SHARE, "requests are waiting for approvals")


@contextmanager
def _slot(holder: str, share: float, crowd: str) -> Iterator[None]:
    with _lock:
        own = _taken[holder]
        left_by_others = max(1, settings.NATURALI_THREADS * 3 // 4) - (_taken.total() - own)
        if own >= math.ceil(left_by_others * share):
            cause = crowd if own else "streams and waiting requests are open"
            raise Busy(f"Too many {cause} on this server. Try again in a moment.")
        _taken[holder] += 1
    try:
        yield
    finally:
        with _lock:
            _taken.subtract([holder])
            if not _taken[holder]:
                del _taken[holder]
