"""What gated calls and calls reported afterwards have in common."""

from collections.abc import Sequence
from dataclasses import replace

from naturali.turns.facts import Call
from naturali.turns.messages import CallRequest
from naturali.turns.models import Decision, ToolCall
from naturali.turns.stages import Ruling, all_stages
from naturali.turns.turn import Turn

_STRICTNESS = [Decision.ALLOW, Decision.HOLD, Decision.BLOCK]


def new_attempt(turn: Turn, request: CallRequest) -> ToolCall:
    attempt = ToolCall(
        project_id=turn.project_id,
        generation=turn.generation,
        position=len(turn.attempts),
        call_id=request.id,
        name=request.name,
        arguments=turn.masker.mask(request.arguments),
        assistant_text=turn.masker.mask(request.assistant_text),
        parallel_calls=request.parallel_calls,
    )
    attempt.batch, attempt.message_index = _place(turn, attempt)
    return attempt


def _place(turn: Turn, attempt: ToolCall) -> tuple[int, int]:
    """Its batch and its message's index. Calls arrive one by one, so it may share the previous call's message."""
    if not turn.attempts:
        return 0, turn.transcript.input_count
    previous = turn.attempts[-1]
    calls_in_message = attempt.position - previous.batch
    same_message = previous.parallel_calls == attempt.parallel_calls
    has_room = calls_in_message < previous.parallel_calls
    if same_message and has_room:
        return previous.batch, previous.message_index
    after_its_results = previous.message_index + 1 + calls_in_message
    return attempt.position, after_its_results


def ask_stages(turn: Turn, call: Call) -> list[Ruling]:
    return [masked_ruling(turn, stage.rule_on_call(turn, call)) for stage in all_stages()]


def masked_ruling(turn: Turn, ruling: Ruling) -> Ruling:
    """Checks read the real text, and may quote it."""
    if not (ruling.reason or ruling.evidence):
        return ruling
    mask = turn.masker.mask_quoting
    return replace(ruling, reason=mask(ruling.reason), evidence=mask(ruling.evidence))


def strictest(rulings: Sequence[Ruling]) -> Ruling:
    return max(rulings, key=lambda ruling: _STRICTNESS.index(ruling.decision), default=Ruling())


def announce_attempt(turn: Turn, attempt: ToolCall, rulings: Sequence[Ruling]) -> None:
    turn.add_step("turns.call", attempt.name, {"call": attempt.pk})
    for stage, own in zip(all_stages(), rulings, strict=True):
        stage.record_call(turn, attempt, own)
