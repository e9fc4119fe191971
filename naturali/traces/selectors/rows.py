"""Turns as the rows of a list."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Q, QuerySet

from naturali.turns.models import Decision, Generation, ToolCall
from wiki.models import Firing


@dataclass(frozen=True)
class Row:
    turn: Generation
    verdicts: Counter[str]
    decisions: Counter[str]

    @property
    def undecided(self) -> int:
        return self.verdicts.total() - self.verdicts["followed"] - self.verdicts["ignored"]


def summarise(turns: Sequence[Generation], counted: Q | None = None) -> list[Row]:
    """With `counted`, a row shows only those firings, so that the rows add up to the figure that led here."""
    verdicts = _count_by_turn(Firing.objects.filter(counted or Q()), turns, "verdict")
    stopped = ToolCall.objects.filter(decision__in=[Decision.BLOCK, Decision.HOLD])
    decisions = _count_by_turn(stopped, turns, "decision")
    return [Row(turn, verdicts[turn.pk], decisions[turn.pk]) for turn in turns]


def _count_by_turn(rows: QuerySet[Any], turns: Sequence[Generation], column: str) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    groups = rows.filter(generation__in=turns).values_list("generation_id", column)
    for turn_id, value, count in groups.annotate(size=Count("*")):
        counts[turn_id][value] = count
    return counts
