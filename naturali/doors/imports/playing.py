"""Plays recorded conversations through the pipeline. They are judged and traced, and have no other effect."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from memory.services.runs import queue_rules
from naturali.agents.models import Agent, Conversation
from naturali.agents.services.conversations import append_message, erased_reference
from naturali.core import clock
from naturali.core.actor import Actor, Can
from naturali.turns import pipeline
from naturali.turns.doors import Door
from naturali.turns.messages import Message, new_user_text, written_calls


@dataclass
class Tally:
    imported: int = 0
    skipped: int = 0
    turns: int = 0


def import_conversations(
    *, actor: Actor, agent: Agent, conversations: Iterable[dict[str, Any]], extract: bool = False
) -> Tally:
    """Each is a validated `RecordedConversationSerializer`. With `extract`, memory rules read the turns."""
    actor.require(Can.MANAGE)
    tally = Tally()
    for recorded in conversations:
        conversation = _open(actor, recorded)
        if conversation.is_importing:
            tally.turns += _play(actor, agent, conversation, recorded, extract)
            tally.imported += 1
        else:
            tally.skipped += 1
    return tally


def turn_spans(messages: list[Message]) -> Iterator[tuple[int, int]]:
    """Where each turn's output starts and ends: a run of assistant and tool messages. A greeting is no turn."""
    start, has_input = None, False
    for index, message in enumerate([*messages, {"role": "user"}]):
        if message["role"] == "user":
            if start is not None:
                yield start, index
            start, has_input = None, True
        elif start is None and message["role"] == "assistant" and (has_input or message.get("tool_calls")):
            start = index


def _open(actor: Actor, recorded: dict[str, Any]) -> Conversation:
    reference = erased_reference(actor.project_id, recorded["id"])
    erased = Conversation.objects.filter(project_id=actor.project_id, external_id=reference)
    if known := erased.exclude(external_id="").first():
        return known
    defaults = {name: recorded.get(name, "") for name in ("end_user", "tenant")}
    return Conversation.objects.get_or_create(
        project_id=actor.project_id,
        external_id=recorded["id"],
        defaults=defaults | {"is_importing": True, "created_at": recorded.get("created_at") or clock.now()},
    )[0]


def _play(
    actor: Actor, agent: Agent, conversation: Conversation, recorded: dict[str, Any], extract: bool
) -> int:
    messages, tools = recorded["messages"], recorded.get("tools", [])
    spans = list(turn_spans(messages))
    called = [] if tools else sorted({call.request.name for call in written_calls(messages)})
    for start, end in spans:
        request = pipeline.TurnRequest(
            agent=agent,
            door=Door.IMPORT,
            source="import",
            messages=messages[:start],
            tools=tools,
            tool_names=called,
            conversation=conversation,
            occurred_at=conversation.created_at + timedelta(milliseconds=start),  # keeps the turns in order
            idempotency_key=f"import:{conversation.id}:{start}",  # an interrupted import goes on from here
        )
        turn = pipeline.begin_turn(actor=actor, request=request)
        pipeline.complete_turn(turn, messages[start:end])
        if extract:
            queue_rules(turn.generation)
    finished = Conversation.objects.filter(pk=conversation.pk, is_importing=True).update(is_importing=False)
    if finished and (last_words := new_user_text(messages)):
        append_message(conversation, "user", last_words)
    return len(spans)
