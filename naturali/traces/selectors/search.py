"""Finding turns, a page at a time, without ever counting or reading them all."""

from dataclasses import dataclass
from datetime import date, datetime, time
from time import monotonic
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.search import every_word
from naturali.traces.selectors.words import mentioning
from naturali.turns.doors import IMPORT_DOORS, LIVE_DOORS, OBSERVED_DOORS, RERUN_DOORS
from naturali.turns.models import Generation
from wiki.models import Firing
from wiki.selectors.firings import BEHIND

# Where no index serves a filter, one request tries it on only so many rows, and offers to go on from there.
TURNS_SEARCHED = 10_000
JOINS_SEARCHED = 5000  # a row costs more when another table has to be asked about it
SLICE, LARGEST_SLICE = 500, 2000
QUICK_SLICE_SECONDS = 0.05  # after one so quick, the next is twice the size
SECONDS_SEARCHED = 2  # tools' results have no set size, so the number of turns is no bound on the work

LIVE = "live"
_DOORS = {LIVE: LIVE_DOORS, "observed": OBSERVED_DOORS, "import": IMPORT_DOORS, "replay": RERUN_DOORS}
_ANY_VERDICT = ["", *Firing.Verdict.values]
_OF_ANY_TURN = {
    "fired": Q(verdict__in=_ANY_VERDICT),
    "followed": Q(verdict="followed"),
    "ignored": Q(verdict="ignored"),
    "unchecked": Q(verdict__in=["unchecked", ""]),
    "prevented": Q(prevented=True),
}


@dataclass(frozen=True, slots=True)
class Filters:
    q: str = ""
    agent: str = ""
    rule: str = ""
    verdict: str = ""  # or "fired" or "prevented": one of the figures
    source: str = ""
    end_user: str = ""
    status: str = ""
    since: date | None = None
    until: date | None = None
    before: datetime | None = None  # where an earlier search stopped

    @property
    def firings(self) -> Q:
        """With live turns chosen, these are exactly the firings that the figures count."""
        if not (self.rule or self.verdict):
            return Q()
        by_verdict = BEHIND if self.source == LIVE else _OF_ANY_TURN
        chosen = by_verdict[self.verdict or "fired"]
        if self.verdict == "prevented":  # naming every verdict lets the index by verdict and time serve
            chosen &= Q(verdict__in=_ANY_VERDICT)
        return chosen & _given(rule_id=self.rule)


@dataclass(frozen=True, slots=True)
class Found:
    turns: list[Generation]
    has_more: bool
    stopped_at: datetime | None  # older turns have not been searched


def find_turns(actor: Actor, filters: Filters, *, offset: int = 0, limit: int) -> Found:
    if named := _named_by_id(actor, filters.q):
        return Found([named], has_more=False, stopped_at=None)
    ids, stopped_at = _search(_plan(actor, filters), wanted=offset + limit + 1)
    shown = ids[offset : offset + limit]
    by_id = Generation.objects.defer("metadata").in_bulk(shown)
    turns = [by_id[id] for id in shown if id in by_id]
    return Found(turns, has_more=len(ids) > offset + limit, stopped_at=stopped_at)


def _named_by_id(actor: Actor, query: str) -> Generation | None:
    if query.startswith("gen_"):
        return visible(Generation, actor).filter(pk=query).first()
    if query.startswith("trace_"):
        return visible(Generation, actor).filter(trace_id=query).first()
    return None


@dataclass(frozen=True, slots=True)
class _Plan:
    rows: QuerySet[Any]  # turns or firings, which an index gives in time order
    turn_id: str  # their column for it
    rest: Q  # what has to be tried on each
    reach: int


def _search(plan: _Plan, wanted: int) -> tuple[list[str], datetime | None]:
    """Up to `wanted` ids, newest first, and how far back it got if it gave up."""
    if not plan.rest:
        return _matches(plan, plan.rows, wanted), None
    ids: list[str] = []
    size, left = SLICE, plan.reach
    deadline = monotonic() + SECONDS_SEARCHED
    times = plan.rows.values_list("occurred_at", flat=True).order_by("-occurred_at")
    matching = plan.rows.filter(plan.rest)
    edge = None  # the time at which the last slice ended
    while left:
        started, size = monotonic(), min(size, left)
        older = _given(occurred_at__lt=edge)
        edge = times.filter(older)[size:].first()
        ids += _matches(plan, matching.filter(older, _given(occurred_at__gte=edge)), wanted - len(ids))
        if edge is None or len(ids) == wanted or monotonic() > deadline:
            break
        left -= size
        if monotonic() - started < QUICK_SLICE_SECONDS:
            size = min(2 * size, LARGEST_SLICE)
    return ids, edge


def _matches(plan: _Plan, rows: QuerySet[Any], wanted: int) -> list[str]:
    pairs = rows.order_by("-occurred_at", f"-{plan.turn_id}").values_list(plan.turn_id, "occurred_at")
    if plan.turn_id != "id":  # a turn may have several firings
        pairs = pairs.distinct()
    return [id for id, _ in pairs[:wanted]]


def _plan(actor: Actor, filters: Filters) -> _Plan:
    """Start from whichever of turns and firings is likely to be fewer."""
    are_firings_few = filters.rule or filters.verdict not in ("", "fired")
    are_turns_few = filters.end_user or filters.status not in ("", Generation.Status.COMPLETED)
    if are_firings_few and not are_turns_few:
        return _from_firings(actor, filters)
    return _from_turns(actor, filters)


def _from_firings(actor: Actor, filters: Filters) -> _Plan:
    rest = _given(generation__agent_id=filters.agent, generation__status=filters.status)
    if filters.source != LIVE:  # which a firing says of itself
        rest &= _given(generation__door__in=_DOORS.get(filters.source))
    if words := mentioning(filters.q):
        # Asked of each firing in turn. Given a join, PostgreSQL searches the text of every turn first.
        its_turn = Generation.objects.filter(words, pk=OuterRef("generation_id")).values("pk")
        rest &= Q(generation_id=Subquery(its_turn))
    firings = visible(Firing, actor).filter(_period(filters), filters.firings)
    return _Plan(firings, "generation_id", rest, JOINS_SEARCHED)


def _from_turns(actor: Actor, filters: Filters) -> _Plan:
    turns, words = visible(Generation, actor), mentioning(filters.q)
    if filters.end_user and turns.filter(end_user=filters.end_user).exists():
        turns = turns.filter(end_user=filters.end_user)
    else:  # a part of a name, or another spelling
        words &= every_word(filters.end_user, "end_user")
    chosen = _given(agent_id=filters.agent, status=filters.status, door__in=_DOORS.get(filters.source))
    turns = turns.filter(_period(filters), chosen)
    if not filters.firings:
        return _Plan(turns, "id", words, TURNS_SEARCHED)
    # A firing has its turn's time. Saying so keeps the lookup short whichever index the planner takes.
    its_own = Firing.objects.filter(
        filters.firings, generation_id=OuterRef("pk"), occurred_at=OuterRef("occurred_at")
    )
    return _Plan(turns, "id", words & Q(Exists(its_own)), JOINS_SEARCHED)


def _period(filters: Filters) -> Q:
    period = _given(occurred_at__lt=filters.before)
    if filters.since:
        period &= Q(occurred_at__gte=_local(filters.since, time.min))
    if filters.until:
        period &= Q(occurred_at__lte=_local(filters.until, time.max))
    return period


def _given(**lookups: object) -> Q:
    return Q(**{name: value for name, value in lookups.items() if value})


def _local(day: date, at: time) -> datetime:
    return timezone.make_aware(datetime.combine(day, at))
