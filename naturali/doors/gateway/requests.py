"""From a request to the turn that it begins, continues or repeats."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from naturali.agents.chat import Json
from naturali.agents.dialects.base import Dialect, Request
from naturali.agents.models import Agent, Conversation
from naturali.agents.projections.messages import content_of
from naturali.agents.services.conversations import find_by_reference, resolve_conversation
from naturali.core.access import describe_missing
from naturali.core.actor import Actor
from naturali.core.errors import Invalid, NotFound
from naturali.doors.gateway.caller import Caller
from naturali.doors.gateway.results import continue_turn, provider_ids_beyond, take_passed_results
from naturali.turns import pipeline, repeats
from naturali.turns.doors import Door
from naturali.turns.messages import MAX_MESSAGES, Message, check_count, check_messages, check_tools
from naturali.turns.turn import Turn
from naturali.turns.upstream import finding
from naturali.turns.upstream.finding import Found, Party
from naturali.turns.upstream.log import Log


@dataclass(frozen=True, kw_only=True)
class Incoming:
    agent: Agent
    dialect: Dialect
    request: Request
    caller: Caller
    metadata: Any
    arrived_at: datetime


def check_request(dialect: Dialect, request: Request) -> None:
    """Only what we read. Anything else is the provider's to judge."""
    check_count(len(request.items), MAX_MESSAGES, dialect.items_field)
    check_messages(dialect.project(request.items), field=dialect.items_field)
    check_tools(dialect.tools(request))
    if not (request.items or request.continues_stored or request.parameters.get("prompt")):
        raise Invalid(f"{dialect.items_field} must not be empty.", field=dialect.items_field)


def open_turn(actor: Actor, incoming: Incoming) -> tuple[Turn, Log]:
    """With the record of what the provider was sent before."""
    agent, dialect, request = incoming.agent, incoming.dialect, incoming.request
    conversation = _conversation_of(actor, incoming)
    found = _find_record(incoming, conversation)
    if found:
        if not actor.acts_for(found.generation.agent_id):
            raise NotFound(describe_missing(actor, "history", request.previous_id or request.conversation_id))
        request = finding.with_references_resolved(dialect, request, found.record)
        incoming, conversation = _inheriting(incoming, conversation, found)
    caller, tools = incoming.caller, dialect.tools(request)
    messages = _messages_of(dialect, request, found)
    # The provider's conversation has grown by the reply that was lost, so it is no part of a repeat.
    sent = (
        [request.conversation_id, *_messages_of(dialect, request, None)]
        if request.conversation_id
        else messages
    )
    key = repeats.key_of(agent, Door.GATEWAY, asdict(caller), sent, tools or None)
    turn = repeats.find_undelivered(agent.project_id, key, incoming.arrived_at)
    turn = turn or continue_turn(agent, messages, caller, key)
    if turn is None:
        take_passed_results(agent, messages, caller)
        turn = _begin_turn(actor, incoming, conversation, messages, tools, key)
    elif not request.continues_stored and (found is None or found.generation.id != turn.id):
        found = finding.found_with(turn.generation) or found
    is_usable = found and found.record.head.dialect == dialect.name
    log = Log(dialect, request, found.record if found and is_usable else None, agent.id)
    log.other_ids = provider_ids_beyond(agent, messages, log.record.ids)
    return turn, log


def check_providers_conversation(actor: Actor, dialect: Dialect, id: str) -> None:
    """Agents may share a provider, which would open each one's conversations to the key of another."""
    if actor.agent_ids is not None and not _may_reach(actor, dialect, id):
        raise NotFound(describe_missing(actor, "conversation", id))


def _may_reach(actor: Actor, dialect: Dialect, conversation_id: str) -> bool:
    if turn := finding.last_turn_in(actor.project_id, dialect, conversation_id):
        return actor.acts_for(turn.agent_id)
    ours = find_by_reference(actor.project_id, conversation_id)  # which outlasts its turns
    return ours is None or ours.is_open_to(actor)


def _conversation_of(actor: Actor, incoming: Incoming) -> Conversation | None:
    caller = incoming.caller
    if not caller.conversation:
        return None
    return resolve_conversation(
        actor=actor,
        agent=incoming.agent,
        reference=caller.conversation,
        end_user=caller.end_user,
        tenant=caller.tenant,
    )


def _find_record(incoming: Incoming, conversation: Conversation | None) -> Found | None:
    caller = incoming.caller
    party = Party(
        project_id=incoming.agent.project_id,
        agent_id=incoming.agent.id,
        tenant=caller.tenant or getattr(conversation, "tenant", ""),
        end_user=caller.end_user or getattr(conversation, "end_user", ""),
        conversation_id=getattr(conversation, "id", ""),
    )
    find = finding.find_stored if incoming.request.continues_stored else finding.find_by_history
    return find(party, incoming.dialect, incoming.request)


def _inheriting(
    incoming: Incoming, conversation: Conversation | None, found: Found
) -> tuple[Incoming, Conversation | None]:
    """A history that the provider keeps stays its end user's, also when a request does not name them again."""
    if not incoming.request.continues_stored:
        return incoming, conversation
    caller, earlier = incoming.caller, found.generation
    caller = replace(
        caller, end_user=caller.end_user or earlier.end_user, tenant=caller.tenant or earlier.tenant
    )
    return replace(incoming, caller=caller), conversation or earlier.conversation


def _messages_of(dialect: Dialect, request: Request, found: Found | None) -> list[Message]:
    system = [{"role": "system", "content": content_of(request.system)}] if request.system else []
    left_to_provider = found.record.history if found and request.continues_stored else []
    return [*system, *left_to_provider, *dialect.project(request.items)]


def _begin_turn(
    actor: Actor,
    incoming: Incoming,
    conversation: Conversation | None,
    messages: list[Message],
    tools: list[Json],
    repeat_key: str,
) -> Turn:
    request = pipeline.TurnRequest(
        agent=incoming.agent,
        door=Door.GATEWAY,
        messages=messages,
        tools=tools,
        repeat_key=repeat_key,
        conversation=conversation,
        end_user=incoming.caller.end_user,
        tenant=incoming.caller.tenant,
        metadata=incoming.metadata if isinstance(incoming.metadata, dict) else None,
    )
    return pipeline.begin_turn(actor=actor, request=request)
