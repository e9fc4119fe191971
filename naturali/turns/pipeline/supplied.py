"""The calls in the history that a caller sends, squared with what we know of them."""

from typing import Any

from naturali.core.text import canonical_json
from naturali.turns.doors import RERUN_DOORS
from naturali.turns.facts import PastCall
from naturali.turns.history import past_call
from naturali.turns.masking import masker_of
from naturali.turns.messages import Message, WrittenCall, written_calls
from naturali.turns.models import Generation, Outcome, ToolCall, is_ok
from naturali.turns.pipeline.results import is_our_notice


def supplied_calls(messages: list[Message], turn: Generation) -> list[PastCall]:
    """Empty once the conversation has calls on our own record, which then speaks for it."""
    if (
        turn.conversation_id
        and ToolCall.objects.filter(generation__conversation=turn.conversation_id).exists()
    ):
        return []
    calls = written_calls(messages)
    attempts = _attempts_like(calls, turn)
    made = []
    for call in calls:
        attempt = attempts.get(_key(call.request.id, call.request.name, call.request.arguments))
        if attempt and not attempt.made:  # the history also lists the attempts that we blocked or held
            continue
        if attempt and _knows_better(attempt, call, turn):
            made.append(past_call(attempt))
        else:
            made.append(_as_written(call))
    return made


def calls_as_written(messages: list[Message]) -> list[PastCall]:
    """Taken at the messages' word, with no look at our records."""
    return list(map(_as_written, written_calls(messages)))


def _attempts_like(calls: list[WrittenCall], turn: Generation) -> dict[str, ToolCall]:
    attempts = ToolCall.objects.filter(
        project_id=turn.project_id,
        call_id__in={call.request.id for call in calls},
        generation__agent=turn.agent_id,
        generation__end_user=turn.end_user,
    ).exclude(generation__door__in=RERUN_DOORS)
    light = attempts.order_by("id").defer("result", "assistant_text", "reason")
    reveal = masker_of(turn).reveal
    return {_key(each.call_id, each.name, reveal(each.arguments)): each for each in light}


def _key(call_id: str, name: str, arguments: Any) -> str:
    return canonical_json([call_id, name, arguments])


def _knows_better(attempt: ToolCall, call: WrittenCall, turn: Generation) -> bool:
    """It was released after its hold, a person has found out how it went, or its result came with a flag."""
    if call.result is None:
        return False
    has_other_outcome = attempt.outcome not in ("", call.result.outcome)
    if has_other_outcome and masker_of(turn).same(attempt.result, call.result.value):
        return True
    return call.result.outcome == Outcome.UNKNOWN or is_our_notice(call.result.value, attempt.approval_id)


def _as_written(call: WrittenCall) -> PastCall:
    arguments = call.request.arguments if isinstance(call.request.arguments, dict) else {}
    if call.result is None:
        return PastCall(call.request.name, arguments)
    return PastCall(call.request.name, arguments, call.result.value, is_ok(call.result.outcome))
