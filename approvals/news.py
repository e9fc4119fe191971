"""Telling an agent, at the start of its next turn, what became of the calls that were held."""

from django.db.models import F, Q

from approvals.models import Approval, ApprovalQuerySet, Status
from approvals.selectors import held_before, ready_to_run, was_ever_held
from naturali.core import clock
from naturali.core.text import as_text, shorten
from naturali.turns.models import Door
from naturali.turns.turn import Turn
from wiki.engine.wording import quote

_EVENTS: dict[str, str] = {Status.REJECTED: "approval.rejected", Status.EXPIRED: "approval.expired"}
# An item that ends before its time was overtaken by the call itself, which is no news to the agent.
_LAPSED = Q(status=Status.EXPIRED, resolved_at__gte=F("expires_at"))
_MOST = 10


def tell_news(turn: Turn) -> None:
    if not was_ever_held(turn.generation):
        return
    items = list(_untold(turn)[:_MOST])
    for item in items:
        turn.add_event(_EVENTS[item.status])
    if turn.generation.door == Door.TURNS_API:  # the other doors make an approved call themselves
        items += ready_to_run(turn.generation, turn.generation.tool_names)[:_MOST]
    if not items:
        return
    lines = [_line(item) for item in items]
    turn.add_instructions(
        "\n- ".join(["News of calls that you made earlier, which waited for approval:", *lines])
    )
    turn.add_step("approvals.news", "Reviewers' decisions", {"lines": lines})


def mark_told(turn: Turn) -> None:
    """Only once the turn completes: if it fails, the next one is told instead."""
    if set(_EVENTS.values()) & set(turn.generation.events):
        heard = _untold(turn).filter(resolved_at__lte=turn.generation.created_at)[:_MOST]
        Approval.objects.filter(pk__in=[item.pk for item in heard]).update(told_at=clock.now())


def _untold(turn: Turn) -> ApprovalQuerySet:
    return held_before(turn.generation).filter(
        Q(status=Status.REJECTED) | _LAPSED, told_at=None, erased_at=None
    )


def _line(item: Approval) -> str:
    call = f"{item.tool_name} {shorten(as_text(item.final_arguments), 500)}"
    if item.status == Status.REJECTED:
        reason = quote(item.resolution_reason)
        return f"A reviewer rejected {call}, so it was not made. Their reason: {reason}"
    if item.status == Status.EXPIRED:
        return f"The request for {call} expired, so it was not made."
    return f"A reviewer approved {call}. It has not been made yet: call it again with these arguments."
