"""Adherence figures: the tallies, plus the few firings that are not in one yet."""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import date, timedelta
from typing import Any

from django.db.models import Sum
from django.utils import timezone

from naturali.core import clock
from wiki.adherence.counts import COLUMNS, Counts
from wiki.models import RuleTally
from wiki.selectors.firings import sum_firings, untallied


def last_days(count: int) -> list[date]:
    """Oldest first, ending today in the server's time zone."""
    today = timezone.localdate(clock.now())
    return [today - timedelta(days=back) for back in reversed(range(count))]


def counts_by_rule(
    project_id: str, rule_ids: Collection[str] | None = None, days: int | None = 30
) -> dict[str, Counts]:
    """A rule that has not fired reads as zeros."""
    return _grouped("rule_id", project_id, rule_ids, days)


def counts_by_day(
    project_id: str, rule_ids: Collection[str] | None = None, days: int | None = 30
) -> dict[date, Counts]:
    return _grouped("day", project_id, rule_ids, days)


def counts_by_version(project_id: str, rule_id: str) -> dict[int, Counts]:
    return _grouped("rule_version", project_id, [rule_id], None)


def ignored_by_rule(project_id: str, days: int) -> Counter[str]:
    """Only the rules that were ignored. Far quicker than all the counts of every rule."""
    first = last_days(days)[0]
    tallies = RuleTally.objects.filter(project_id=project_id, day__gte=first, ignored__gt=0)
    times = Counter(dict(tallies.values_list("rule_id").annotate(Sum("ignored"))))
    for cell, counts in sum_firings(untallied().filter(project_id=project_id)).items():
        if cell.day >= first and counts.ignored:
            times[cell.rule_id] += counts.ignored
    return times


def total(groups: dict[Any, Counts]) -> Counts:
    return sum(groups.values(), Counts())


def _grouped(
    by: str, project_id: str, rule_ids: Collection[str] | None, days: int | None
) -> dict[Any, Counts]:
    first = last_days(days)[0] if days else date.min
    tallies = RuleTally.objects.filter(project_id=project_id, day__gte=first)
    if rule_ids is not None:
        tallies = tallies.filter(rule_id__in=rule_ids)
    groups: dict[Any, Counts] = defaultdict(Counts)
    for key, *sums in tallies.values_list(by).annotate(*(Sum(name) for name in COLUMNS)):
        groups[key] = Counts(*sums)
    # Narrowed here, not in SQL, where a filter on the rule would lead the planner to all of its firings.
    for cell, counts in sum_firings(untallied().filter(project_id=project_id)).items():
        if cell.day >= first and (rule_ids is None or cell.rule_id in rule_ids):
            groups[getattr(cell, by)] += counts
    return groups
