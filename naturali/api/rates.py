"""Each key has an allowance that refills evenly. It lives in the process, so a request pays no query for it.

Requests with no valid key share one. It is not kept by address: behind a proxy, everyone has the same address.
"""

import threading
from functools import lru_cache
from time import monotonic
from typing import Any

from django.conf import settings
from rest_framework.exceptions import Throttled
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from naturali.core.crypto import digest
from naturali.projects.models import ApiKey

WINDOW_SECONDS = 60
UNKNOWN_KEYS = "unknown"  # the name of their allowance

_lock = threading.Lock()
_allowances: dict[str, tuple[float, float]] = {}  # by key: the requests left, and when they were counted


class KeyRateLimit(BaseThrottle):
    def allow_request(self, request: Request, view: Any) -> bool:
        if isinstance(request.auth, ApiKey):
            count_request(request.auth)
        return True


def count_request(key: ApiKey) -> None:
    limit = settings.NATURALI_RATE_LIMIT
    if not limit:
        return
    if wait := _seconds_to_wait(key.pk, limit, spend=True):
        raise Throttled(wait, f"This key has used its {limit:,} requests a minute.")


def count_unknown_key() -> None:
    if limit := _limit_for_unknown_keys():
        _seconds_to_wait(UNKNOWN_KEYS, limit, spend=True)


def throttle_unknown_key(token: str) -> None:
    """Once unknown keys have used their allowance, only a key that exists gets as far as the database."""
    limit = _limit_for_unknown_keys()
    if not limit:
        return
    wait = _seconds_to_wait(UNKNOWN_KEYS, limit, spend=False)
    if wait and digest(token) not in _key_hashes(int(monotonic())):
        raise Throttled(wait, "This request has no known API key, and too many like it have arrived.")


def _limit_for_unknown_keys() -> int:
    limit: int = settings.NATURALI_RATE_LIMIT
    if not limit:
        return 0
    return max(1, limit // 10)


@lru_cache(maxsize=1)
def _key_hashes(second: int) -> frozenset[str]:
    """Read anew each second, so a key made during a flood works by the time that `Retry-After` names."""
    return frozenset(ApiKey.objects.values_list("token_hash", flat=True))


def _seconds_to_wait(name: str, limit: int, *, spend: bool) -> float:
    """The seconds until the allowance has a request. If it has one now, `spend` takes it."""
    with _lock:
        now = monotonic()
        left, counted_at = _allowances.get(name, (limit, now))
        left = min(limit, left + (now - counted_at) * limit / WINDOW_SECONDS)
        if left < 1:
            return (1 - left) * WINDOW_SECONDS / limit
        if spend:
            _allowances[name] = (left - 1, now)
        return 0
