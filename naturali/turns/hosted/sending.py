"""Sending a call that has passed the gate to the tool that runs it."""

from typing import Any

from django.db.models import Q

from naturali.agents.calling import OutcomeUnknown, run_tool
from naturali.agents.toolbox import OfferedTool
from naturali.core.errors import ServiceError
from naturali.core.text import canonical_json
from naturali.turns.models import Outcome, ToolCall
from naturali.turns.tool_results import ToolResult, read_result
from naturali.turns.turn import Turn


def send_call(offer: OfferedTool, arguments: dict[str, Any], idempotency_key: str) -> ToolResult:
    """Raises `ServiceError`, which `result_of_error` turns into a result."""
    return read_result(run_tool(offer.tool, arguments, action=offer.action, idempotency_key=idempotency_key))


def result_of_error(error: ServiceError) -> ToolResult:
    if isinstance(error, OutcomeUnknown):
        return unknown_result(error.message)
    return ToolResult({"error": error.message}, Outcome.FAILED)


def unknown_result(why: str) -> ToolResult:
    told = {"status": "unknown", "error": why, "advice": "It may have taken effect, so do not repeat it."}
    return ToolResult(told, Outcome.UNKNOWN)


def idempotency_key_of(turn: Turn, attempt: ToolCall) -> str:
    """The retry of a call whose outcome is unknown keeps that call's key, so that the tool acts once."""
    first = attempt
    if any(past.settled and past.ok is None for past in turn.made_calls):
        for earlier in _same_calls_before(turn, attempt):
            if earlier.outcome != Outcome.UNKNOWN:
                break
            first = earlier
    return attempt.approval_id or first.approval_id or f"{first.generation_id}-{first.position}"


def _same_calls_before(turn: Turn, attempt: ToolCall) -> list[ToolCall]:
    """In this turn, the one that it continues, or its conversation. Newest first."""
    turns = Q(generation_id__in=[turn.id, turn.generation.initiator_id])
    if turn.generation.conversation_id:
        turns |= Q(generation__conversation_id=turn.generation.conversation_id)
    made = ToolCall.objects.filter(turns, name=attempt.name, made=True, pk__lt=attempt.pk).order_by("-pk")
    arguments = canonical_json(attempt.final_arguments)
    return [each for each in made if canonical_json(each.final_arguments) == arguments]
