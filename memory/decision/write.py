"""Thresholds say what a write may do; the words of the two texts say whether it is safe."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from memory.decision.comparison import Pair, Relation


class Outcome(StrEnum):
    CREATED = "created"
    SUPERSEDED = "superseded"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Thresholds:
    duplicate: float = 0.95
    supersede: float = 0.90


@dataclass(frozen=True)
class Neighbour:
    """A live memory of the same owner."""

    id: str
    content: str
    similarity: float
    is_newer: bool = False  # stated after the text being written, as when old turns are imported
    has_other_tags: bool = False  # one memory cannot hold its tags and those of the text being written


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    reason: str
    neighbour: Neighbour | None = None


_SAYS_NOTHING_NEW = {Relation.SAME, Relation.SHORTER}
_STILL_HOLDS = {*_SAYS_NOTHING_NEW, Relation.LONGER}
_REPLACES = {Relation.SAME, Relation.LONGER, Relation.RETENSED, Relation.DENIED, Relation.REVALUED}


def decide_write(content: str, neighbours: Sequence[Neighbour], thresholds: Thresholds) -> Decision:
    """The nearest memory decides. If the guard keeps both, the next nearest is asked."""
    if not neighbours:
        return Decision(Outcome.CREATED, "New: there was no memory to compare it with.")
    nearest_first = sorted(neighbours, key=lambda neighbour: -neighbour.similarity)
    decisions = [_decide_against(content, neighbour, thresholds) for neighbour in nearest_first]
    for decision in decisions:
        if decision.outcome is not Outcome.CREATED:
            return decision
    return decisions[0]


def _decide_against(content: str, neighbour: Neighbour, thresholds: Thresholds) -> Decision:
    if neighbour.similarity < thresholds.supersede:
        distance = f"{neighbour.similarity:.2f} alike, under {thresholds.supersede:.2f}"
        return Decision(Outcome.CREATED, f"New: the nearest memory is {distance}.", neighbour)
    finding = Pair.of(neighbour.content, content).finding
    if neighbour.has_other_tags and finding.relation in _STILL_HOLDS:
        return Decision(
            Outcome.CREATED, f"Kept beside a memory with other tags: it {finding.words}.", neighbour
        )
    if finding.relation in _SAYS_NOTHING_NEW and neighbour.similarity >= thresholds.duplicate:
        return Decision(Outcome.SKIPPED, f"Already known: it {finding.words}.", neighbour)
    if finding.relation not in _REPLACES:
        return Decision(Outcome.CREATED, f"Kept beside a similar memory: it {finding.words}.", neighbour)
    if neighbour.is_newer:
        reason = f"Kept beside a memory that was stated later: it {finding.words}."
        return Decision(Outcome.CREATED, reason, neighbour)
    return Decision(Outcome.SUPERSEDED, f"Replaces the stored memory: it {finding.words}.", neighbour)
