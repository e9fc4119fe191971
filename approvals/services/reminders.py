"""One reminder for each item, before it expires."""

from datetime import timedelta

from django.db import transaction

from approvals.models import Approval
from approvals.services.records import announce_reminder
from naturali.core import clock

SHORTEST_WARNING = timedelta(minutes=5)  # to read the message, sign in and decide
LONGEST_WARNING = timedelta(days=3)  # outlasts a weekend


def remind_of_expiring() -> None:
    now = clock.now()
    near = Approval.objects.waiting().filter(reminded_at=None, expires_at__lte=now + LONGEST_WARNING)
    for item_id, created_at, expires_at in list(near.values_list("pk", "created_at", "expires_at")):
        if expires_at - now <= _warning_for(expires_at - created_at):
            _remind(item_id)


def _warning_for(wait: timedelta) -> timedelta:
    """The last quarter of the wait, within bounds, and never more than its second half."""
    return min(max(wait / 4, SHORTEST_WARNING), LONGEST_WARNING, wait / 2)


@transaction.atomic
def _remind(item_id: str) -> None:
    # Of two workers, one changes the row.
    if Approval.objects.waiting().filter(pk=item_id, reminded_at=None).update(reminded_at=clock.now()):
        announce_reminder(Approval.objects.get(pk=item_id))
