"""The last decisions on calls like a held one, and on its customer's."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from approvals.briefing.likeness import arguments_likeness, overlap
from approvals.briefing.rule_fields import Place, below
from approvals.briefing.sheets import describe_briefly
from approvals.call_words import label
from approvals.models import Approval, Origin, Status
from approvals.sentences import call_heading

_COMPARED = 100  # the latest decisions on the tool, among which the likest are sought
_SHOWN = 3
_CHANGES_SHOWN = 2
_COLUMNS = (
    *("origin", "status", "tool_name", "arguments", "edited_arguments", "rule_ids"),
    *("resolved_at", "resolved_by_name", "resolution_reason"),
)


@dataclass(frozen=True)
class Precedent:
    item: Approval

    @property
    def request(self) -> str:
        """As the agent made it."""
        return call_heading(self.item.tool_name, self.item.arguments)

    @property
    def changes(self) -> list[str]:
        """Such as "Amount changed to 50"."""
        before, after = self.item.readable_arguments, self.item.edited_arguments
        if after is None:
            return []
        changed = sorted(name for name in before | after if before.get(name) != after.get(name))
        return [
            f"{label(name)} changed to {describe_briefly(after.get(name))}"
            for name in changed[:_CHANGES_SHOWN]
        ]


@dataclass(frozen=True)
class Precedents:
    of_customer: Sequence[Precedent]  # newest first
    similar: Sequence[Precedent]  # likest first, without those of `of_customer`


def precedents_of(item: Approval, read: Sequence[Place]) -> Precedents:
    """`read` are the fields that the holding rules read."""
    of_customer = list(_of_the_customer(item)[:_SHOWN])
    latest = _decided(project_id=item.project_id, tool_name=item.tool_name)[:_COMPARED]
    arguments_read = {place[0] for place in below(read, "args")}
    others = [other for other in latest if other not in of_customer]
    others.sort(key=lambda other: _likeness(item, other, arguments_read), reverse=True)
    return Precedents(list(map(Precedent, of_customer)), list(map(Precedent, others[:_SHOWN])))


def _decided(**columns: str) -> QuerySet[Approval]:
    """Newest first. A call that was approved and then never run has expired, and keeps its reviewer."""
    calls = Approval.objects.filter(origin=Origin.TOOL_CALL, erased_at=None, **columns)
    decided = calls.filter(resolved_at__isnull=False).exclude(
        Q(resolved_by_name="") | Q(status=Status.CANCELLED)
    )
    return decided.only(*_COLUMNS).order_by("-resolved_at")


def _of_the_customer(item: Approval) -> QuerySet[Approval]:
    """One who has no name is known only within their conversation."""
    if item.end_user:
        return _decided(project_id=item.project_id, end_user=item.end_user, tenant=item.tenant)
    if item.conversation_id:  # which is of one project. Told which, SQLite would read all of its decisions.
        return _decided(conversation_id=item.conversation_id)
    return Approval.objects.none()


def _likeness(item: Approval, other: Approval, arguments_read: set[str]) -> float:
    """Rounded, so that of two calls that are about as alike the later one comes first."""
    arguments = arguments_likeness(item.readable_arguments, other.readable_arguments, arguments_read)
    return round(arguments + overlap(set(item.rule_ids), set(other.rule_ids)), 1)
