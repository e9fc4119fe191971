"""How many jobs of a lane run at once. More helps only if they wait for a service that has room to spare."""

import time
from contextvars import ContextVar

QUICK_SECONDS = 0.25  # a few at once keep up with these
SLOW_SECONDS = 15  # a local model that takes calls in turn would let a longer queue time out
SHARE_OF_A_CORE = 0.5  # the rest is for requests

_met_trouble = ContextVar("met_trouble", default=False)


def note_trouble() -> None:
    """For a job whose service refused or failed it, so that its lane sends that service less."""
    _met_trouble.set(True)


class Run:
    """Made in the job's thread, just before the job."""

    def __init__(self) -> None:
        _met_trouble.set(False)
        self._started, self._cpu_at_start = time.monotonic(), time.thread_time()

    def next_width(self, width: int, *, is_backed_up: bool) -> int:
        seconds = time.monotonic() - self._started
        cpu_seconds = time.thread_time() - self._cpu_at_start
        if _met_trouble.get() or seconds > SLOW_SECONDS:
            return width // 2
        if seconds < QUICK_SECONDS or width * cpu_seconds > seconds * SHARE_OF_A_CORE:
            return width - 1
        if is_backed_up:
            return width + 1
        return width
