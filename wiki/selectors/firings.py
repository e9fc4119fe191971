from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.db.models.functions import TruncDate

from naturali.core import sql
from naturali.turns.models import Generation
from naturali.turns.steps import first_step, read_step
from naturali.turns.turn import Turn
from wiki.adherence.counts import Cell, Counts
from wiki.models import Firing

RULES_STEP = "wiki.rules"
COUNTED = Q(live=True, is_repeat=False)


# The firings behind each of the `Counts`, so that a figure's link lists just what it counted.
BEHIND = {
    "fired": COUNTED,
    "followed": COUNTED & Q(injected=True, verdict="followed"),
    "ignored": COUNTED & Q(injected=True, verdict="ignored"),
    "unchecked": COUNTED & Q(injected=True, verdict__in=["unchecked", ""]),
    "prevented": COUNTED & Q(prevented=True),
}


def untallied() -> QuerySet[Firing]:
    return Firing.objects.filter(live=True, tallied=False)


def sum_firings(firings: QuerySet[Firing]) -> dict[Cell, Counts]:
    traits = ("injected", "verdict", "prevented", "overridden_by")
    groups = firings.filter(COUNTED).annotate(day=TruncDate("occurred_at")).values(*Cell._fields, *traits)
    sums: dict[Cell, Counts] = defaultdict(Counts)
    for row in groups.annotate(size=Count("*")):
        was_given = row["injected"]
        each = Counts(
            fired=1,
            followed=was_given and row["verdict"] == "followed",
            ignored=was_given and row["verdict"] == "ignored",
            unchecked=was_given and row["verdict"] in ("unchecked", ""),
            prevented=row["prevented"],
            overridden=row["overridden_by"] is not None,
        )
        sums[Cell(row["rule_id"], row["day"], row["rule_version"])] += each * row["size"]
    return sums


def firings_on(generation: Generation, call_key: str = "") -> list[Firing]:
    """Those of one call or, without it, those of the turn itself. Oldest first."""
    return _load(generation.project_id, "generation_id = %s AND call_key = %s", [generation.id, call_key])


def firings_of(generation: Generation) -> list[Firing]:
    """The turn's and its calls', oldest first."""
    return _load(generation.project_id, "generation_id = %s", [generation.id])


def _load(project_id: str, condition: str, parameters: Sequence[str]) -> list[Firing]:
    statement = (
        f"SELECT * FROM wiki_firing WHERE CAST(project_id AS text) = %s AND {condition} ORDER BY created_at"
    )
    return sql.rows(Firing, statement, [project_id, *parameters])


def firings_in_force(turn: Turn) -> list[Firing]:
    """Those whose rules bind this turn's replies, oldest first, each with its call."""
    own = firings_of(turn.generation)
    attempts = {each.pk: each for each in turn.attempts} if any(firing.call_id for firing in own) else {}
    for firing in own:
        if firing.call_id in attempts:
            firing.call = attempts[firing.call_id]
    carried = set(turn.step_from_begin(RULES_STEP).get("in_force", ())) - {firing.pk for firing in own}
    return sorted(
        [*firings_by_id(turn.project_id, list(carried)), *own], key=lambda firing: firing.created_at
    )


def read_rules_step(generation: Generation) -> dict[str, Any]:
    """What the turn recorded when it began. Erasing empties it."""
    return read_step(first_step(generation, RULES_STEP).ask())


def carried_ids(generation: Generation) -> list[str]:
    """Of the firings that an earlier message caused, and that were in force when this turn began."""
    if generation.number <= 1 and not generation.previous_id:
        return []  # which spares a first turn the query
    return list(read_rules_step(generation).get("in_force", ()))


def carried_firings(generation: Generation) -> list[Firing]:
    return firings_by_id(generation.project_id, carried_ids(generation))


def firings_by_id(project_id: str, ids: Sequence[str]) -> list[Firing]:
    if not ids:
        return []
    found = {firing.pk: firing for firing in _load(project_id, f"id IN ({sql.placeholders(ids)})", ids)}
    return [found[id] for id in ids if id in found]


def firings_under(approval_id: str) -> QuerySet[Firing]:
    """Those on every attempt at one held call. The second filter is what lets SQLite use the partial index."""
    return Firing.objects.filter(approval_id=approval_id, approval_id__gt="")
