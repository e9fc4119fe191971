"""What each change to an item leaves behind: a notification, and a step in its turn's trace."""

from approvals.models import Approval, Status
from approvals.sentences import headline
from approvals.serializers.approvals import ApprovalSerializer
from approvals.spans import export_wait
from naturali.core.models import NAME_LENGTH
from naturali.notifications.services import announce
from naturali.turns.models import Step


def announce_item(item: Approval) -> None:
    event, subject = "approval.created", headline(item)
    if item.status != Status.PENDING:
        event, subject = "approval.resolved", f"{item.status.capitalize()}: {subject}"
    announce(
        project_id=item.project_id,
        event=event,
        data=dict(ApprovalSerializer(item).data),
        subject=subject,
        path=f"/p/{item.project_id}/approvals/{item.id}",
    )


def record_resolution(item: Approval) -> None:
    announce_item(item)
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


def announce_progress(item: Approval) -> None:
    """After an approval that does not yet settle the item."""
