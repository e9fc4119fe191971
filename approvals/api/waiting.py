"""Waiting for a decision. It may be made by another process, so only the database can tell."""

import math
import threading
import time
from collections.abc import Callable

from approvals.models import Approval, Status
from naturali.core import clock
from naturali.core.db import release_connection

POLL_SECONDS = 0.2


class _Lookout:
    """One query a round serves all the waits of this process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._asked: set[str] = set()  # since the last query
        self._pending: set[str] = set()
        self._looked_for: set[str] = set()
        self._looked_at = -math.inf

    def may_have_ended(self, approval_id: str) -> bool:
        with self._lock:
            self._asked.add(approval_id)
            if time.monotonic() - self._looked_at >= POLL_SECONDS:
                self._look()
            return approval_id in self._looked_for and approval_id not in self._pending

    def _look(self) -> None:
        ids = self._asked
        pending = Approval.objects.filter(pk__in=ids, status=Status.PENDING).exclude(
            expires_at__lte=clock.now()
        )
        self._pending = set(pending.values_list("pk", flat=True))
        self._looked_for, self._asked, self._looked_at = ids, set(), time.monotonic()


_lookout = _Lookout()


def wait_for_decision(approval_id: str, seconds: float, should_stop: Callable[[], bool]) -> None:
    """Returns once the item is decided or overdue, the time is up, or `should_stop` says so."""
    deadline = time.monotonic() + seconds
    while (seconds_left := deadline - time.monotonic()) > 0:
        release_connection()
        time.sleep(min(POLL_SECONDS / 2, seconds_left))
        if should_stop() or _lookout.may_have_ended(approval_id):
            return
