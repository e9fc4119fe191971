"""The pieces of what a client gets for one request, however many rounds it took."""

from collections.abc import Sequence
from typing import Any

from approvals.selectors import held_before
from naturali.agents.chat import Json
from naturali.agents.dialects.base import TOOL_CALLS, Answer
from naturali.turns.driving.model_calls import ModelReply
from naturali.turns.messages import Message
from naturali.turns.models import Decision
from naturali.turns.turn import Turn
from naturali.turns.upstream.log import Log
from naturali.turns.upstream.stored_form import read_record


def last_reply_of(replies: Sequence[ModelReply]) -> Json:
    """The client pays for the hidden rounds too, so their usage is added to it."""
    if not replies:  # an approved call was delivered without asking the model
        return {}
    bodies = [reply.native.body for reply in replies]
    if not isinstance(bodies[-1].get("usage"), dict):
        return bodies[-1]
    usage: Json = {}
    for body in bodies:
        if isinstance(body.get("usage"), dict):
            usage = _added(usage, body["usage"])
    return bodies[-1] | {"usage": usage}


def hold_notice(turn: Turn) -> Json:
    """Empty unless a call waits for a person: one of this turn or, for a client that resumes, of an earlier one."""
    held = [each.approval_id for each in turn.attempts if each.decision == Decision.HOLD and not each.made]
    if _is_resumed(turn):
        held += held_before(turn.generation).waiting().values_list("pk", flat=True)
    if not held:
        return {}
    return {"naturali": {"generation_id": turn.id, "pending_approval_ids": list(dict.fromkeys(held))}}


def _is_resumed(turn: Turn) -> bool:
    return not turn.generation.input_text or any(each.approval_id and each.made for each in turn.attempts)


def own_answer_id(turn: Turn, log: Log) -> str:
    return f"{log.dialect.id_prefix}{turn.id}_{len(turn.transcript.output)}"


def repeated_answer(turn: Turn, log: Log) -> Answer:
    """The one that left this turn waiting. Its text has passed the rules."""
    dialect, record = log.dialect, read_record(turn.generation)
    message = turn.masker.reveal(last_message(turn))
    answer_id = own_answer_id(turn, log)
    calls = [dialect.own_call(log.asked, call) for call in message["tool_calls"]]
    if record and record.last_answer and record.head.dialect == dialect.name:
        answer_id, calls = record.last_answer["id"], record.last_answer["calls"]
    words = dialect.own_words(message["content"], answer_id) if message.get("content") else []
    awaited = [
        dialect.call_item(calls, each.call_id, turn.masker.reveal(each.edited_arguments))
        for each in turn.awaited_calls
    ]
    return Answer(answer_id, added=[*words, *awaited], finish_reason=TOOL_CALLS, extras=hold_notice(turn))


def last_message(turn: Turn) -> Message:
    return next(message for message in reversed(turn.transcript.output) if message["role"] == "assistant")


def _added(total: Any, more: Any) -> Any:
    """Counts add up, at any depth. Of anything else the later one stands."""
    if isinstance(total, dict) and isinstance(more, dict):
        return total | {key: _added(total.get(key), value) for key, value in more.items()}
    if isinstance(total, int) and isinstance(more, int):
        return total + more
    return more
