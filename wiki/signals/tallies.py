"""Daily sums of live firings, so that no page has to add up the firings themselves.

A firing is in its tally exactly while it is marked `tallied`, so tallies and the rest together are exact.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from datetime import date
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.db.models.functions import TruncDate

from naturali.turns.models import Generation
from wiki.models import Firing, RuleTally

BATCH = 2000

COUNTED = Q(live=True, is_repeat=False)
# The firings behind each of the `Counts`, so that a figure's link lists just what it counted.
BEHIND = {
    "fired": COUNTED,
    "followed": COUNTED & Q(injected=True, verdict="followed"),
    "ignored": COUNTED & Q(injected=True, verdict="ignored"),
    "unchecked": COUNTED & Q(injected=True, verdict__in=["unchecked", ""]),
    "prevented": COUNTED & Q(prevented=True),
}


@dataclass(frozen=True, slots=True)
class Counts:
    """Of live firings. The three verdicts count only those that the agent was given."""

    fired: int = 0
    followed: int = 0
    ignored: int = 0
    unchecked: int = 0
    prevented: int = 0
    overridden: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(getattr(self, name) + getattr(other, name) for name in COLUMNS))

    def __mul__(self, times: int) -> "Counts":
        return Counts(*(getattr(self, name) * times for name in COLUMNS))

    @property
    def decided(self) -> int:
        return self.followed + self.ignored

    @property
    def not_given(self) -> int:
        """Overridden, only observed, or left out of the prompt."""
        return self.fired - self.decided - self.unchecked

    @property
    def adherence(self) -> float | None:
        return self.followed / self.decided if self.decided else None


COLUMNS = [field.name for field in fields(Counts)]


class Cell(NamedTuple):
    rule_id: str
    day: date
    rule_version: int


def untallied() -> QuerySet[Firing]:
    return Firing.objects.filter(live=True, tallied=False)


def sum_firings(firings: QuerySet[Firing]) -> dict[Cell, Counts]:
    traits = ("injected", "verdict", "prevented", "overridden_by")
    groups = firings.filter(COUNTED).annotate(day=TruncDate("occurred_at")).values(*Cell._fields, *traits)
    sums: dict[Cell, Counts] = defaultdict(Counts)
    for row in groups.annotate(size=Count("*")):
        verdict = (row["verdict"] or "unchecked") if row["injected"] else ""
        one = Counts(
            fired=1,
            followed=verdict == "followed",
            ignored=verdict == "ignored",
            unchecked=verdict == "unchecked",
            prevented=row["prevented"],
            overridden=row["overridden_by"] is not None,
        )
        sums[Cell(row["rule_id"], row["day"], row["rule_version"])] += one * row["size"]
    return sums


def fold_firings(project_id: str) -> set[str]:
    """Add the firings of finished turns to their tallies. Returns the rules whose figures changed."""
    changed: set[str] = set()
    while rule_ids := _fold_batch(project_id):
        changed |= rule_ids
    return changed


@transaction.atomic
def _fold_batch(project_id: str) -> set[str]:
    due = untallied().filter(project_id=project_id).exclude(generation__status__in=Generation.OPEN)
    locked = due.select_for_update(of=["self"], skip_locked=True)
    rule_ids = dict(locked.values_list("pk", "rule_id")[:BATCH])
    batch = Firing.objects.filter(pk__in=list(rule_ids))
    _add(project_id, sum_firings(batch))
    batch.update(tallied=True)
    return set(rule_ids.values())


def take_out(firing: Firing) -> None:
    """Before a locked firing's verdict changes. The next fold counts it afresh."""
    if firing.tallied:
        row = Firing.objects.filter(pk=firing.pk)
        _add(firing.project_id, {cell: counts * -1 for cell, counts in sum_firings(row).items()})
        row.update(tallied=False)
        firing.tallied = False


def _add(project_id: str, sums: Mapping[Cell, Counts]) -> None:
    def rows(values: Mapping[Cell, Counts]) -> list[RuleTally]:
        return [RuleTally(project_id=project_id, **c._asdict(), **asdict(values[c])) for c in sorted(values)]

    # Every row exists before any is read, so that the lock below covers them all.
    RuleTally.objects.bulk_create(rows(dict.fromkeys(sums, Counts())), ignore_conflicts=True)
    nearby = RuleTally.objects.filter(
        project_id=project_id, rule_id__in={c.rule_id for c in sums}, day__in={c.day for c in sums}
    )
    stored = nearby.select_for_update().order_by("pk").values_list(*Cell._fields, *COLUMNS)
    before = {Cell(*row[:3]): Counts(*row[3:]) for row in stored}
    RuleTally.objects.bulk_create(
        rows({cell: before[cell] + counts for cell, counts in sums.items()}),
        update_conflicts=True,
        unique_fields=["rule", "project", "day", "rule_version"],
        update_fields=COLUMNS,
    )
