"""What people are told of an item or a signal.

Jobs carry only its id, and ask the app that owns it when they run. So a message says what holds at that moment,
none goes out about something that has been dealt with, and no customer's words wait in the outbox.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Protocol

from django.conf import settings
from django.utils.module_loading import import_string


@dataclass(frozen=True)
class Notice:
    """Any text here may hold a customer's words."""

    sentence: str
    path: str  # of the page to open
    readers: Mapping[str, str]  # the names of those who can act on it, by their ids

    # Of an item in the queue.
    waits_for: str = ""  # such as "an admin"
    approvals_given: int = 0
    approvals_needed: int = 1
    expires_at: datetime | None = None
    was_reminded: bool = False


class Source(Protocol):
    """An app that has things to tell of. `settings.NATURALI_NOTICE_SOURCES` lists the classes."""

    def find(self, project_id: str, about_id: str) -> Notice | None:
        """None if the id is not one of this app's, or nothing is left to do about it."""

    def for_digest(self, project_id: str, user_id: str, since: datetime) -> Iterator[Notice]:
        """What still waits for this person, most pressing first. `since` is when their last digest was made."""


def find_notice(project_id: str, about_id: str) -> Notice | None:
    for source in _sources():
        if notice := source.find(project_id, about_id):
            return notice
    return None


def notices_for_digest(project_id: str, user_id: str, since: datetime) -> list[Notice]:
    return [notice for source in _sources() for notice in source.for_digest(project_id, user_id, since)]


@cache
def _sources() -> tuple[Source, ...]:
    return tuple(import_string(path)() for path in settings.NATURALI_NOTICE_SOURCES)
