"""The lines of a message, which email and Slack share. Each is one line, with nothing in it that a client acts on."""

from datetime import datetime, timedelta

from django.utils import dateformat, timezone

from naturali.core import clock
from naturali.core.text import count_of
from naturali.notifications.defanging import defang
from naturali.notifications.models import Event
from naturali.notifications.notices import Notice

SENTENCE_LENGTH = 300
NAME_LENGTH = 40
NAMES_SHOWN = 8

_UNITS = [(timedelta(days=1), "day"), (timedelta(hours=1), "hour")]


def heading(notice: Notice, event: str) -> str:
    if event == Event.APPROVAL_EXPIRING:
        return f"Expires soon: {sentence(notice)}"
    if event == Event.APPROVAL_PROGRESSED:
        return f"Still to decide: {sentence(notice)}"
    return sentence(notice)


def sentence(notice: Notice) -> str:
    return defang(notice.sentence, SENTENCE_LENGTH)


def name(text: str) -> str:
    return defang(text, NAME_LENGTH)


def standing(notice: Notice) -> str:
    """Such as "Waits for an admin. Has 1 of 2 approvals. Expires in 6 hours (3 Jan, 17:00 UTC)." Empty for a signal."""
    parts = []
    if notice.waits_for:
        parts.append(f"Waits for {defang(notice.waits_for, SENTENCE_LENGTH)}.")
    if notice.approvals_needed > 1:
        parts.append(f"Has {notice.approvals_given} of {notice.approvals_needed} approvals.")
    if notice.expires_at:
        moment = dateformat.format(timezone.localtime(notice.expires_at), "j M, H:i T")
        parts.append(f"Expires in {_time_until(notice.expires_at)} ({moment}).")
    return " ".join(parts)


def deciders(notice: Notice) -> str:
    """Such as "May decide: Dana, Lee". Empty for a signal."""
    if not notice.waits_for or not notice.readers:
        return ""
    names = sorted(notice.readers.values(), key=str.casefold)
    listed = ", ".join(map(name, names[:NAMES_SHOWN]))
    if others := names[NAMES_SHOWN:]:
        listed += f" and {count_of(len(others), 'other')}"
    return f"May decide: {listed}"


def _time_until(moment: datetime) -> str:
    left = moment - clock.now()
    for size, unit in _UNITS:
        if left >= 2 * size:
            return count_of(round(left / size), unit)
    return count_of(max(round(left / timedelta(minutes=1)), 1), "minute")
