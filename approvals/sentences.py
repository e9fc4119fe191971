"""An item of the queue in one line."""

from django.utils.text import capfirst

from approvals.call_words import describe_call
from approvals.models import Approval, Status
from naturali.core.text import shorten


def headline(item: Approval) -> str:
    """Such as "Support wants to issue a refund of 240 for order 1042"."""
    waits = item.status == Status.PENDING
    if item.is_proposal:
        what = "changing a rule" if item.changed_rule_id else "a new rule"
        if item.stops_asking:
            what = "asking about fewer requests"
        elif item.gathers_answers:
            what = "teaching a rule"
        verb = "proposes" if waits else "proposed"
    else:
        what = describe_call(item.tool_name, item.reviewed_arguments if waits else item.arguments)
        verb = "wants to" if waits else "asked to"
    return f"{item.requested_by} {verb} {what}"


def summary(item: Approval) -> str:
    """What is asked, without who asks, for a list."""
    if item.is_proposal and item.erased_at:
        return "A proposed rule (erased)"
    if item.stops_asking:
        return shorten(f"Stop asking? {item.reasoning}", 120)
    if item.gathers_answers:
        return shorten(item.reasoning, 120)
    if item.is_proposal:
        rule = item.final_rule
        return shorten(rule.get("title") or rule.get("action") or "Change a rule", 120)
    call = call_heading(item.tool_name, item.reviewed_arguments)
    if item.erased_at:
        return f"{call} (erased)"
    return call


def call_heading(name: str, arguments: object) -> str:
    """Such as "Issue a refund of 240 for order 1042"."""
    return capfirst(describe_call(name, arguments))
