"""From a chat completion request to the turn that it begins or continues."""

import re
from dataclasses import dataclass

from django.db import transaction

from naturali.agents.chat import Json
from naturali.agents.models import Agent
from naturali.agents.services.conversations import resolve_conversation
from naturali.core.actor import Actor
from naturali.core.errors import Invalid
from naturali.turns import pipeline
from naturali.turns.hosted.runner import awaited_calls
from naturali.turns.messages import Message, check_messages, check_tools, result_of, tool_message
from naturali.turns.model_calls import replace_input
from naturali.turns.models import Door, Generation
from naturali.turns.turn import Turn

_MINTED_ID = re.compile(r"call_([A-Za-z0-9]{16})_\d+")


@dataclass(frozen=True)
class Caller:
    end_user: str = ""
    tenant: str = ""
    conversation: str = ""


def mint_call_id(turn: Turn, number: int) -> str:
    """The id names its turn, so a request that answers it needs no other state to find the way back."""
    return f"call_{turn.id.removeprefix('gen_')}_{number}"


def check_request(body: Json) -> None:
    """Refuse what would let a call reach the client unchecked. Anything else is the provider's to judge."""
    if not check_messages(body.get("messages")):
        raise Invalid("messages must not be empty.", field="messages")
    check_tools(body.get("tools") or [])
    if body.get("n") not in (None, 1):
        raise Invalid("Naturali gates one choice a request: n must be 1.", field="n")
    if body.get("functions") or body.get("function_call"):
        raise Invalid("Naturali cannot gate the deprecated `functions`. Use `tools`.", field="functions")


def continue_turn(agent: Agent, messages: list[Message]) -> Turn | None:
    """The waiting turn whose calls these messages end by answering, with those results taken."""
    results = _final_results(messages)
    turn_id = _turn_named_by(next(iter(results), ""))
    for generation in Generation.objects.filter(pk=turn_id, agent=agent, door=Door.GATEWAY):
        turn = Turn(generation)
        with transaction.atomic():
            if _answers_latest_calls(turn, results) and pipeline.resume_turn(turn):
                _take_results(turn, results)
                replace_input(turn, messages[: _first_own_index(turn, messages)])
                return turn
    return None


def begin_turn(actor: Actor, agent: Agent, body: Json, caller: Caller) -> Turn:
    owner = {"end_user": caller.end_user, "tenant": caller.tenant}
    conversation = (
        resolve_conversation(actor=actor, reference=caller.conversation, **owner)
        if caller.conversation
        else None
    )
    request = pipeline.TurnRequest(
        agent=agent,
        door=Door.GATEWAY,
        messages=body["messages"],
        tools=body.get("tools") or [],
        conversation=conversation,
        end_user=caller.end_user,
        tenant=caller.tenant,
        metadata=body["metadata"] if isinstance(body.get("metadata"), dict) else None,
    )
    return pipeline.begin_turn(actor=actor, request=request)


def _final_results(messages: list[Message]) -> dict[str, Message]:
    results = {}
    for message in reversed(messages):
        if message["role"] != "tool":
            break
        results[message["tool_call_id"]] = message
    return results


def _turn_named_by(call_id: str) -> str:
    match = _MINTED_ID.fullmatch(call_id)
    return f"gen_{match[1]}" if match else ""


def _answers_latest_calls(turn: Turn, results: dict[str, Message]) -> bool:
    """With nothing awaited, this is the retry of a request that the provider failed."""
    turn.lock()
    delivered = [attempt.call_id for attempt in turn.attempts if attempt.decision == "allow"]
    awaited = {attempt.call_id for attempt in awaited_calls(turn)}
    if not delivered or delivered[-1] not in results:
        return False
    if missing := awaited - set(results):
        raise Invalid(f"These tool calls have no result: {', '.join(sorted(missing))}.", field="messages")
    return True


def _take_results(turn: Turn, results: dict[str, Message]) -> None:
    for attempt in awaited_calls(turn):
        message = results[attempt.call_id]
        pipeline.record_result(turn, attempt, result_of(message))
        edited = attempt.edited_arguments is not None
        turn.transcript.output.append(
            tool_message(attempt.call_id, pipeline.model_result(attempt)) if edited else message
        )
    turn.transcript.save(update_fields=["output"])


def _first_own_index(turn: Turn, messages: list[Message]) -> int:
    """Where the turn's own exchanges start. From there on our record, which has the hidden ones too, is used."""
    for index, message in enumerate(messages):
        ids = [call["id"] for call in message.get("tool_calls") or []] or [message.get("tool_call_id")]
        if any(_turn_named_by(str(id)) == turn.id for id in ids):
            return index
    return len(messages)
