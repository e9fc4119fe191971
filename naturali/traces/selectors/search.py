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
from naturali.turns.doors import LIVE_DOORS, PAST_DOORS, RERUN_DOORS
from naturali.turns.models import Generation
from wiki.models import Firing
from wiki.selectors.firings import BEHIND

# Where no index serves a filter, one request tries it on only so many rows, and offers to go on from there.
TURNS_SEARCHED = 10_000
JOINS_SEARCHED = 5000  # a row costs more when another table has to be asked about it
SLICE = 500
SECONDS_SEARCHED = 2  # tools' results have no set size, so the number of turns is no bound on the work

LIVE = "live"
_DOORS = {LIVE: LIVE_DOORS, "import": PAST_DOORS, "replay": RERUN_DOORS}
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
        chosen = (BEHIND if self.source == LIVE else _OF_ANY_TURN)[self.verdict or "fired"]
        if self.verdict == "prevented":  # naming every verdict lets the index by verdict and time serve
            chosen &= Q(verdict__in=_ANY_VERDICT)
        return chosen & _given(rule_id=self.rule)


@dataclass(frozen=True, slots=True)
class Found:
    turns: list[Generation]
    has_more: bool
    stopped_at: datetime | None  # older turns have not been searched


def find_turns(actor: Actor, filters: Filters, *, offset: int = 0, limit: int) -> Found:
    if filters.q.startswith(("trace_", "gen_")):
        column = "pk" if filters.q.startswith("gen_") else "trace_id"
        if named := list(visible(Generation, actor).filter(**{column: filters.q})):
            return Found(named, False, None)
    ids, stopped_at = _search(_plan(actor, filters), wanted=offset + limit + 1)
    ids = ids[offset:]
    by_id = Generation.objects.defer("prior_calls", "metadata", "tool_names").in_bulk(ids[:limit])
    return Found([by_id[id] for id in ids[:limit] if id in by_id], len(ids) > limit, stopped_at)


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
    size, deadline, edge = min(SLICE, plan.reach), monotonic() + SECONDS_SEARCHED, None
    for _ in range(plan.reach // size):
        rows = plan.rows.filter(_given(occurred_at__lt=edge))
        times = rows.values_list("occurred_at", flat=True).order_by("-occurred_at")
        edge = next(iter(times[size : size + 1]), None)
        ids += _matches(plan, rows.filter(plan.rest, _given(occurred_at__gte=edge)), wanted - len(ids))
        if edge is None or len(ids) == wanted or monotonic() > deadline:
            break
    return ids, edge


def _matches(plan: _Plan, rows: QuerySet[Any], wanted: int) -> list[str]:
    pairs = rows.order_by("-occurred_at", f"-{plan.turn_id}").values_list(plan.turn_id, "occurred_at")
    return [id for id, _ in (pairs if plan.turn_id == "id" else pairs.distinct())[:wanted]]


def _plan(actor: Actor, filters: Filters) -> _Plan:
    """Start from whichever of turns and firings is likely to be fewer."""
    period = _given(
        occurred_at__gte=filters.since and _local(filters.since, time.min),
        occurred_at__lte=filters.until and _local(filters.until, time.max),
        occurred_at__lt=filters.before,
    )
    fired, words, doors = filters.firings, mentioning(filters.q), _DOORS.get(filters.source)
    are_firings_few = filters.rule or filters.verdict not in ("", "fired")
    if are_firings_few and not filters.end_user and filters.status in ("", Generation.Status.COMPLETED):
        rest = _given(generation__agent_id=filters.agent, generation__status=filters.status)
        if filters.source != LIVE:  # which a firing says of itself
            rest &= _given(generation__door__in=doors)
        if words:
            # Asked of each firing in turn. Given a join, PostgreSQL searches the text of every turn first.
            its_turn = Generation.objects.filter(words, pk=OuterRef("generation_id")).values("pk")
            rest &= Q(generation_id=Subquery(its_turn))
        return _Plan(visible(Firing, actor).filter(period, fired), "generation_id", rest, JOINS_SEARCHED)
    turns = visible(Generation, actor)
    if filters.end_user and turns.filter(end_user=filters.end_user).exists():
        turns = turns.filter(end_user=filters.end_user)
    else:  # a part of a name, or another spelling
        words &= every_word(filters.end_user, "end_user")
    turns = turns.filter(period, _given(agent_id=filters.agent, status=filters.status, door__in=doors))
    if not fired:
        return _Plan(turns, "id", words, TURNS_SEARCHED)
    # A firing has its turn's time. Saying so keeps the lookup short whichever index the planner takes.
    its_own = Firing.objects.filter(fired, generation_id=OuterRef("pk"), occurred_at=OuterRef("occurred_at"))
    return _Plan(turns, "id", words & Q(Exists(its_own)), JOINS_SEARCHED)


def _given(**lookups: object) -> Q:
    return Q(**{name: value for name, value in lookups.items() if value})


def _local(day: date, at: time) -> datetime:
    return timezone.make_aware(datetime.combine(day, at))
