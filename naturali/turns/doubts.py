"""Calls that may or may not have taken effect, for a person to look up in the other system."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet

from naturali.core import clock
from naturali.core.actor import Actor, Can
from naturali.core.errors import Conflict, NotFound
from naturali.projects.audit import record_event
from naturali.turns import pipeline
from naturali.turns.doors import DOORS_THAT_RUN_TOOLS, LIVE_DOORS
from naturali.turns.models import Generation, Outcome, ToolCall
from naturali.turns.tool_results import ToolResult
from naturali.turns.turn import Turn

REPORTING_TIME = timedelta(hours=1)  # how long a caller has to say how a call went


def calls_in_doubt(project_id: str) -> QuerySet[ToolCall]:
    """Those that we sent ourselves, and those that use up a limit. An approved call is listed as its approval."""
    unsettled = ToolCall.objects.filter(project_id=project_id, made=True, outcome__in=["", Outcome.UNKNOWN])
    sent_by_us = Q(generation__door__in=DOORS_THAT_RUN_TOOLS)
    unanswered = Q(outcome=Outcome.UNKNOWN) & (Q(is_limited=True) | sent_by_us)
    unreported = Q(is_limited=True, created_at__lt=clock.now() - REPORTING_TIME)
    return unsettled.filter(
        unanswered | unreported, approval_id="", generation__door__in=LIVE_DOORS, generation__erased_at=None
    )


@transaction.atomic
def settle_call(*, actor: Actor, call_number: int, happened: bool) -> None:
    """A call that did not go through no longer counts towards a limit."""
    actor.require(Can.REVIEW)
    attempt = ToolCall.objects.filter(project_id=actor.project_id, pk=call_number).first()
    if attempt is None:
        raise NotFound("This project has no such call.")
    turn = Turn.load(attempt.generation_id)
    turn.lock()
    if not calls_in_doubt(actor.project_id).filter(pk=attempt.pk).exists():
        raise Conflict("The outcome of this call is already known.", code="TOOL_RESULT_ALREADY_REPORTED")
    is_waiting = turn.generation.status == Generation.Status.REQUIRES_ACTION
    if is_waiting and attempt in turn.awaited_calls:
        pipeline.fail_turn(turn, "Its caller never reported a call's result.", finish_reason="abandoned")
    pipeline.take_result(turn, attempt, finding(actor, happened))
    record_event(actor, "call.outcome_recorded", turn.generation, outcome=attempt.outcome)


def finding(actor: Actor, happened: bool) -> ToolResult:
    if happened:
        return ToolResult(f"{actor.name} checked: the call went through.", Outcome.SUCCEEDED)
    return ToolResult(f"{actor.name} checked: the call did not go through.", Outcome.FAILED)
