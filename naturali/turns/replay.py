"""Run a recorded turn through the pipeline again, under today's rules.

A replay calls no model and no tool, files no approval and writes no memory. It only leaves a trace.
"""

from typing import Any

from naturali.core.actor import Actor, Can
from naturali.core.errors import Conflict
from naturali.turns import history, pipeline
from naturali.turns.messages import Message, check_messages, tool_message, written_calls
from naturali.turns.models import Decision, Door, Generation
from naturali.turns.selectors import access_turn
from naturali.turns.turn import Turn

# These are found out again by the pipeline; any other event came from the caller.
_OWN_EVENTS = ("retrieval.", "tool.failed")


def replay_turn(
    *, actor: Actor, generation_id: str, user_text: str | None = None, output: list[Message] | None = None
) -> Generation:
    """`user_text` replaces the latest user message, and `output` the messages that the turn added."""
    source = access_turn(actor, generation_id, Can.REVIEW)
    output = check_messages(source.transcript.output if output is None else output)
    turn = pipeline.begin_turn(actor=actor, request=_request(source, user_text))
    results = {}
    for written in written_calls(output):
        attempt = pipeline.gate_call(turn, written.request)
        if attempt.made and written.answered and not _was_stopped(source, written.request.id):
            pipeline.record_result(turn, attempt, written.result, is_error=written.is_error)
        elif attempt.decision != Decision.ALLOW:
            results[attempt.call_id] = pipeline.model_result(attempt) or {"status": attempt.decision}
    turn.transcript.output = [_with_result(message, results) for message in output]
    pipeline.complete_turn(turn)
    return turn.generation


def _request(source: Turn, user_text: str | None) -> pipeline.TurnRequest:
    recorded = source.generation
    if recorded.agent is None or recorded.erased_at:
        why = "its text was erased" if recorded.erased_at else "its agent was deleted"
        raise Conflict(f"This turn cannot be replayed, because {why}.", code="NOT_REPLAYABLE")
    messages = list(source.transcript.input)
    if user_text is not None and user_text != recorded.user_text:
        messages = [*messages[: recorded.input_index], {"role": "user", "content": user_text}]
    return pipeline.TurnRequest(
        agent=recorded.agent,
        door=Door.REPLAY,
        messages=messages,
        tool_names=recorded.tool_names,
        end_user=recorded.end_user,
        tenant=recorded.tenant,
        events=[event for event in recorded.events if not event.startswith(_OWN_EVENTS)],
        metadata=recorded.metadata,
        source="replay",
        initiator=recorded,
        history=history.earlier_calls(recorded, as_of_its_start=True),
    )


def _was_stopped(source: Turn, call_id: str) -> bool:
    """Then the result in its messages is our refusal, not the tool's answer."""
    decisions = {attempt.decision for attempt in source.attempts if attempt.call_id == call_id}
    return bool(decisions) and decisions <= {Decision.BLOCK, Decision.HOLD}


def _with_result(message: Message, results: dict[str, Any]) -> Message:
    call_id = message.get("tool_call_id")
    return tool_message(call_id, results[call_id]) if call_id in results else message
