from datetime import timedelta

from django import template
from django.utils.safestring import SafeString

from approvals import sentences
from approvals.models import Approval, Status
from naturali.core import clock
from naturali.turns.models import Outcome, ToolCall
from naturali.web.templatetags.ui import badge

register = template.Library()
register.filter("headline", sentences.headline)
register.filter("summary", sentences.summary)

_SOON = timedelta(hours=2)
_NOT_APPROVED: dict[str, tuple[str, str]] = {
    Status.PENDING: ("Waiting", "warn"),
    Status.REJECTED: ("Rejected", "danger"),
    Status.CANCELLED: ("Cancelled", "neutral"),
}
_OUTCOMES: dict[str, tuple[str, str]] = {
    Outcome.SUCCEEDED: ("Approved and run", "ok"),
    Outcome.FAILED: ("Approved, but failed", "danger"),
    Outcome.UNKNOWN: ("Outcome unknown", "warn"),
    "": ("Approved, running", "accent"),
}


@register.simple_tag
def state(item: Approval) -> SafeString:
    label, tone = _state(item)
    return badge(item.status, label, tone=tone)


@register.filter
def call_summary(call: ToolCall) -> str:
    return sentences.call_heading(call.name, call.final_arguments)


@register.filter
def expires_soon(item: Approval) -> bool:
    lifetime = item.expires_at - item.created_at
    return item.expires_at - clock.now() < min(_SOON, lifetime / 2)


def _state(item: Approval) -> tuple[str, str]:
    if item.is_overdue or item.status == Status.EXPIRED:
        return "Expired", "neutral"
    if item.status != Status.APPROVED:
        return _NOT_APPROVED[item.status]
    if item.is_proposal:
        return "Accepted", "ok"
    if item.awaits_release:
        return "Approved, not yet run", "accent"
    return _OUTCOMES[item.outcome]
