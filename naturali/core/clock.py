"""The one source of the time, so that the demo can play its conversations on past days."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime, timedelta

from django.utils import timezone

_offset: ContextVar[timedelta] = ContextVar("clock_offset", default=timedelta())


def now() -> datetime:
    return timezone.now() + _offset.get()


@contextmanager
def starting_at(moment: datetime) -> Iterator[None]:
    """Run the block, in this thread only, on a clock that starts at `moment`."""
    token = _offset.set(moment - timezone.now())
    try:
        yield
    finally:
        _offset.reset(token)


def iso(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
