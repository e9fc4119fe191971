from typing import Any

from django.db import transaction

from naturali.core import clock
from naturali.core.errors import Conflict, Invalid
from naturali.turns.messages import looks_failed, parse_result
from naturali.turns.models import ToolCall
from naturali.turns.stages import all_stages
from naturali.turns.turn import Turn


@transaction.atomic
def report_result(turn: Turn, call_id: str, output: Any, *, is_error: bool = False) -> str:
    """A caller's result for the nearest call with this id. Returns the instructions that it adds."""
    turn.lock()
    named = [attempt for attempt in reversed(turn.attempts) if attempt.call_id == call_id]
    if not named:
        raise Invalid(f"This turn has no tool call with the id {call_id}.", code="TOOL_CALL_NOT_FOUND")
    for attempt in named:
        if attempt.made and attempt.ok is None:
            return record_result(turn, attempt, output, is_error=is_error)
    if named[0].result == parse_result(output):  # a retry, or our own answer handed back
        return ""
    if named[0].made:
        raise Conflict("This call already has another result.", code="TOOL_RESULT_ALREADY_REPORTED")
    raise Conflict("This call was not allowed to run, so it has no result.", code="TOOL_CALL_NOT_ALLOWED")


@transaction.atomic(savepoint=False)
def record_result(turn: Turn, attempt: ToolCall, output: Any, *, is_error: bool = False) -> str:
    """Save the result of a call that was made. Returns the instructions that it adds."""
    result = parse_result(output)
    if _is_our_notice(attempt, result):
        return ""
    turn.lock()
    attempt.result = None if turn.generation.erased_at else result
    attempt.ok = not (is_error or looks_failed(attempt.result))
    attempt.settled_from = max(len(turn.attempts), attempt.batch + attempt.parallel_calls)
    attempt.finished_at = clock.now()
    attempt.save(update_fields=["result", "ok", "settled_from", "finished_at"])
    del turn.attempts
    for stage in all_stages():
        stage.record_result(turn, attempt)
    added = raise_event(turn, "tool.failed") if turn.generation.is_open and not attempt.ok else ""
    turn.flush()
    return added


def _is_our_notice(attempt: ToolCall, result: Any) -> bool:
    """A call released after a hold still has "pending approval" as its result in the caller's messages."""
    return (
        bool(attempt.approval_id)
        and isinstance(result, dict)
        and result.get("approval_id") == attempt.approval_id
        and result.get("status") in ("pending_approval", "already_released")
    )


def record_release(attempt: ToolCall, arguments: dict[str, Any]) -> None:
    """A held attempt was approved and handed out to run, so later calls count it as made."""
    attempt.made, attempt.result = True, None
    attempt.edited_arguments = None if arguments == attempt.arguments else arguments
    attempt.save(update_fields=["made", "result", "edited_arguments"])


def raise_event(turn: Turn, name: str) -> str:
    """Within the turn's lock. Returns the instructions that the event adds."""
    if name in turn.generation.events:
        return ""
    before = len(turn.transcript.instructions)
    turn.add_event(name)
    for stage in all_stages():
        stage.react(turn, name)
    turn.generation.save(update_fields=["events"])
    turn.transcript.save(update_fields=["instructions"])
    return turn.transcript.instructions[before:].strip()
