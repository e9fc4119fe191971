"""The overview's figures. None of them reads more than an index or the daily tallies."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from heapq import nlargest

from django.db.models import Count, Min, Q

from approvals.models import Approval
from memory.models import Assertion
from naturali.core import clock
from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.turns.doors import LIVE_DOORS, OBSERVED_DOORS
from naturali.turns.models import NOT_LIVE, Generation
from wiki.adherence.counts import Counts
from wiki.models import Page, ProceduralRule
from wiki.selectors import stats
from wiki.selectors.rules import visible_rules

MOST_IGNORED = 5
_AGES = (
    ("Under 15 minutes", timedelta(minutes=15), "ok"),
    ("15 to 60 minutes", timedelta(hours=1), "ok"),
    ("1 to 4 hours", timedelta(hours=4), "warn"),
    ("Over 4 hours", timedelta(days=365), "danger"),
)
_WRITES = (
    (Assertion.Outcome.CREATED, "New facts", "ok"),
    (Assertion.Outcome.SUPERSEDED, "Replaced an older fact", "accent"),
    (Assertion.Outcome.SKIPPED, "Skipped as known", "neutral"),
    (Assertion.Outcome.RETRACTED, "Retracted", "danger"),
)


@dataclass(frozen=True)
class Bars:
    """Labelled counts, for templates/wiki/charts/_rows.html."""

    rows: list[tuple[str, int, str]]  # label, count, tone

    @property
    def total(self) -> int:
        return sum(count for _, count, _ in self.rows)

    @property
    def longest(self) -> int:
        return max(count for _, count, _ in self.rows)


def has_an_agent_run(actor: Actor) -> bool:
    """Live or observed. Logs and their replays say nothing of whether it is connected."""
    return visible(Generation, actor).filter(door__in=[*LIVE_DOORS, *OBSERVED_DOORS]).exists()


def live_turns(actor: Actor, since: datetime) -> int:
    """By subtraction, as an index alone gives each of the two counts."""
    turns = visible(Generation, actor).filter(occurred_at__gte=since)
    return turns.count() - turns.filter(NOT_LIVE).count()


def observed_turns(actor: Actor, since: datetime) -> int:
    return (
        visible(Generation, actor).filter(NOT_LIVE, door__in=OBSERVED_DOORS, occurred_at__gte=since).count()
    )


def most_ignored(actor: Actor, days: int) -> list[tuple[ProceduralRule, Counts]]:
    active = set(visible_rules(actor).filter(status=Page.Status.ACTIVE).values_list("pk", flat=True))
    ignored = {
        id: times for id, times in stats.ignored_by_rule(actor.project_id, days).items() if id in active
    }
    enough = min(nlargest(MOST_IGNORED, ignored.values()), default=0)
    leaders = {id for id, times in ignored.items() if times >= enough}
    counts = stats.counts_by_rule(actor.project_id, leaders, days)
    worst = sorted(leaders, key=lambda id: (-counts[id].ignored, counts[id].followed, id))[:MOST_IGNORED]
    rules = visible_rules(actor).in_bulk(worst)
    return [(rules[id], counts[id]) for id in worst if id in rules]


def queue_age(actor: Actor) -> tuple[Bars, datetime | None]:
    """The waiting items by age, and when the oldest was filed."""
    now = clock.now()
    waiting = Approval.objects.filter(project_id=actor.project_id).waiting()
    younger = {
        f"n{n}": Count("pk", filter=Q(created_at__gt=now - age)) for n, (_, age, _) in enumerate(_AGES)
    }
    found = waiting.aggregate(oldest=Min("created_at"), **younger)
    rows, counted = [], 0
    for name, (label, _, tone) in zip(younger, _AGES, strict=True):
        rows.append((label, found[name] - counted, tone))
        counted = found[name]
    return Bars(rows), found["oldest"]


def memory_writes(actor: Actor, since: datetime) -> Bars:
    outcomes = [outcome for outcome, _, _ in _WRITES]
    writes = visible(Assertion, actor).filter(outcome__in=outcomes, created_at__gte=since)
    counts = dict(writes.order_by().values_list("outcome").annotate(size=Count("*")))
    return Bars([(label, counts.get(outcome, 0), tone) for outcome, label, tone in _WRITES])
