"""Finding turns, a page at a time, without ever counting or reading them all."""

from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.search import every_word
from naturali.turns.models import Generation
from wiki.models import Firing

# Where no index serves a filter, one request tries it on only so many rows, and offers to go on from there.
TURNS_SEARCHED = 10_000
JOINS_SEARCHED = 5000  # a row costs more when another table has to be asked about it


@dataclass(frozen=True, slots=True)
class Filters:
    q: str = ""
    agent: str = ""
    rule: str = ""
    verdict: str = ""
    end_user: str = ""
    status: str = ""
    since: date | None = None
    until: date | None = None
    before: datetime | None = None  # where an earlier search stopped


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
    plan = _plan(actor, filters)
    times = plan.rows.values_list("occurred_at", flat=True).order_by("-occurred_at")
    stopped_at = next(iter(times[plan.reach : plan.reach + 1]), None) if plan.rest else None
    rows = plan.rows.filter(plan.rest, _given(occurred_at__gte=stopped_at))
    pairs = rows.order_by("-occurred_at", f"-{plan.turn_id}").values_list(plan.turn_id, "occurred_at")
    ids = [id for id, _ in (pairs if plan.turn_id == "id" else pairs.distinct())[offset : offset + limit + 1]]
    by_id = Generation.objects.defer("prior_calls", "metadata", "tool_names").in_bulk(ids[:limit])
    return Found([by_id[id] for id in ids[:limit] if id in by_id], len(ids) > limit, stopped_at)


@dataclass(frozen=True, slots=True)
class _Plan:
    rows: QuerySet[Any]  # turns or firings, which an index gives in time order
    turn_id: str  # their column for it
    rest: Q  # what has to be tried on each
    reach: int


def _plan(actor: Actor, filters: Filters) -> _Plan:
    """Start from whichever of turns and firings is likely to be fewer."""
    period = _given(
        occurred_at__gte=filters.since and _local(filters.since, time.min),
        occurred_at__lte=filters.until and _local(filters.until, time.max),
        occurred_at__lt=filters.before,
    )
    fired = _given(rule_id=filters.rule, verdict=filters.verdict)
    words = every_word(filters.q, "user_text", "output_text")
    if fired and not filters.end_user and filters.status in ("", Generation.Status.COMPLETED):
        rest = _given(generation__agent_id=filters.agent, generation__status=filters.status)
        if words:
            # Asked of each firing in turn. Given a join, PostgreSQL searches the text of every turn first.
            its_turn = Generation.objects.filter(words, pk=OuterRef("generation_id")).values("pk")
            rest &= Q(generation_id=Subquery(its_turn))
        return _Plan(visible(Firing, actor).filter(period, fired), "generation_id", rest, JOINS_SEARCHED)
    own = _given(agent_id=filters.agent, end_user=filters.end_user, status=filters.status)
    turns = visible(Generation, actor).filter(period, own)
    if not fired:
        return _Plan(turns, "id", words, TURNS_SEARCHED)
    # A firing has its turn's time. Saying so keeps the lookup short whichever index the planner takes.
    its_own = Firing.objects.filter(fired, generation_id=OuterRef("pk"), occurred_at=OuterRef("occurred_at"))
    return _Plan(turns, "id", words & Q(Exists(its_own)), JOINS_SEARCHED)


def _given(**lookups: object) -> Q:
    return Q(**{name: value for name, value in lookups.items() if value})


def _local(day: date, at: time) -> datetime:
    return timezone.make_aware(datetime.combine(day, at))
