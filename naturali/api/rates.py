"""Each key has an allowance that refills evenly. It lives in the process, so a request pays no query for it."""

import threading
from time import monotonic
from typing import Any

from django.conf import settings
from rest_framework.exceptions import Throttled
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from naturali.projects.models import ApiKey

WINDOW_SECONDS = 60

_lock = threading.Lock()
_allowances: dict[str, tuple[float, float]] = {}  # by key: the requests left, and when they were counted


class KeyRateLimit(BaseThrottle):
    def allow_request(self, request: Request, view: Any) -> bool:
        if isinstance(request.auth, ApiKey):
            count_request(request.auth)
        return True


def count_request(key: ApiKey) -> None:
    limit = settings.NATURALI_RATE_LIMIT
    if limit > 0 and (wait := _spend(key.pk, limit)):
        raise Throttled(wait, f"This key has used its {limit:,} requests a minute.")


def _spend(key_id: str, limit: int) -> float:
    """Takes one request from the allowance, or returns the seconds until there is one."""
    with _lock:
        now = monotonic()
        left, counted_at = _allowances.get(key_id, (limit, now))
        left = min(limit, left + (now - counted_at) * limit / WINDOW_SECONDS)
        if left < 1:
            return (1 - left) * WINDOW_SECONDS / limit
        _allowances[key_id] = (left - 1, now)
        return 0
