"""Sending a call that has passed the gate to the tool that runs it."""

from datetime import timedelta
from functools import partial
from typing import Any

from django.db.models import Q, QuerySet

from naturali.agents.calling import OutcomeUnknown, run_tool
from naturali.agents.toolbox import OfferedTool
from naturali.core import clock
from naturali.core.errors import ServiceError
from naturali.telemetry import tracing
from naturali.turns import spans
from naturali.turns.doors import DOORS_THAT_RUN_TOOLS
from naturali.turns.models import Generation, Outcome, ToolCall
from naturali.turns.tool_results import ToolResult, read_result
from naturali.turns.turn import Turn

_RETRY_TIME = timedelta(hours=24)


def send_call(turn: Turn, offer: OfferedTool, arguments: dict[str, Any], idempotency_key: str) -> ToolResult:
    """Raises `ServiceError`, which `result_of_error` turns into a result."""
    started = clock.now()

    def export(result: ToolResult) -> None:
        describe = partial(spans.describe_tool_run, offer.name, arguments, result, started)
        tracing.export(turn.generation.trace_context, describe, turn.masker.mask)

    real = turn.masker.reveal(arguments)
    try:
        output = run_tool(offer.tool, real, action=offer.action, idempotency_key=idempotency_key)
    except ServiceError as error:
        export(result_of_error(error))
        raise
    result = read_result(output)
    export(result)
    return result


def result_of_error(error: ServiceError) -> ToolResult:
    if isinstance(error, OutcomeUnknown):
        return unknown_result(error.message)
    return ToolResult({"error": error.message}, Outcome.FAILED)


def unknown_result(why: str) -> ToolResult:
    told = {"status": "unknown", "error": why, "advice": "It may have taken effect, so do not repeat it."}
    return ToolResult(told, Outcome.UNKNOWN)


CUT_OFF = unknown_result("Naturali stopped while this call was under way.")


def idempotency_key_of(turn: Turn, attempt: ToolCall) -> str:
    """The retry of a call whose outcome is unknown keeps that call's key, so that the tool acts once."""
    first = attempt
    for earlier in _same_calls_before(turn, attempt):
        if earlier.outcome != Outcome.UNKNOWN:
            break
        first = earlier
    return attempt.approval_id or first.approval_id or f"{first.generation_id}-{first.position}"


def _same_calls_before(turn: Turn, attempt: ToolCall) -> list[ToolCall]:
    """Newest first."""
    made = ToolCall.objects.filter(
        generation__in=_related_turns(turn.generation), made=True, name=attempt.name
    )
    earlier = made.filter(pk__lt=attempt.pk).defer("result").order_by("-pk")
    return [each for each in earlier if turn.masker.same(each.final_arguments, attempt.final_arguments)]


def _related_turns(turn: Generation) -> QuerySet[Generation]:
    """This turn, the one that it continues, those of its conversation, and its customer's recent ones."""
    related = Q(pk__in=[turn.id, turn.initiator_id])
    if turn.conversation_id:
        related |= Q(conversation_id=turn.conversation_id)
    if turn.end_user:
        customer = Q(project_id=turn.project_id, end_user=turn.end_user, tenant=turn.tenant)
        related |= customer & Q(door__in=DOORS_THAT_RUN_TOOLS, occurred_at__gt=clock.now() - _RETRY_TIME)
    return Generation.objects.filter(related)
