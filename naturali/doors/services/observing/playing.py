from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from django.db import transaction
from django.db.models import Max

from naturali.agents.models import Agent, Conversation, Message
from naturali.agents.projections.messages import short_digest
from naturali.agents.services.conversations import find_by_reference, is_erased, open_by_reference
from naturali.core import clock
from naturali.core.actor import Actor
from naturali.core.errors import Invalid
from naturali.core.ids import new_id
from naturali.doors.imports.exchanges import Exchange, read_exchanges
from naturali.doors.imports.recording import Recording
from naturali.doors.imports.turns import finish_exchange, request_for
from naturali.doors.models import ObservedTrace, ObservedTurn
from naturali.doors.services.observing import reviews
from naturali.doors.spans.runs import Run, RunTurn
from naturali.doors.spans.span import as_time
from naturali.masking.stand_ins import forms_of, keyed
from naturali.turns import pipeline
from naturali.turns.doors import OBSERVED_DOORS, Door
from naturali.turns.gaps import CAPTURE_STATUS, Gap
from naturali.turns.locking import lock_conversation
from naturali.turns.messages import MAX_TURN_CALLS, check_count, check_messages, check_tools, written_calls
from naturali.turns.models import Generation
from naturali.turns.series import Series
from naturali.turns.services.deleting import withdraw_turns
from naturali.turns.shapes.pieces import Json
from naturali.turns.turn import Turn

_MOST_PROBLEMS = 10


class Erased(Exception):
    """These traces are those of an end user who has been erased."""


@dataclass
class _Planned:
    run: Run
    turn: RunTurn
    recording: Recording
    exchange: Exchange
    digest: str  # of all that it is made from


def play_runs(agent: Agent, group: list[ObservedTrace], runs: list[Run], sessions: dict[str, Series]) -> None:
    """Turns that are as these runs have them stay. From the first that is not, they are made anew under their ids.

    `sessions` has what this job's earlier turns hand on, by their conversations' ids.
    """
    planned = sorted((each for run in runs for each in _plan(run)), key=lambda each: each.turn.start)
    played = list(ObservedTurn.objects.filter(trace__in=group).order_by("occurred_at", "pk"))
    while planned and played and played[0].digest in forms_of(planned[0].digest):
        del planned[0], played[0]
    changed = {id(each.run): each.run for each in planned}
    conversations = {key: _conversation_for(agent, run) for key, run in changed.items()}
    begun = [(own.pk, as_time(each.turn.start)) for each in planned if (own := conversations[id(each.run)])]
    if _take_back(agent, group, played, begun):
        sessions.clear()
    of_runs: dict[int, Series] = defaultdict(Series)
    traces = {trace.trace_id: trace for trace in group}
    for each in planned:
        record = played.pop(0) if played else _new_record()
        record.trace = traces[each.turn.trace_id]
        if conversation := conversations[id(each.run)]:
            series = sessions.pop(conversation.pk, None) or Series()  # not put back if the turn fails
            _play(agent, each, conversation, record, series).hand_on()
            sessions[conversation.pk] = series
        else:
            _play(agent, each, None, record, of_runs[id(each.run)])
    ObservedTurn.objects.filter(pk__in=[record.pk for record in played]).delete()
    reviews.put_back(group)


def _plan(run: Run) -> list[_Planned]:
    """The turns that can be read share one recording."""
    messages, checked, digest = list(run.history), 0, ""
    whole = _recording(run, messages, run.tools)
    planned = []
    for turn in run.turns:
        recording, start = whole, len(messages)
        messages += turn.messages
        try:
            check_messages(messages, start=checked)
            check_tools(run.tools)
            check_count(len(written_calls(turn.messages)), MAX_TURN_CALLS, "tool calls in one turn")
            new, checked = messages[checked:], len(messages)
        except Invalid as error:
            del messages[start:]
            new = _unreadable(error)
            recording, start = _recording(run, new, []), 0
        # It stands for all before it too, through the digest of the turn before.
        digest = short_digest(
            [[digest, new] if digest else new, run.tools, run.session, run.end_user, run.tenant]
        )
        own = read_exchanges(recording.messages[start:], recording.digests)[-1]
        exchange = replace(own, start=start + own.start, end=start + own.end)
        planned.append(_Planned(run, turn, recording, exchange, digest))
    return planned


def _recording(run: Run, messages: list[Json], tools: list[Json]) -> Recording:
    trace_id = run.turns[0].trace_id
    return Recording(id=trace_id, messages=messages, tools=tools, end_user=run.end_user, tenant=run.tenant)


def _unreadable(error: Invalid) -> list[Json]:
    """It still leaves a trace, which says why."""
    failure = {"error": f"This turn could not be recorded: {error.message}", CAPTURE_STATUS: Gap.CONTENT}
    return [{"role": "user", "content": ""}, {"role": "assistant", "content": None, **failure}]


def _new_record() -> ObservedTurn:
    return ObservedTurn(generation_id=new_id(Generation.id_prefix), page_id=new_id("trace"))


def _conversation_for(agent: Agent, run: Run) -> Conversation | None:
    """Never one that the gate reads, where a call that was only reported would count as made."""
    if not run.session:
        return None
    own_mark = short_digest([agent.id, run.end_user, run.tenant])[:8]
    for reference in (run.session, f"{run.session[:240]} ({own_mark})"):
        conversation = find_by_reference(agent.project_id, reference) or _open(agent, run, reference)
        if is_erased(conversation) and (not run.end_user or _began_before_erasure(run, conversation)):
            raise Erased
        if _is_its_own(conversation, agent, run):
            return conversation
    return None


def _began_before_erasure(run: Run, conversation: Conversation) -> bool:
    """Its spans were still on their way."""
    return conversation.generations.filter(erased_at__gte=as_time(run.turns[0].start)).exists()


def _open(agent: Agent, run: Run, reference: str) -> Conversation:
    began = as_time(run.turns[0].start)
    return open_by_reference(agent, reference, end_user=run.end_user, tenant=run.tenant, created_at=began)


def _is_its_own(conversation: Conversation, agent: Agent, run: Run) -> bool:
    pairs = [(conversation.end_user, run.end_user), (conversation.tenant, run.tenant)]
    if is_erased(conversation) or any(old and new and old != new for old, new in pairs):
        return False
    return (
        conversation.agent_ids == [agent.id]
        and not conversation.generations.exclude(door__in=OBSERVED_DOORS).exists()
    )


@transaction.atomic
def _take_back(
    agent: Agent, group: list[ObservedTrace], stale: list[ObservedTurn], begun: list[tuple[str, datetime]]
) -> bool:
    """With the turns that came after them, whose verdicts rest on theirs. Those fall due again.

    `begun` has the conversation and the time of each turn that is about to be made. Returns whether it took any.
    """
    others = ObservedTurn.objects.filter(trace__agent=agent, trace__is_closed=False).exclude(trace__in=group)
    others = others.exclude(digest="")
    changes = [*begun, *((each.conversation_id, each.occurred_at) for each in stale if each.conversation_id)]
    followers = set(others.filter(pk__in=_followers_of(agent, stale)))
    for conversation_id, earliest in dict(sorted(changes, reverse=True)).items():
        followers.update(others.filter(conversation_id=conversation_id, occurred_at__gt=earliest))
    records = [*stale, *followers]
    if not records:
        return False
    for conversation_id in sorted({record.conversation_id for record in records}):
        lock_conversation(agent.project_id, conversation_id)
    ids = [record.pk for record in records]
    reviews.set_aside(records)
    if Generation.objects.filter(pk__in=ids).exclude(erased_at=None).exists():
        raise Erased
    withdraw_turns(project_id=agent.project_id, generation_ids=ids)
    Message.objects.filter(pk__in=[id for record in records for id in record.message_ids]).delete()
    ObservedTurn.objects.filter(pk__in=ids).update(digest="", message_ids=[])
    ObservedTrace.objects.filter(pk__in=[record.trace_id for record in followers]).update(due_at=clock.now())
    return True


def _followers_of(agent: Agent, records: Iterable[ObservedTurn]) -> set[str]:
    """In chats that have no session's id, by the messages that each turn was given."""
    found: set[str] = set()
    latest = {record.pk for record in records if not record.conversation_id}
    since = min((record.occurred_at for record in records), default=clock.now())
    while latest:
        turns = Generation.objects.filter(agent=agent, occurred_at__gte=since, previous__in=latest)
        latest = set(turns.values_list("pk", flat=True)) - found
        found |= latest
    return found


def _play(
    agent: Agent, planned: _Planned, conversation: Conversation | None, record: ObservedTurn, series: Series
) -> Turn:
    recording, exchange, occurred_at = planned.recording, planned.exchange, as_time(planned.turn.start)
    request = request_for(recording, exchange, agent, conversation, Door.OBSERVED, series)
    request.occurred_at = occurred_at
    request.ids = record.generation_id, record.page_id
    request.metadata = {"otel_trace_id": planned.turn.trace_id}
    if planned.run.problems:
        request.metadata["not_understood"] = planned.run.problems[:_MOST_PROBLEMS]
    prepared = pipeline.prepare_turn(actor=Actor.system(agent.project_id), request=request)
    with transaction.atomic():
        lock_conversation(agent.project_id, conversation.pk if conversation else None)
        if not ObservedTrace.objects.select_for_update().filter(pk=record.trace_id, is_closed=False).first():
            raise Erased
        said = conversation.messages.all() if conversation else Message.objects.none()
        last_position = said.aggregate(last=Max("position", default=-1))["last"]
        turn = prepared.save()
        finish_exchange(turn, recording, exchange)
        record.message_ids = list(said.filter(position__gt=last_position).values_list("pk", flat=True))
        _remember(record, planned, conversation, occurred_at)
    return turn


def _remember(
    record: ObservedTurn, planned: _Planned, conversation: Conversation | None, when: datetime
) -> None:
    record.conversation_id = conversation.pk if conversation else ""
    record.digest, record.occurred_at = keyed(planned.digest), when
    record.save()
