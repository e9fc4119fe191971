"""Taking back what one memory rule or one turn wrote."""

from collections import Counter
from dataclasses import dataclass

from django.db import transaction
from django.db.models import F, Max, QuerySet

from memory.models import Assertion, Memory, MemoryConflict, MemoryRule, OwnerPartition
from memory.services import conflicts, index, ledger, tagging
from memory.services.ledger import Origin, standing
from naturali.core import clock
from naturali.core.access import access
from naturali.core.actor import Actor, Can
from naturali.projects.audit import record_event
from naturali.turns.models import Generation

Outcome, Status = Assertion.Outcome, MemoryConflict.Status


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


def _undo(actor: Actor, assertions: QuerySet[Assertion], reason: str) -> Undone:
    """One transaction for each memory, so that turns go on meanwhile. If cut short, it can be repeated.

    `reason` has a gap for what was written, such as "it" or "its replacement".
    """
    written, origin = standing(assertions), Origin.of_actor(actor)
    counts: Counter[str] = Counter()
    for memory in Memory.objects.filter(pk__in=written.values("memory_id")).order_by("created_at"):
        with transaction.atomic():
            partition = index.lock_partition_of(memory)
            lines = list(written.filter(memory=memory))
            if not written.filter(memory=memory).update(undone_at=clock.now()):
                continue
            memory.refresh_from_db()
            if standing(memory.assertions.all()).exists():
                if memory.is_live:
                    counts["kept"] += 1
                counts["restored"] += _revert(memory, lines, origin, reason)
            else:
                counts += _take_back(partition, memory, origin, reason)
    return Undone(counts["retracted"], counts["restored"], counts["kept"])


def _revert(memory: Memory, undone: list[Assertion], origin: Origin, reason: str) -> int:
    """Others stated it too, so it stays, as they left it. Returns how many rivals come back."""
    stated_at = standing(memory.assertions.all()).aggregate(at=Max("stated_at"))["at"]
    changes = []
    if tagging.take_back_tags(memory, undone):
        changes.append("its tags")
    if stated_at and stated_at < memory.asserted_at:
        ledger.revise(memory, asserted_at=stated_at)
        changes.append("its date")
    if not changes:
        return 0
    what = f"It stays, with {' and '.join(changes)} as before."
    ledger.record(origin, memory, Outcome.REVERTED, f"{reason.format('it')} {what}")
    return _reorder_conflicts(memory, origin, reason)


def _reorder_conflicts(memory: Memory, origin: Origin, reason: str) -> int:
    """Where it was the newer only through the undone write. If it was kept as such, a person is asked again."""
    overtaken = MemoryConflict.objects.filter(newer=memory, older__asserted_at__gt=F("newer__asserted_at"))
    kept_as_newer = overtaken.filter(kept=MemoryConflict.Keep.NEWER)
    reopened = [conflict for conflict in kept_as_newer if conflicts.can_reopen(conflict)]
    for conflict in reopened:
        conflicts.reopen(conflict, origin, reason.format("its rival again"))
    conflicts.turn_round(overtaken.filter(status=Status.OPEN), reason.format("the older one again"))
    return len(reopened)


def _take_back(partition: OwnerPartition, memory: Memory, origin: Origin, reason: str) -> Counter[str]:
    _mark_choices(memory, origin, reason)
    if successor := memory.superseded_by:
        # It leaves the chain, so that undoing its successor brings back what it replaced, and not itself.
        for predecessor in memory.predecessors.all():
            _relink(predecessor, successor.id, origin, reason)
        ledger.revise(memory, superseded_by=None)
        ledger.record(origin, memory, Outcome.RETRACTED, reason.format("it"))
        return Counter()
    counts: Counter[str] = Counter()
    if memory.is_live:
        counts["retracted"] += 1
        ledger.retire(partition, memory)
        ledger.record(origin, memory, Outcome.RETRACTED, reason.format("it"))
    for predecessor in memory.predecessors.all():
        its_partition = index.lock_partition_of(predecessor)
        if repeat := tagging.find_repeat(its_partition, predecessor.content, predecessor.tags):
            _relink(predecessor, repeat.id, origin, reason)
        else:
            ledger.restore(predecessor, origin, reason.format("its replacement"))
            counts["restored"] += 1
    return counts


def _relink(memory: Memory, successor_id: str, origin: Origin, reason: str) -> None:
    ledger.revise(memory, superseded_by_id=successor_id)
    what = "It stays retired, as a later memory replaces it."
    ledger.record(origin, memory, Outcome.REVERTED, f"{reason.format('its replacement')} {what}")


def _mark_choices(memory: Memory, origin: Origin, reason: str) -> None:
    """A choice between this memory and another no longer stands."""
    for conflict in ledger.conflicts_of(memory).filter(status=Status.RESOLVED, undone_at=None):
        conflicts.undo_choice(conflict, origin)
        side = "the newer" if conflict.newer_id == memory.id else "the older"
        conflict.undone_at = clock.now()
        conflict.reason += f" {reason.format(side)}"
        conflict.save(update_fields=["undone_at", "reason"])
