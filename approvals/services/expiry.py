from django.db import transaction
from django.db.models import Q

from approvals.models import Approval, Origin, Status
from approvals.services.records import record_resolution
from naturali.core import clock
from naturali.turns.doubts import REPORTING_TIME
from naturali.turns.models import Outcome
from wiki.services.verdicts import close_undecided_hold

OVERTAKEN = "No longer needed: the agent tried again, and this time the rules let the call through."

_AWAITS_RELEASE = Q(status=Status.APPROVED, origin=Origin.TOOL_CALL, released_at=None, outcome="")
_UNSPENT = Q(status=Status.PENDING) | _AWAITS_RELEASE


def expire(item: Approval) -> None:
    """End an item that is undecided or has not run. `item` is then current, whoever got there first."""
    _end(item, "The request expired before anybody decided it.")


def expire_as_overtaken(item: Approval) -> None:
    """The rules have let the same call through. Left in the queue, it could be approved and run a second time."""
    _end(item, OVERTAKEN, was_overtaken=True, resolution_reason=OVERTAKEN)


def expire_if_overdue(item: Approval) -> Approval:
    if item.is_overdue:
        expire(item)
    return item


def expire_overdue(project_id: str = "") -> None:
    overdue = Approval.objects.filter(_UNSPENT, expires_at__lte=clock.now())
    if project_id:
        overdue = overdue.filter(project_id=project_id)
    for item in overdue:
        expire(item)


def flag_unreported() -> None:
    """A call that was handed out and never heard of again may or may not have happened."""
    silent = Approval.objects.filter(status=Status.APPROVED, outcome="")
    silent.filter(released_at__lt=clock.now() - REPORTING_TIME).update(outcome=Outcome.UNKNOWN)


@transaction.atomic
def _end(item: Approval, why: str, **changes: object) -> None:
    unspent = Approval.objects.filter(_UNSPENT, pk=item.pk)
    has_ended = unspent.update(status=Status.EXPIRED, resolved_at=clock.now(), **changes)
    item.refresh_from_db()
    if has_ended:
        record_resolution(item)
        close_undecided_hold(item.id, why)
