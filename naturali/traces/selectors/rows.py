from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, Q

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
    ids, firings = [turn.pk for turn in turns], Firing.objects.filter(counted or Q())
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    stopped = ToolCall.objects.filter(decision__in=[Decision.BLOCK, Decision.HOLD])
    for rows, column in ((firings, "verdict"), (stopped, "decision")):
        groups = rows.filter(generation_id__in=ids).values_list("generation_id", column)
        for turn_id, value, count in groups.annotate(size=Count("*")):
            counts[turn_id, column][value] = count
    return [Row(turn, counts[turn.pk, "verdict"], counts[turn.pk, "decision"]) for turn in turns]
