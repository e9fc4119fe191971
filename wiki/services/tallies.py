"""Daily sums of live firings, so that no page has to add up the firings themselves.

A firing is in its tally exactly while it is marked `tallied`, so tallies and the rest together are exact.
"""

from collections.abc import Collection, Mapping
from dataclasses import asdict

from django.db import transaction

from naturali.turns.models import Generation
from wiki.adherence.counts import COLUMNS, Cell, Counts
from wiki.models import Firing, RuleTally
from wiki.selectors.firings import sum_firings, untallied

BATCH = 2000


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
    # Every row exists before any is read, so that the lock covers them all.
    zeros = dict.fromkeys(sums, Counts())
    RuleTally.objects.bulk_create(_rows(project_id, zeros), ignore_conflicts=True)
    before = _lock_tallies(project_id, sums.keys())
    after = {cell: before[cell] + counts for cell, counts in sums.items()}
    RuleTally.objects.bulk_create(
        _rows(project_id, after),
        update_conflicts=True,
        unique_fields=["rule", "project", "day", "rule_version"],
        update_fields=COLUMNS,
    )


def _lock_tallies(project_id: str, cells: Collection[Cell]) -> dict[Cell, Counts]:
    """Those of these cells, and perhaps a few more."""
    nearby = RuleTally.objects.filter(
        project_id=project_id,
        rule_id__in={cell.rule_id for cell in cells},
        day__in={cell.day for cell in cells},
    )
    rows = nearby.select_for_update().order_by("pk").values_list(*Cell._fields, *COLUMNS)
    return {Cell(rule_id, day, version): Counts(*counts) for rule_id, day, version, *counts in rows}


def _rows(project_id: str, values: Mapping[Cell, Counts]) -> list[RuleTally]:
    return [
        RuleTally(project_id=project_id, **cell._asdict(), **asdict(values[cell])) for cell in sorted(values)
    ]
