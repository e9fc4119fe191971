"""What email and Slack say of an item in the queue."""

from collections.abc import Iterator
from datetime import datetime

from approvals.call_words import describe_call
from approvals.models import Approval
from approvals.routing import Team, standing_of
from approvals.sentences import headline, summary
from naturali.notifications.notices import Notice


class ItemNotices:
    def find(self, project_id: str, about_id: str) -> Notice | None:
        item = Approval.objects.waiting().filter(project_id=project_id, pk=about_id).first()
        if item is None:
            return None
        return _notice(item, Team(project_id))

    def for_digest(self, project_id: str, user_id: str, since: datetime) -> Iterator[Notice]:
        team = Team(project_id)
        for item in Approval.objects.waiting().filter(project_id=project_id).order_by("expires_at"):
            notice = _notice(item, team)
            if user_id in notice.readers:
                yield notice


def path_of(item: Approval) -> str:
    return f"/p/{item.project_id}/approvals/{item.id}"


def _notice(item: Approval, team: Team) -> Notice:
    standing = standing_of(item, team)
    return Notice(
        sentence=_sentence(item),
        path=path_of(item),
        readers={person.id: person.name for person in standing.awaited},
        waits_for=standing.waits_for,
        approvals_given=standing.given,
        approvals_needed=standing.needed,
        expires_at=item.expires_at,
        was_reminded=item.reminded_at is not None,
    )


def _sentence(item: Approval) -> str:
    if item.is_proposal:
        return f"{headline(item)}: {summary(item)}"
    if item.pending_arguments is not None:
        edited = describe_call(item.tool_name, item.pending_arguments)
        return f"{item.requested_by} wants to {edited} (as edited by a reviewer)"
    return headline(item)
