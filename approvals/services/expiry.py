from django.db import transaction
from django.db.models import Q

from approvals.models import Approval, Origin, Status
from approvals.services.records import record_resolution
from naturali.core import clock
from naturali.turns.doubts import REPORTING_TIME
from naturali.turns.models import Outcome
from wiki.services.verdicts import close_undecided_hold

_UNSPENT = Q(status=Status.PENDING) | Q(
    status=Status.APPROVED, origin=Origin.TOOL_CALL, released_at=None, outcome=""
)


@transaction.atomic
def expire(item: Approval, reason: str = "") -> None:
    """End an item that is undecided or has not run. `item` is then current, whoever got there first."""
    changes = {"resolution_reason": reason} if reason else {}
    unspent = Approval.objects.filter(_UNSPENT, pk=item.pk)
    changed = unspent.update(status=Status.EXPIRED, resolved_at=clock.now(), **changes)
    item.refresh_from_db()
    if changed:
        record_resolution(item)
        close_undecided_hold(item.id, reason or "The request expired before anybody decided it.")


def expire_if_overdue(item: Approval) -> Approval:
    if item.is_overdue:
        expire(item)
    return item


def expire_overdue(project_id: str = "") -> None:
    overdue = Approval.objects.filter(_UNSPENT, expires_at__lte=clock.now())
    for item in overdue.filter(project_id=project_id) if project_id else overdue:
        expire(item)


def flag_unreported() -> None:
    """A call that was handed out and never heard of again may or may not have happened."""
    silent = Approval.objects.filter(status=Status.APPROVED, outcome="")
    silent.filter(released_at__lt=clock.now() - REPORTING_TIME).update(outcome=Outcome.UNKNOWN)
