from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import timedelta

from django.db import transaction

from naturali.agents.models import Agent
from naturali.agents.services.conversations import erased_reference
from naturali.core import clock
from naturali.core.actor import Actor, Can
from naturali.doors.models import ObservedSpan, ObservedTrace
from naturali.doors.spans.keeping import is_about_agent, place_only
from naturali.doors.spans.sizes import MAX_TRACE_SPANS
from naturali.doors.spans.span import Span
from naturali.doors.spans.steps import Step
from naturali.doors.spans.trees import is_ours
from naturali.jobs.outbox import enqueue
from naturali.masking.sealing import sealed

SETTLING_TIME = timedelta(seconds=2)
_TRACES_AT_ONCE = 50  # in one transaction, for which live turns wait on SQLite

_MOST_REASONS = 5
_TOO_MANY = f"A trace may have {MAX_TRACE_SPANS:,} spans."
_CLOSED = "The trace is closed: its last span came more than a day ago, or its end user was erased."


@dataclass
class Receipt:
    rejected: int = 0
    reasons: list[str] = field(default_factory=list)

    def reject(self, count: int, reason: str) -> None:
        self.rejected += count
        if count and reason not in self.reasons and len(self.reasons) < _MOST_REASONS:
            self.reasons.append(reason)


def receive_spans(*, actor: Actor, agent: Agent, spans: Iterable[Span], receipt: Receipt) -> None:
    """Those that are not about the agent are dropped without complaint, and so are those that came before."""
    actor.require(Can.RUN)
    by_trace: dict[str, dict[str, Step]] = defaultdict(dict)
    for span in spans:
        if not is_ours(span):
            by_trace[span.trace_id][span.id] = Step(span)
    trace_ids = sorted(by_trace)  # so that two requests cannot wait for each other
    for start in range(0, len(trace_ids), _TRACES_AT_ONCE):
        _store(agent, {id: by_trace[id] for id in trace_ids[start : start + _TRACES_AT_ONCE]}, receipt)


@transaction.atomic
def _store(agent: Agent, by_trace: dict[str, dict[str, Step]], receipt: Receipt) -> None:
    """If a later batch fails, the exporter sends all again, and these are known."""
    wanted = (id for id, steps in by_trace.items() if any(map(_opens_trace, steps.values())))
    new = (ObservedTrace(project_id=agent.project_id, agent=agent, trace_id=id) for id in wanted)
    ObservedTrace.objects.bulk_create(new, ignore_conflicts=True)
    traces = ObservedTrace.objects.filter(agent=agent, trace_id__in=by_trace).order_by("pk")
    added = [_add(trace, by_trace[trace.trace_id], receipt) for trace in traces.select_for_update()]
    if any(added):
        settle_soon(agent.project_id, agent.id)


def settle_soon(project_id: str, agent_id: str) -> None:
    enqueue("otel.settle_traces", agent_id, project_id=project_id, key=agent_id, delay=SETTLING_TIME)


def _opens_trace(step: Step) -> bool:
    """The request round a streamed reply may end, and name the user, before the agent's spans arrive."""
    return is_about_agent(step) or bool(step.end_user or step.session)


def _add(trace: ObservedTrace, steps: dict[str, Step], receipt: Receipt) -> bool:
    """Returns whether there is anything new to settle."""
    known = set(trace.spans.values_list("span_id", flat=True))
    new = [step for id, step in steps.items() if id not in known]
    theirs = list(filter(is_about_agent, new))
    if trace.is_closed:
        receipt.reject(len(theirs), _CLOSED)
        return False
    room = max(0, MAX_TRACE_SPANS - len(known))
    receipt.reject(len(theirs[room:]), _TOO_MANY)
    others = [step for step in new if not is_about_agent(step)]
    # Queries must not crowd the agent out.
    others_room = max(0, MAX_TRACE_SPANS // 2 - len(known) - len(theirs))
    kept = [*theirs[:room], *others[:others_room], *filter(_opens_trace, others[others_room:room])]
    if not kept:
        return False
    ObservedSpan.objects.bulk_create((_row(trace, step) for step in kept), batch_size=100)
    _note(trace, kept)
    return trace.is_about_agent


def _row(trace: ObservedTrace, step: Step) -> ObservedSpan:
    span = step.span if is_about_agent(step) else place_only(step)
    return ObservedSpan(trace=trace, span_id=span.id, end_user=step.end_user, data=sealed(asdict(span)))


def _note(trace: ObservedTrace, steps: list[Step]) -> None:
    for step in steps:
        trace.is_about_agent |= is_about_agent(step)
        trace.start = min(trace.start or step.start, step.start)
        trace.end_user, trace.tenant = trace.end_user or step.end_user, trace.tenant or step.tenant
        if step.session and not trace.session:
            trace.session = erased_reference(trace.project_id, step.session)
    trace.received_at = clock.now()
    trace.version += 1
    if trace.is_about_agent:
        trace.due_at = trace.received_at + SETTLING_TIME
    trace.save()
