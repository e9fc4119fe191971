from typing import Any

from django.db import transaction

from naturali.agents.services.conversations import erased_reference
from naturali.core import clock, sql
from naturali.core.errors import Conflict, Invalid
from naturali.turns.counting.record import count_call, note_failure, uncount_call
from naturali.turns.models import Outcome, ToolCall
from naturali.turns.stages import all_stages
from naturali.turns.tool_results import ToolResult, parse_result, read_result
from naturali.turns.turn import Turn


@transaction.atomic
def report_result(turn: Turn, call_id: str, output: Any, *, is_error: bool | None = None) -> str:
    """A caller's result for the nearest call with this id. Returns the instructions that it adds."""
    result = read_result(output, is_error=is_error)
    turn.lock()
    ids = (call_id, erased_reference(turn.project_id, call_id))
    named = [attempt for attempt in reversed(turn.attempts) if attempt.call_id in ids]
    if not named:
        raise Invalid(f"This turn has no tool call with the id {call_id}.", code="TOOL_CALL_NOT_FOUND")
    for attempt in named:
        if attempt.made and not attempt.outcome:
            return save_result(turn, attempt, result)
    latest = named[0]
    is_same = turn.masker.same(latest.result, turn.masker.mask(parse_result(output)))
    has_found_out = is_error is not None or not is_same
    if latest.outcome == Outcome.UNKNOWN and has_found_out:
        return save_result(turn, latest, result)
    if is_same:  # a retry, or our own answer handed back
        return ""
    if latest.made:
        raise Conflict("This call already has another result.", code="TOOL_RESULT_ALREADY_REPORTED")
    raise Conflict("This call was not allowed to run, so it has no result.", code="TOOL_CALL_NOT_ALLOWED")


def record_result(turn: Turn, attempt: ToolCall, output: Any, *, is_error: bool | None = None) -> str:
    """`take_result`, for a tool's output as it came."""
    return take_result(turn, attempt, read_result(output, is_error=is_error))


@transaction.atomic(savepoint=False)
def take_result(turn: Turn, attempt: ToolCall, result: ToolResult) -> str:
    """Save the result of a call that was made. Returns the instructions that it adds."""
    turn.lock()
    return save_result(turn, attempt, result)


def save_result(turn: Turn, attempt: ToolCall, result: ToolResult) -> str:
    """`take_result`, within the turn's lock."""
    if is_our_notice(result.value, attempt.approval_id):
        return ""
    attempt.result = None if turn.generation.erased_at else turn.masker.mask(result.value)
    attempt.outcome = result.outcome
    attempt.settled_from = max(len(turn.attempts), attempt.batch + attempt.parallel_calls)
    attempt.finished_at = clock.now()
    sql.update(attempt, ["result", "outcome", "settled_from", "finished_at"])
    if attempt.outcome == Outcome.FAILED:
        note_failure(attempt)
    del turn.attempts  # read again when asked for, with this result
    added = [stage.record_result(turn, attempt) for stage in all_stages()]
    if turn.generation.is_open and not attempt.ok:
        added.append(raise_event(turn, "tool.failed"))
    turn.flush()
    return "\n\n".join(filter(None, added))


def is_our_notice(result: Any, approval_id: str) -> bool:
    """A call released after a hold still has "pending approval" as its result in the caller's messages."""
    if not approval_id or not isinstance(result, dict):
        return False
    is_notice = result.get("status") in ("pending_approval", "already_released")
    return is_notice and result.get("approval_id") == approval_id


def record_release(attempt: ToolCall, arguments: dict[str, Any]) -> None:
    """A held attempt was approved and handed out to run, so later calls count it as made."""
    attempt.made, attempt.result = True, None
    attempt.edited_arguments = None if arguments == attempt.arguments else arguments
    attempt.save(update_fields=["made", "result", "edited_arguments"])
    count_call(attempt, clock.now())


def withdraw_release(attempt: ToolCall, notice: dict[str, Any]) -> None:
    """The request never left, so the attempt waits again, with this as its result."""
    attempt.made = False
    attempt.edited_arguments = None
    attempt.result = notice
    attempt.save(update_fields=["made", "result", "edited_arguments"])
    uncount_call(attempt)


def raise_event(turn: Turn, name: str) -> str:
    """Within the turn's lock. Returns the instructions that the event adds."""
    if name in turn.generation.events:
        return ""
    before = len(turn.transcript.instructions)
    turn.add_event(name)
    for stage in all_stages():
        stage.react(turn, name)
    turn.generation.save(update_fields=["events"])
    turn.note_changed("instructions")
    return turn.transcript.instructions[before:].strip()
