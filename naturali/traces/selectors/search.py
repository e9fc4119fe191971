"""Finding turns, a page at a time, without ever counting or reading them all."""

from dataclasses import dataclass
from datetime import date, datetime, time

from django.db.models import Exists, OuterRef, Q, Subquery
from django.utils import timezone

from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.search import every_word
from naturali.core.slices import Scan
from naturali.traces.selectors.words import mentioning
from naturali.turns.doors import IMPORT_DOORS, LIVE_DOORS, OBSERVED_DOORS, RERUN_DOORS
from naturali.turns.models import Generation
from wiki.models import Firing
from wiki.selectors.firings import BEHIND

# Where no index serves a filter, one request tries it on only so many rows, and offers to go on from there.
TURNS_SEARCHED = 10_000
JOINS_SEARCHED = 5000  # a row costs more when another table has to be asked about it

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
    ids, stopped_at = _plan(actor, filters).find(offset + limit + 1)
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


def _plan(actor: Actor, filters: Filters) -> Scan:
    """Start from whichever of turns and firings is likely to be fewer."""
    are_firings_few = filters.rule or filters.verdict not in ("", "fired")
    are_turns_few = filters.end_user or filters.status not in ("", Generation.Status.COMPLETED)
    if are_firings_few and not are_turns_few:
        return _from_firings(actor, filters)
    return _from_turns(actor, filters)


def _from_firings(actor: Actor, filters: Filters) -> Scan:
    rest = _given(generation__agent_id=filters.agent, generation__status=filters.status)
    if filters.source != LIVE:  # which a firing says of itself
        rest &= _given(generation__door__in=_DOORS.get(filters.source))
    if words := mentioning(filters.q):
        # Asked of each firing in turn. Given a join, PostgreSQL searches the text of every turn first.
        its_turn = Generation.objects.filter(words, pk=OuterRef("generation_id")).values("pk")
        rest &= Q(generation_id=Subquery(its_turn))
    firings = visible(Firing, actor).filter(_period(filters), filters.firings)
    return Scan(firings, rest, JOINS_SEARCHED, time="occurred_at", id="generation_id")


def _from_turns(actor: Actor, filters: Filters) -> Scan:
    turns, words = visible(Generation, actor), mentioning(filters.q)
    if filters.end_user and turns.filter(end_user=filters.end_user).exists():
        turns = turns.filter(end_user=filters.end_user)
    else:  # a part of a name, or another spelling
        words &= every_word(filters.end_user, "end_user")
    chosen = _given(agent_id=filters.agent, status=filters.status, door__in=_DOORS.get(filters.source))
    turns = turns.filter(_period(filters), chosen)
    if not filters.firings:
        return Scan(turns, words, TURNS_SEARCHED, time="occurred_at")
    # A firing has its turn's time. Saying so keeps the lookup short whichever index the planner takes.
    its_own = Firing.objects.filter(
        filters.firings, generation_id=OuterRef("pk"), occurred_at=OuterRef("occurred_at")
    )
    return Scan(turns, words & Q(Exists(its_own)), JOINS_SEARCHED, time="occurred_at")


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
