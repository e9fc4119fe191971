"""How one try at a delivery ended."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

import httpx2

from naturali.core import clock

TIMEOUT_SECONDS = 15
LONGEST_PAUSE = timedelta(days=1)


@dataclass(frozen=True)
class Attempt:
    error: str = ""
    is_final: bool = False  # sending the same again would not help
    is_gone: bool = False  # nor would sending anything else
    not_before: datetime | None = None

    @property
    def is_worth_repeating(self) -> bool:
        return bool(self.error) and not self.is_final and not self.is_gone


def passing_failure(reply: httpx2.Response, who: str) -> Attempt:
    answered = f"{who} answered {reply.status_code}"
    if wait := _asked_wait(reply.headers.get("Retry-After", "")):
        return Attempt(f"{answered} and asked us to wait.", not_before=clock.now() + wait)
    return Attempt(f"{answered}.")


def unreachable(error: Exception, who: str) -> Attempt:
    return Attempt(f"{who} could not be reached: {str(error) or 'timed out'}")


def _asked_wait(retry_after: str) -> timedelta | None:
    """The header holds seconds or a date."""
    with suppress(ValueError, OverflowError):
        if retry_after.strip().replace(".", "", 1).isdecimal():
            seconds = float(retry_after)
        else:
            date = parsedate_to_datetime(retry_after)
            seconds = (date.replace(tzinfo=date.tzinfo or UTC) - clock.now()).total_seconds()
        return timedelta(seconds=min(max(seconds, 0), LONGEST_PAUSE.total_seconds()))
    return None
