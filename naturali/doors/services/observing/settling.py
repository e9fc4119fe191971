import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import timedelta

from django.db import DatabaseError, transaction
from django.db.models import F, Q, QuerySet

from naturali.agents.models import Agent
from naturali.core import clock
from naturali.doors.models import ObservedMark, ObservedSpan, ObservedTrace, Observer
from naturali.doors.services.observing.forgetting import close_traces
from naturali.doors.services.observing.playing import Erased, play_runs
from naturali.doors.services.observing.receiving import SETTLING_TIME, settle_soon
from naturali.doors.spans.links import Mark, group_traces, marks_of
from naturali.doors.spans.runs import Run, read_runs
from naturali.doors.spans.span import Span
from naturali.doors.spans.trees import Tree, grow
from naturali.jobs.leases import LEASE, Heartbeat
from naturali.jobs.outbox import enqueue
from naturali.masking.sealing import opened
from naturali.masking.stand_ins import keyed
from naturali.turns.series import Series

logger = logging.getLogger(__name__)

TRACES_PER_JOB = 50
# How long a trace has to be quiet when it lacks its root or its reply, and when it lacks both.
SHORT_WAIT, LONG_WAIT = timedelta(seconds=10), timedelta(seconds=60)


def settle_traces(agent: Agent) -> None:
    """Make turns of the agent's traces that are due, oldest first. One worker at a time, so that order holds."""
    waiting = ObservedTrace.objects.filter(agent=agent, due_at__isnull=False)
    with _lease(agent) as is_held:
        if is_held and _mark_changed(waiting):
            due = waiting.filter(due_at__lte=clock.now()).order_by("start")
            sessions: dict[str, Series] = {}
            for _ in range(TRACES_PER_JOB):
                if (trace := due.first()) is None:
                    break
                _settle(agent, trace, sessions)
    if is_held and waiting.filter(due_at__lte=clock.now()).exists():
        enqueue("otel.settle_traces", agent.id, project_id=agent.project_id)
    elif waiting.exists():
        settle_soon(agent.project_id, agent.id)


def resume_settling() -> None:
    """Should a job have given up, in an outage."""
    overdue = ObservedTrace.objects.filter(due_at__lt=clock.now() - LONG_WAIT)
    for project_id, agent_id in overdue.values_list("project_id", "agent_id").distinct():
        settle_soon(project_id, agent_id)


def _renew_leases(agent_ids: list[str]) -> None:
    held = Observer.objects.filter(pk__in=agent_ids, busy_until__isnull=False)
    held.update(busy_until=clock.now() + LEASE)


_heartbeat = Heartbeat(_renew_leases)


@contextmanager
def _lease(agent: Agent) -> Iterator[bool]:
    Observer.objects.bulk_create([Observer(agent=agent, project_id=agent.project_id)], ignore_conflicts=True)
    observer = Observer.objects.filter(agent=agent)
    is_free = Q(busy_until=None) | Q(busy_until__lte=clock.now())
    if not observer.filter(is_free).update(busy_until=clock.now() + LEASE):
        yield False
        return
    try:
        with _heartbeat.keeping(agent.id):
            yield True
    finally:
        observer.update(busy_until=None)


@contextmanager
def _costing_no_other(trace: ObservedTrace) -> Iterator[None]:
    """A trace that cannot be read must not hold up those behind it. Its next span tries it again."""
    try:
        yield
    except DatabaseError:
        raise
    except Exception:
        logger.exception("The trace %s could not be read", trace.trace_id)
        _as_read(trace).update(due_at=None)


def _as_read(trace: ObservedTrace) -> QuerySet[ObservedTrace]:
    """Empty if a span has come since."""
    return ObservedTrace.objects.filter(pk=trace.pk, version=trace.version)


def _tree_of(traces: Iterable[ObservedTrace]) -> Tree:
    stored = ObservedSpan.objects.filter(trace__in=traces).values_list("data", flat=True)
    return grow(Span(**opened(data)) for data in stored)


def _mark_changed(waiting: QuerySet[ObservedTrace]) -> bool:
    """Note how each could join others. Returns False if so many have changed that another job has to go on."""
    changed = waiting.exclude(marked_version=F("version")).filter(due_at__lte=clock.now() + SETTLING_TIME)
    traces = list(changed.order_by("due_at")[: TRACES_PER_JOB * 10])
    for trace in traces:
        with _costing_no_other(trace):
            _save_marks(trace, marks_of(_tree_of([trace])))
    return len(traces) < TRACES_PER_JOB * 10 or not changed.filter(due_at__lte=clock.now()).exists()


@transaction.atomic
def _save_marks(trace: ObservedTrace, marks: list[Mark]) -> None:
    if ObservedTrace.objects.filter(pk=trace.pk, is_closed=False).update(marked_version=trace.version):
        trace.marks.all().delete()
        hidden = (asdict(mark) | {"key": keyed(mark.key)} for mark in marks)  # it may be of a masked value
        fields = ({key: value for key, value in each.items() if key != "trace_id"} for each in hidden)
        ObservedMark.objects.bulk_create(ObservedMark(trace=trace, **each) for each in fields)


def _settle(agent: Agent, trace: ObservedTrace, sessions: dict[str, Series]) -> None:
    with _costing_no_other(trace):
        if trace.marked_version != trace.version:
            _save_marks(trace, marks_of(_tree_of([trace])))
        group = _group_of(trace)
        try:
            _settle_group(agent, group, sessions)
        except Erased:
            close_traces(ObservedTrace.objects.filter(pk__in=[each.pk for each in group]))


def _group_of(trace: ObservedTrace) -> list[ObservedTrace]:
    """It, and the traces that it shares a turn with."""
    marks = ObservedMark.objects.filter(trace__agent_id=trace.agent_id)
    group: set[str] = set()
    grown = {trace.trace_id}
    while grown != group:
        group |= grown
        found = [mark for own in marks.filter(trace__trace_id__in=group) for mark in _rivals(own, marks)]
        groups = group_traces({*group, *(mark.trace_id for mark in found)}, set(found))
        grown = group.union(*(each for each in groups if trace.trace_id in each))
    return list(ObservedTrace.objects.filter(agent_id=trace.agent_id, trace_id__in=group))


def _rivals(own: ObservedMark, marks: QuerySet[ObservedMark]) -> Iterator[Mark]:
    """Those with its key while it holds. A short reply to a short greeting has the same key all day."""
    rows = marks.filter(key=own.key, start__lte=own.end, end__gte=own.start)
    for row in rows.values_list("trace__trace_id", "key", "is_offer", "start", "end", "scope"):
        yield Mark(*row)


def _settle_group(agent: Agent, group: list[ObservedTrace], sessions: dict[str, Series]) -> None:
    if any(trace.is_closed for trace in group):
        raise Erased
    tree = _tree_of(group)
    runs = read_runs(tree)
    received_at = max(trace.received_at for trace in group)
    due_at = received_at + _patience(tree, runs)
    is_due = due_at <= clock.now()
    if is_due:
        play_runs(agent, group, runs, sessions)
    ids = [trace.pk for trace in group]
    ObservedTrace.objects.filter(pk__in=ids).update(run=min(ids))
    for trace in group:  # with one time of arrival, they are forgotten together
        _as_read(trace).update(due_at=None if is_due else due_at, received_at=received_at)


def _patience(tree: Tree, runs: list[Run]) -> timedelta:
    is_over = all(run.is_over for run in runs)
    if is_over and tree.is_rooted and tree.model_calls:
        return SETTLING_TIME
    is_paused = tree.is_rooted and any(call.step.parent for call in tree.model_calls)
    return SHORT_WAIT if is_over or is_paused else LONG_WAIT
