from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import dropwhile
from typing import Any

from django.db import IntegrityError, transaction

from naturali.agents.models import Agent, Conversation
from naturali.agents.services.conversations import append_input, join_conversation, require_open
from naturali.core import clock
from naturali.core.actor import Actor, Can
from naturali.core.crypto import digest
from naturali.core.errors import Conflict, Invalid
from naturali.core.ids import new_id
from naturali.core.text import canonical_json, text_of
from naturali.embeddings import Vector
from naturali.jobs.leases import LEASE
from naturali.masking.masker import unseal
from naturali.masking.stand_ins import forms_of, keyed
from naturali.turns import history, messages, seen_tools, spans, storing, threads
from naturali.turns.doors import Door
from naturali.turns.facts import PastCall
from naturali.turns.gaps import Gap
from naturali.turns.messages import Message
from naturali.turns.models import Generation, SeenTool, Transcript
from naturali.turns.parts.saving import Draft
from naturali.turns.pipeline.supplied import supplied_calls
from naturali.turns.series import Series
from naturali.turns.stages import BuiltinTool, Moment, all_stages, look_ups_at
from naturali.turns.turn import Turn

# How long a caller may leave a turn open, say while a person decides, before the sweep fails it.
IDLE_LIMIT = timedelta(hours=25)


@dataclass(kw_only=True)
class TurnRequest:
    agent: Agent
    door: Door
    messages: list[Message]  # the system prompt, history and new input
    tools: list[dict[str, Any]] = field(default_factory=list)  # OpenAI definitions
    tool_names: Sequence[str] = ()  # tools on offer whose definitions we already know
    conversation: Conversation | None = None
    end_user: str = ""
    tenant: str = ""
    events: Sequence[str] = ()
    metadata: dict[str, Any] | None = None
    idempotency_key: str = ""
    repeat_key: str = ""  # see `naturali.turns.repeats`
    source: str = ""
    initiator: Generation | None = None
    occurred_at: datetime | None = None
    gap: Gap | None = None
    ids: tuple[str, str] | None = None  # its own and its trace's, if it takes the place of a deleted turn
    # Our own words to the model, after `messages`. They are not the user's, so no rule or extractor reads them.
    note: str = ""
    history: Sequence[PastCall] | None = None  # in place of the calls in `messages`
    input_is_stored: bool = False  # the conversation already holds the new input
    offers_builtin_tools: bool = True
    embed: Callable[[str], Vector] | None = None  # the embedder's own, for a caller that has worked ahead
    series: Series | None = None  # for a caller that plays the turns of a recording


@dataclass
class PreparedTurn:
    """Every stage has run, and nothing is written yet."""

    turn: Turn
    request: TurnRequest
    draft: Draft
    changed_tools: list[SeenTool]

    def save(self) -> Turn:
        """Within a transaction."""
        _save(self.turn, self.request, self.draft)
        seen_tools.save_tools(self.changed_tools)
        return self.turn


def begin_turn(*, actor: Actor, request: TurnRequest) -> Turn:
    """Run every stage, then save the turn and what they added in one short transaction."""
    functions = _check(actor, request)
    if repeat := _find_repeat(request):
        return repeat
    prepared = _prepare(request, functions)
    try:
        with transaction.atomic():
            return prepared.save()
    except IntegrityError:
        if repeat := _find_repeat(request):  # the same key, at the same moment
            return repeat
        raise


def prepare_turn(*, actor: Actor, request: TurnRequest) -> PreparedTurn:
    """The first half of `begin_turn`, for a turn that is over and is saved and completed in one transaction."""
    return _prepare(request, _check(actor, request))


def _check(actor: Actor, request: TurnRequest) -> list[dict[str, Any]]:
    """Returns the definitions of its tools."""
    actor.require(Can.REVIEW if request.door.traits.is_rerun else Can.RUN)
    checked = request.series.count_known(request.messages) if request.series else 0
    messages.check_messages(request.messages, start=checked)
    return messages.check_tools(request.tools)


def _prepare(request: TurnRequest, functions: list[dict[str, Any]]) -> PreparedTurn:
    defined_names = [function["name"] for function in functions]
    turn = _new_turn(request, [*request.tool_names, *defined_names])
    turn.found.ask(look_ups_at(turn, Moment.BEGIN))
    for stage in all_stages():
        stage.begin(turn)
    changed_tools = seen_tools.changed_tools(request.agent, functions)
    draft = storing.draft_transcript(turn.generation, turn.series.stored)
    turn.series.stored = draft.beginning
    return PreparedTurn(turn, request, draft, changed_tools)


def builtin_tools(turn: Turn) -> list[BuiltinTool]:
    return [tool for stage in all_stages() for tool in stage.offer_tools(turn)]


def builtin_definitions(turn: Turn, *, only_chosen: bool = False) -> list[dict[str, Any]]:
    return [
        messages.tool_definition(tool.name, tool.description, tool.parameters)
        for tool in builtin_tools(turn)
        if tool.name in turn.transcript.builtin_tools and (tool.is_chosen or not only_chosen)
    ]


def keep_answering(turn: Turn, definitions: Sequence[dict[str, Any]]) -> None:
    """A chat's tools cannot change, so the model may call a built-in one that has been switched off since."""
    transcript = turn.transcript
    names = [each["function"]["name"] for each in definitions]
    if switched_off := [name for name in names if name not in transcript.builtin_tools]:
        transcript.builtin_tools += switched_off
        transcript.save(update_fields=["builtin_tools"])


def _new_turn(request: TurnRequest, tool_names: list[str]) -> Turn:
    turn = Turn(_new_generation(request), request.embed, request.series)
    masked = _take_input(turn, request)
    turn.generation.transcript = _new_transcript(turn, request, masked, turn.series.real)
    turn.attempts, turn.withheld = [], []
    threads.place_in_thread(turn.generation, turn.series.exchanges)
    if turn.generation.is_live and request.offers_builtin_tools:
        turn.transcript.builtin_tools = [
            tool.name for tool in builtin_tools(turn) if tool.name not in tool_names
        ]
    turn.transcript.tool_names = [*tool_names, *turn.transcript.builtin_tools]
    if _starts_conversation(request):
        turn.add_event("conversation.started")
    title = "Reviewer's decision" if request.note else "Input"
    turn.add_step("turns.input", title, {})
    return turn


def _take_input(turn: Turn, request: TurnRequest) -> list[Message]:
    """Fill in what the turn's row holds of the request's words. Returns its messages, masked."""
    generation, masker = turn.generation, turn.masker
    if request.conversation:
        masker.learn(unseal(request.conversation.kept_values))
    if request.note or request.door.traits.is_rerun:
        masker.adopt(request.initiator)
    turn.series.read(masker, request.messages)
    masked = turn.series.masked
    generation.metadata = masker.mask(request.metadata)
    masker.renew()
    if (latest := messages.last_user_index(masked)) is not None:
        generation.user_text, generation.input_index = text_of(masked[latest].get("content")), latest
    if not request.note:
        generation.input_text = messages.new_user_text(masked)
    if request.idempotency_key:
        generation.request_hash = masker.guard(_fingerprint(request))
    return masked


def _new_transcript(
    turn: Turn, request: TurnRequest, masked: list[Message], real: list[Message]
) -> Transcript:
    transcript = Transcript(project_id=request.agent.project_id)
    transcript.input = list(masked)
    if request.note:
        transcript.input.append({"role": "user", "content": turn.masker.mask(request.note)})
    transcript.sent_items, transcript.sent_entries, transcript.client_history = [], [], []
    transcript.input_count = len(transcript.input)
    transcript.prior_calls = history.dump_calls(_supplied_history(turn, request, real))
    if turn.masker.values or request.history:  # else they are from messages with nothing to mask
        transcript.prior_calls = turn.masker.mask(transcript.prior_calls)
    return transcript


def _new_generation(request: TurnRequest) -> Generation:
    is_new_input = not request.door.traits.is_past and not request.initiator
    if request.conversation and is_new_input:
        require_open(request.conversation)
    id, trace_id = request.ids or (new_id(Generation.id_prefix), new_id("trace"))
    return Generation(
        id=id,
        project_id=request.agent.project_id,
        trace_id=trace_id,
        agent=request.agent,
        agent_name=request.agent.name,
        door=request.door,
        source=request.source,
        initiator=request.initiator,
        expires_at=clock.now() + _time_to_start(request),
        idempotency_key=request.idempotency_key,
        repeat_key=request.repeat_key and keyed(request.repeat_key),
        conversation=request.conversation,
        end_user=_owner(request, "end_user"),
        tenant=_owner(request, "tenant"),
        events=list(dict.fromkeys(request.events)),
        masked_kinds=request.agent.project.masked_kinds,
        trace_context=spans.place_turn(request.door, request.initiator),
        gap=request.gap or "",
        occurred_at=request.occurred_at or clock.now(),
    )


def _time_to_start(request: TurnRequest) -> timedelta:
    """A turn that we drive is run or queued at once, unless we crash. A continuation's job finds it again."""
    is_ours = request.door.traits.drives_model and not request.note
    return LEASE if is_ours else IDLE_LIMIT


def _owner(request: TurnRequest, name: str) -> str:
    """The `end_user` or the `tenant`: as the request gives it, or else as its conversation has it."""
    given: str = getattr(request, name)
    inherited: str = getattr(request.conversation, name, "")
    if given and inherited and given != inherited:
        raise Invalid(f"This conversation belongs to another {name.replace('_', ' ')}.", field=name)
    return given or inherited


def _starts_conversation(request: TurnRequest) -> bool:
    if request.initiator or _has_answered_user(request.messages):
        return False
    return request.conversation is None or not request.conversation.generations.exists()


def _has_answered_user(said: list[Message]) -> bool:
    """A greeting before the user's first message is no answer."""
    from_the_user_on = dropwhile(lambda message: message["role"] != "user", said)
    return any(message["role"] == "assistant" for message in from_the_user_on)


def _supplied_history(turn: Turn, request: TurnRequest, real: list[Message]) -> Sequence[PastCall]:
    if request.history is not None:
        return request.history
    return supplied_calls(real, turn.generation) if turn.series.has_calls else []


def _save(turn: Turn, request: TurnRequest, draft: Draft) -> None:
    generation = turn.generation
    if request.conversation:
        join_conversation(
            request.conversation,
            agent_id=request.agent.id,
            end_user=generation.end_user,
            tenant=generation.tenant,
        )
        if generation.input_text and not request.input_is_stored:
            append_input(request.conversation, generation.input_text)
    generation.changed_at = clock.now()
    draft.write_parts()
    turn.keep(generation, turn.transcript)
    turn.flush()


def _find_repeat(request: TurnRequest) -> Turn | None:
    if not request.idempotency_key:
        return None
    # Excluding the empty key is what lets SQLite use the partial index.
    keyed = Generation.objects.filter(project_id=request.agent.project_id).exclude(idempotency_key="")
    generation = keyed.filter(idempotency_key=request.idempotency_key).first()
    if generation is None:
        return None
    if generation.request_hash not in forms_of(_fingerprint(request)):
        raise Conflict(
            "This idempotency_key was used for a different request.", code="IDEMPOTENCY_KEY_REUSED"
        )
    turn = Turn(generation)
    turn.is_repeat = True
    return turn


def _fingerprint(request: TurnRequest) -> str:
    # A conversation's stored messages are no part of the request: by the retry, they hold its reply.
    sent = [] if request.input_is_stored else request.messages
    said = [message for message in sent if message["role"] not in messages.SYSTEM_ROLES]
    conversation_id = request.conversation.id if request.conversation else None
    identity = [
        request.agent.id,
        request.door,
        said,
        request.end_user,
        request.tenant,
        list(request.events),
        request.metadata,
        conversation_id,
    ]
    return digest(canonical_json(identity))
