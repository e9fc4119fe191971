"""Taking back what one memory rule or one turn wrote."""

from collections import Counter
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet

from memory.models import Assertion, Memory, MemoryRule, Shelf
from memory.search import index
from memory.services import ledger
from memory.services.ledger import Mechanism, Origin
from naturali.core import clock
from naturali.core.access import access
from naturali.core.actor import Actor, Can
from naturali.projects.audit import record_event
from naturali.turns.models import Generation

Outcome = Assertion.Outcome


@dataclass(frozen=True)
class Undone:
    retracted: int
    restored: int
    kept: int  # memories that stay because somebody else has stated them too


def undo_rule(*, actor: Actor, rule_id: str) -> Undone:
    rule = access(MemoryRule, actor, rule_id, Can.MANAGE)
    undone = _undo(actor, Assertion.objects.filter(rule_id=rule.id), "The rule that wrote {} was undone.")
    record_event(actor, "memory_rule.undone", rule, **vars(undone))
    return undone


def undo_turn(*, actor: Actor, generation_id: str) -> Undone:
    generation = access(Generation, actor, generation_id, Can.MANAGE)
    undone = _undo(actor, generation.memory_assertions.all(), "The turn that wrote {} was undone.")
    record_event(actor, "generation.memories_undone", generation, **vars(undone))
    return undone


def standing(assertions: QuerySet[Assertion]) -> QuerySet[Assertion]:
    """Those that state a fact and have not been undone."""
    stating = [Outcome.CREATED, Outcome.SUPERSEDED, Outcome.SKIPPED, Outcome.EDITED]
    return assertions.filter(outcome__in=stating, undone_at=None).exclude(mechanism=Mechanism.CONFLICT)


def restore(shelf: Shelf, memory: Memory, origin: Origin, reason: str) -> None:
    ledger.revise(memory, invalidated_at=None, superseded_by=None, needs_review=True)
    ledger.publish(shelf, memory, None)
    ledger.record(origin, memory, Outcome.RESTORED, reason)


def _undo(actor: Actor, assertions: QuerySet[Assertion], reason: str) -> Undone:
    """One transaction for each memory, so that turns go on meanwhile. If cut short, it can be repeated."""
    written = standing(assertions)
    counts: Counter[str] = Counter()
    for memory in Memory.objects.filter(pk__in=written.values("memory_id")).order_by("created_at"):
        with transaction.atomic():
            shelf = index.lock_shelf_of(memory)
            if written.filter(memory=memory).update(undone_at=clock.now()):
                memory.refresh_from_db()
                counts += _take_back(shelf, memory, Origin.of_actor(actor), reason)
    return Undone(counts["retracted"], counts["restored"], counts["kept"])


def _take_back(shelf: Shelf, memory: Memory, origin: Origin, reason: str) -> Counter[str]:
    if standing(memory.assertions.all()).exists():
        return Counter(kept=int(memory.is_live))
    if successor := memory.superseded_by:
        # It leaves the chain, so that undoing its successor brings back what it replaced, and not itself.
        memory.predecessors.update(superseded_by=successor)
        ledger.revise(memory, superseded_by=None)
        return Counter()
    counts = Counter(retracted=int(memory.is_live))
    if memory.is_live:
        ledger.retire(shelf, memory)
        ledger.record(origin, memory, Outcome.RETRACTED, reason.format("it"))
    for predecessor in memory.predecessors.all():
        if repeat_id := index.find_repeat(shelf, predecessor.content):
            ledger.revise(predecessor, superseded_by_id=repeat_id)
        else:
            restore(shelf, predecessor, origin, reason.format("its replacement"))
            counts["restored"] += 1
    return counts
