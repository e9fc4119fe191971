"""Plays recorded conversations through the pipeline. They are judged and traced, and have no other effect."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from memory.services.runs import queue_rules
from naturali.agents.models import Agent, Conversation
from naturali.agents.services.conversations import append_message, erased_reference
from naturali.core import clock
from naturali.core.actor import Actor, Can
from naturali.doors.imports.spans import turn_spans
from naturali.turns import pipeline
from naturali.turns.doors import Door
from naturali.turns.messages import new_user_text, written_calls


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
        conversation = _find_or_create(actor, recorded)
        if conversation.is_importing:
            tally.turns += _play(actor, agent, conversation, recorded, extract)
            tally.imported += 1
        else:
            tally.skipped += 1
    return tally


def _find_or_create(actor: Actor, recorded: dict[str, Any]) -> Conversation:
    """One that was erased is found too, so that importing it again does not bring it back."""
    reference = erased_reference(actor.project_id, recorded["id"])
    erased = Conversation.objects.filter(project_id=actor.project_id, external_id=reference)
    if known := erased.exclude(external_id="").first():
        return known
    conversation, _ = Conversation.objects.get_or_create(
        project_id=actor.project_id,
        external_id=recorded["id"],
        defaults={
            "end_user": recorded.get("end_user", ""),
            "tenant": recorded.get("tenant", ""),
            "is_importing": True,
            "created_at": recorded.get("created_at") or clock.now(),
        },
    )
    return conversation


def _play(
    actor: Actor, agent: Agent, conversation: Conversation, recorded: dict[str, Any], extract: bool
) -> int:
    """Returns the number of turns."""
    messages, tools = recorded["messages"], recorded.get("tools", [])
    spans = list(turn_spans(messages))
    called = []
    if not tools:  # then its calls are all that we know of the tools on offer
        called = sorted({call.request.name for call in written_calls(messages)})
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
