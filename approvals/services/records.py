"""What each change to an item leaves behind: a notification, and a step in its turn's trace."""

from approvals.models import Approval
from approvals.notices import path_of
from approvals.serializers.approvals import ApprovalSerializer
from approvals.spans import export_wait
from naturali.core.models import NAME_LENGTH
from naturali.notifications.models import Event
from naturali.notifications.services.announcing import announce
from naturali.turns.models import Step


def announce_item(item: Approval) -> None:
    """It has been filed."""
    _announce(item, Event.APPROVAL_CREATED)


def announce_progress(item: Approval) -> None:
    """It still waits, after an approval or an edit, or for other people than before."""
    _announce(item, Event.APPROVAL_PROGRESSED)


def announce_reminder(item: Approval) -> None:
    _announce(item, Event.APPROVAL_EXPIRING)


def record_resolution(item: Approval) -> None:
    _announce(item, Event.APPROVAL_RESOLVED)
    export_wait(item)
    if item.generation_id is None:
        return
    data = {
        "approval_id": item.id,
        "status": item.status,
        "by": item.resolved_by_name,
        "reason": item.resolution_reason,
        "edited_arguments": item.edited_arguments,
    }
    Step.objects.create(
        project_id=item.project_id,
        generation_id=item.generation_id,
        kind="approvals.decision",
        title=f"{item.status.capitalize()}: {item}"[:NAME_LENGTH],
        data=data,
    )


def _announce(item: Approval, event: Event) -> None:
    data = dict(ApprovalSerializer(item).data)
    announce(project_id=item.project_id, event=event, data=data, path=path_of(item))
