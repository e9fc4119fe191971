from django.db import transaction
from django.db.models import F, QuerySet

from memory.models import Assertion, Memory, MemoryConflict, OwnerPartition
from memory.services import index, ledger, tagging
from memory.services.ledger import Mechanism, Origin
from naturali.core import clock
from naturali.core.access import access
from naturali.core.actor import Actor, Can
from naturali.core.errors import Conflict, Invalid
from naturali.core.models import NAME_LENGTH
from naturali.projects.audit import record_event

Keep, Status = MemoryConflict.Keep, MemoryConflict.Status


@transaction.atomic
def resolve_conflict(
    *, actor: Actor, conflict_id: str, keep: str = "", keep_memory_id: str = ""
) -> MemoryConflict:
    """Which of the two is the newer changes when the other is stated again. An id does not."""
    partition, conflict = _lock(actor, conflict_id)
    if conflict.status != Status.OPEN:
        message = f"{conflict.resolved_by_name} has already settled this conflict."
        raise Conflict(message, code="MEMORY_CONFLICT_ALREADY_RESOLVED")
    keep = _side_to_keep(conflict, keep, keep_memory_id)
    settle(partition, conflict, keep, actor)
    record_event(actor, "memory_conflict.resolved", conflict, keep=keep)
    return conflict


@transaction.atomic
def reopen_conflict(*, actor: Actor, conflict_id: str) -> MemoryConflict:
    """Undo a person's or the model's choice: both are live again, and the pair waits for a person."""
    _, conflict = _lock(actor, conflict_id)
    if conflict.status == Status.OPEN:
        raise Conflict("This conflict is already open.", code="MEMORY_CONFLICT_NOT_RESOLVED")
    if not can_reopen(conflict):
        raise Conflict("One of these memories has changed since.", code="MEMORY_ALREADY_INVALIDATED")
    reopen(conflict, Origin.of_actor(actor, Mechanism.CONFLICT), "The choice that retired it was undone.")
    record_event(actor, "memory_conflict.reopened", conflict)
    return conflict


def settle(partition: OwnerPartition, conflict: MemoryConflict, keep: str, actor: Actor) -> None:
    """For a caller that holds the partition's lock."""
    conflict.status = Status.RESOLVED
    conflict.kept = keep
    conflict.resolved_by_name = actor.name[:NAME_LENGTH]
    conflict.resolved_at = clock.now()
    if keep == Keep.BOTH:
        conflict.save()
        return
    kept, retired = _sides(conflict, keep)
    added_tags = tagging.add_tags(kept, retired.tags)
    conflict.assertion = ledger.record(
        Origin.of_actor(actor, Mechanism.CONFLICT),
        kept,
        Assertion.Outcome.SUPERSEDED,
        f"{actor.name} kept the {keep} of two memories. {conflict.reason}",
        superseded_memory=retired,
        declared=True,
        added_tags=added_tags,
    )
    conflict.save()  # first, since retiring a memory deletes its open conflicts
    ledger.retire(partition, retired, successor=kept)


def can_reopen(conflict: MemoryConflict) -> bool:
    kept, retired = _sides(conflict, conflict.kept)
    is_as_left = kept.is_live and (retired.is_live or retired.superseded_by_id == kept.id)
    return is_as_left and kept.private_to == retired.private_to


def reopen(conflict: MemoryConflict, origin: Origin, reason: str) -> None:
    """For a caller that holds the partition's lock and has asked `can_reopen`."""
    _, retired = _sides(conflict, conflict.kept)
    if not retired.is_live:
        ledger.restore(retired, origin, reason)
    undo_choice(conflict, origin)
    conflict.status = Status.OPEN
    conflict.kept = conflict.resolved_by_name = ""
    conflict.resolved_at = conflict.assertion = conflict.undone_at = None
    conflict.save()


def undo_choice(conflict: MemoryConflict, origin: Origin) -> None:
    """Mark its ledger line, and take back the tags that the kept memory had from the other."""
    line = conflict.assertion
    if line is None or line.undone_at:
        return
    line.undone_at = clock.now()
    line.save(update_fields=["undone_at"])
    if line.memory and tagging.take_back_tags(line.memory, [line]):
        reason = "It loses the tags that it had from a memory that it replaced."
        ledger.record(origin, line.memory, Assertion.Outcome.REVERTED, reason)


def turn_round(conflicts: QuerySet[MemoryConflict], reason: str) -> None:
    """The older of each open pair has become the newer."""
    conflicts.update(older=F("newer"), newer=F("older"), reason=reason)


def _side_to_keep(conflict: MemoryConflict, keep: str, memory_id: str) -> str:
    if not memory_id:
        if keep not in Keep.values:
            raise Invalid("Give keep_memory_id, or keep as newer, older or both.", field="keep")
        return keep
    side = {conflict.older_id: Keep.OLDER, conflict.newer_id: Keep.NEWER}.get(memory_id)
    if side is None:
        raise Invalid("keep_memory_id must be one of this conflict's memory_ids.", field="keep_memory_id")
    if keep not in ("", side):
        raise Invalid(f"keep says {keep}, but keep_memory_id is the {side} one. Give only one.", field="keep")
    return side.value


def _sides(conflict: MemoryConflict, keep: str) -> tuple[Memory, Memory]:
    """The memory to keep, and the other."""
    if keep == Keep.OLDER:
        return conflict.older, conflict.newer
    return conflict.newer, conflict.older


def _lock(actor: Actor, conflict_id: str) -> tuple[OwnerPartition, MemoryConflict]:
    partition = index.lock_partition_of(access(MemoryConflict, actor, conflict_id, Can.MANAGE).newer)
    conflict = access(MemoryConflict, actor, conflict_id, Can.MANAGE)  # as it stands under the lock
    return partition, conflict
