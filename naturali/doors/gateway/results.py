"""The results in a request's messages, and the turns whose calls they answer."""

import re
from collections.abc import Container

from naturali.agents.models import Agent
from naturali.core import sql
from naturali.core.errors import Invalid
from naturali.doors.gateway.caller import Caller
from naturali.turns import pipeline
from naturali.turns.doors import Door
from naturali.turns.driving.loop import result_message
from naturali.turns.messages import Message, call_ids_of, result_of
from naturali.turns.models import Generation
from naturali.turns.storing import replace_input
from naturali.turns.turn import Turn
from naturali.turns.upstream.finding import found_with, other_owner

_MINTED_ID = re.compile(r"call_([A-Za-z0-9]{16})_\d+")
_LOOKED_BACK = 500  # results; an older one has been taken by an earlier request


def mint_call_id(turn: Turn, number: int) -> str:
    """The id names its turn, so a request that answers it needs no other state to find the way back."""
    return f"call_{turn.id.removeprefix('gen_')}_{number}"


def continue_turn(agent: Agent, messages: list[Message], caller: Caller, repeat_key: str) -> Turn | None:
    """The waiting turn whose calls these messages end by answering, with those results taken.

    System messages may come with the results. A user message begins a new turn, so that rules read it.
    So does another customer's name, or they would get what was recalled for the first.
    """
    ending = _after_last_speaker(messages)
    results = _results_by_id(ending)
    if not results:
        return None
    turn_id = _turn_named_by(list(results)[-1])
    generation = _find_turn(agent, turn_id) if turn_id else None
    if generation is None or other_owner(generation, end_user=caller.end_user, tenant=caller.tenant):
        return None
    turn = Turn(generation)
    with turn.saving():
        turn.lock()
        if not _answers_latest_calls(turn, results):
            return None
        if not pipeline.resume_turn(turn, repeat_key=repeat_key):
            return None
        pipeline.name_end_user(turn, end_user=caller.end_user, tenant=caller.tenant)
        if _take_results(turn, results):
            turn.transcript.output += [message for message in ending if message["role"] != "tool"]
        turn.note_changed("output")
        if replace_input(turn.generation, messages[: _first_own_index(turn, messages)]):
            turn.note_changed("input")
    return turn


def take_passed_results(agent: Agent, messages: list[Message], caller: Caller) -> None:
    """Results that the conversation has moved on from are recorded, and their turns end there."""
    results = _results_by_id(messages)
    ours = [call_id for call_id in results if _turn_named_by(call_id)]
    if not ours:
        return
    latest = ours[-_LOOKED_BACK:]
    statement = f"""
        SELECT attempt.generation_id
        FROM turns_toolcall AS attempt JOIN turns_generation AS turn ON turn.id = attempt.generation_id
        WHERE attempt.project_id = %s AND attempt.call_id IN ({sql.placeholders(latest)})
        AND attempt.outcome = '' AND CAST(turn.agent_id AS text) = %s ORDER BY attempt.id
    """
    turn_ids = sql.column(statement, [agent.project_id, *latest, agent.id])
    for turn_id in dict.fromkeys(turn_ids):  # each once, oldest first
        turn = Turn.load(turn_id)
        with turn.saving():
            turn.lock()
            was_waiting = pipeline.resume_turn(turn)
            pipeline.name_end_user(turn, end_user=caller.end_user, tenant=caller.tenant)
            _take_results(turn, results)
            if was_waiting:
                pipeline.complete_turn(turn, finish_reason="tool_calls")


def provider_ids_beyond(agent: Agent, messages: list[Message], known: Container[str]) -> dict[str, str]:
    """By ours, for calls in a record that is not replayed: another agent's, or one under another name."""
    turn_ids = [_turn_named_by(call_id) for call_id in _results_by_id(messages) if call_id not in known]
    latest = next(filter(None, reversed(turn_ids)), None)  # whose record has the earlier ones too
    if latest is None:
        return {}
    generation = Generation.objects.filter(pk=latest, project_id=agent.project_id).first()
    found = generation and found_with(generation)
    return found.record.ids if found else {}


def _find_turn(agent: Agent, turn_id: str) -> Generation | None:
    statement = "SELECT * FROM turns_generation WHERE CAST(project_id AS text) = %s AND id = %s"
    generation = sql.first_row(Generation, statement, [agent.project_id, turn_id])
    if generation is None or (generation.agent_id, generation.door) != (agent.id, Door.GATEWAY):
        return None
    generation.agent = agent
    return generation


def _after_last_speaker(messages: list[Message]) -> list[Message]:
    """The results and system messages that follow the last message of the user or the assistant."""
    start = 0
    for index, message in enumerate(messages):
        if message["role"] in ("assistant", "user"):
            start = index + 1
    return messages[start:]


def _results_by_id(messages: list[Message]) -> dict[str, Message]:
    return {message["tool_call_id"]: message for message in messages if message["role"] == "tool"}


def _turn_named_by(call_id: str) -> str:
    match = _MINTED_ID.fullmatch(call_id)
    return f"gen_{match[1]}" if match else ""


def _answers_latest_calls(turn: Turn, results: dict[str, Message]) -> bool:
    """With nothing awaited, this is the retry of a request that the provider failed."""
    delivered = turn.allowed_calls
    awaited = {attempt.call_id for attempt in turn.awaited_calls}
    if not delivered or delivered[-1].call_id not in results:
        return False
    if missing := awaited - set(results):
        raise Invalid(f"These tool calls have no result: {', '.join(sorted(missing))}.", field="messages")
    return True


def _take_results(turn: Turn, results: dict[str, Message]) -> bool:
    """Whether any was new to the turn's model."""
    answered = [attempt for attempt in turn.unanswered_calls if attempt.call_id in results]
    for attempt in answered:
        message = results[attempt.call_id]
        if not attempt.outcome:
            pipeline.save_result(turn, attempt, result_of(message))
        if attempt.edited_arguments is not None:
            message = result_message(attempt)
        turn.transcript.output.append(message)
    return bool(answered)


def _first_own_index(turn: Turn, messages: list[Message]) -> int:
    """Where the turn's own exchanges start. From there on our record, which has the hidden ones too, is used."""
    for index, message in enumerate(messages):
        if any(_turn_named_by(call_id) == turn.id for call_id in _call_ids_in(message)):
            return index
    return len(messages)


def _call_ids_in(message: Message) -> list[str]:
    if message["role"] == "tool":
        return [message["tool_call_id"]]
    return call_ids_of(message)
