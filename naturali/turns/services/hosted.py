from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from django.db import transaction

from naturali.agents.models import Agent, Conversation
from naturali.agents.toolbox import offered_tools
from naturali.core import clock
from naturali.core.actor import Actor, Can
from naturali.core.errors import Conflict, Invalid
from naturali.jobs.outbox import enqueue
from naturali.turns import pipeline, repeats
from naturali.turns.doors import Door
from naturali.turns.driving.loop import result_message
from naturali.turns.driving.model_calls import provider_of
from naturali.turns.hosted.runner import definitions
from naturali.turns.messages import SYSTEM_ROLES, Message, check_messages
from naturali.turns.models import Decision, Generation, ToolCall
from naturali.turns.parts.reading import read_values
from naturali.turns.pipeline.begin import IDLE_LIMIT
from naturali.turns.turn import Turn


def start_turn(
    *, actor: Actor, agent: Agent, messages: list[Message], arrived_at: datetime | None = None, **options: Any
) -> Turn:
    """Begin a hosted turn, for `run_turn`, `stream_turn` or `run_later`. `options` are those of `TurnRequest`."""
    actor.require(Can.RUN)
    provider_of(agent)
    if any(message["role"] in SYSTEM_ROLES for message in check_messages(messages)):
        raise Invalid(
            "A system message is not accepted here. Set the agent's instructions.", field="messages"
        )
    system = []
    if agent.instructions:
        system.append({"role": "system", "content": agent.instructions})
    request = pipeline.TurnRequest(
        agent=agent,
        door=Door.HOSTED,
        messages=[*system, *messages],
        tools=definitions(offered_tools(agent)),
        **options,
    )
    if not (request.idempotency_key or request.source):
        conversation_id = request.conversation.id if request.conversation else None
        party = [request.end_user, request.tenant, conversation_id]
        request.repeat_key = repeats.key_of(agent, Door.HOSTED, party, messages, request.metadata)
        asked_at = arrived_at or clock.now()
        if undelivered := repeats.find_undelivered(agent.project_id, request.repeat_key, asked_at):
            return undelivered
    return pipeline.begin_turn(actor=actor, request=request)


@transaction.atomic(savepoint=False)
def run_later(turn: Turn) -> None:
    """It may wait long for a worker, which is no sign that it was abandoned."""
    waiting = Generation.objects.filter(pk=turn.id, status=Generation.Status.IN_PROGRESS, claimed=False)
    waiting.update(expires_at=clock.now() + IDLE_LIMIT)
    enqueue("turns.run_hosted", turn.id, project_id=turn.project_id, key=turn.id)


def start_conversation_turn(
    *, actor: Actor, agent: Agent, conversation: Conversation, **options: Any
) -> Turn:
    """Answer the messages that the conversation already holds."""
    messages = conversation_history(conversation)
    if not messages:
        raise Invalid("This conversation has no message to answer yet.")
    return start_turn(
        actor=actor,
        agent=agent,
        messages=messages,
        conversation=conversation,
        input_is_stored=True,
        **options,
    )


def start_continuation(*, initiator: Turn, note: str, events: Sequence[str] = (), **options: Any) -> Turn:
    """Tell the agent of a finished turn what has happened since, such as a reviewer's decision."""
    earlier = initiator.generation
    provider_of(earlier.agent)
    assert earlier.agent is not None
    if earlier.conversation:
        messages = conversation_history(earlier.conversation)
        history = None
    else:
        messages = [each for each in initiator.transcript.input if each["role"] not in SYSTEM_ROLES]
        messages += _without_unanswered_calls(initiator.transcript.output)
        history = initiator.made_calls
    return start_turn(
        actor=initiator.actor,
        agent=earlier.agent,
        messages=messages,
        conversation=earlier.conversation,
        end_user=earlier.end_user,
        tenant=earlier.tenant,
        metadata=earlier.metadata,
        initiator=earlier,
        note=note,
        events=events,
        history=history,
        **options,
    )


@transaction.atomic
def submit_tool_outputs(
    *,
    actor: Actor,
    turn: Turn,
    outputs: Mapping[str, Any],
    error_flags: Mapping[str, bool | None] | None = None,
) -> None:
    """Give a paused turn the results of its client tools, by call id. Then run it again."""
    actor.require(Can.RUN)
    turn.lock()
    if turn.generation.door != Door.HOSTED or not pipeline.resume_turn(turn):
        raise Conflict("This turn is not waiting for tool outputs.", code="GENERATION_NOT_WAITING")
    turn.reload_transcript()
    unanswered = turn.unanswered_calls
    needed = [attempt.call_id for attempt in turn.awaited_calls]
    missing = set(needed) - outputs.keys()
    unknown = outputs.keys() - {attempt.call_id for attempt in unanswered}
    if missing or unknown:
        ids = ", ".join(needed)
        raise Invalid(f"Send one output for each of these calls, and no other: {ids}.", field="tool_outputs")
    for attempt in unanswered:
        if not attempt.outcome:
            is_error = (error_flags or {}).get(attempt.call_id)
            pipeline.record_result(turn, attempt, outputs[attempt.call_id], is_error=is_error)
        turn.transcript.output.append(result_message(attempt))
    turn.note_changed("output")
    turn.flush()


def conversation_history(conversation: Conversation) -> list[Message]:
    """Its messages, with the tool calls behind each hosted reply, so that the agent recalls what it looked up."""
    history: list[Message] = []
    released = _released_results(conversation)
    said = list(conversation.messages.select_related("generation__transcript"))
    turns = [message.generation for message in said if hasattr(message, "generation")]
    read_values([turn.transcript for turn in turns], "output")
    for message in said:
        generation = getattr(message, "generation", None)
        if generation and generation.door_traits.runs_tools and generation.transcript.output:
            for added in generation.transcript.output:
                call = (generation.id, added.get("tool_call_id"))
                history.append(released.get(call, added))
        elif message.content:
            history.append({"role": message.role, "content": message.content})
    return history


def _released_results(conversation: Conversation) -> dict[tuple[str, str | None], Message]:
    """By turn and call id. The transcript of a call that was held, and ran later, says only that it waits."""
    calls = ToolCall.objects.filter(generation__conversation=conversation, decision=Decision.HOLD)
    return {(call.generation_id, call.call_id): result_message(call) for call in calls.exclude(outcome="")}


def _without_unanswered_calls(output: list[Message]) -> list[Message]:
    """Providers refuse a call without its result, which a turn that failed or paused can leave behind."""
    for index in reversed(range(len(output))):
        if calls := output[index].get("tool_calls"):
            results = sum(message["role"] == "tool" for message in output[index:])
            if results < len(calls):
                return output[:index]
            break
    return output
