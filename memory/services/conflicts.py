from django.db import transaction

from memory.models import Assertion, Memory, MemoryConflict, Shelf
from memory.search import index
from memory.services import ledger
from memory.services.ledger import Mechanism, Origin
from memory.services.undo import restore
from naturali.core import clock
from naturali.core.access import access
from naturali.core.actor import Actor, Can
from naturali.core.errors import Conflict, Invalid
from naturali.core.models import NAME_LENGTH
from naturali.projects.audit import record_event

Keep, Status = MemoryConflict.Keep, MemoryConflict.Status


@transaction.atomic
def resolve_conflict(*, actor: Actor, conflict_id: str, keep: str) -> MemoryConflict:
    if keep not in Keep.values:
        raise Invalid("keep must be newer, older or both.", field="keep")
    shelf, conflict = _lock(actor, conflict_id)
    if conflict.status != Status.OPEN:
        message = f"{conflict.resolved_by_name} has already settled this conflict."
        raise Conflict(message, code="MEMORY_CONFLICT_ALREADY_RESOLVED")
    settle(shelf, conflict, keep, actor)
    record_event(actor, "memory_conflict.resolved", conflict, keep=keep)
    return conflict


@transaction.atomic
def reopen_conflict(*, actor: Actor, conflict_id: str) -> MemoryConflict:
    """Undo a person's or the model's choice: both are live again, and the pair waits for a person."""
    shelf, conflict = _lock(actor, conflict_id)
    if conflict.status == Status.OPEN:
        raise Conflict("This conflict is already open.", code="MEMORY_CONFLICT_NOT_RESOLVED")
    kept, retired = _sides(conflict, conflict.kept)
    if not kept.is_live or not (retired.is_live or retired.superseded_by_id == kept.id):
        raise Conflict("One of these memories has changed since.", code="MEMORY_ALREADY_INVALIDATED")
    if not retired.is_live:
        origin = Origin.of_actor(actor, Mechanism.CONFLICT)
        restore(shelf, retired, origin, "The choice that retired it was undone.")
    Assertion.objects.filter(conflict=conflict).update(undone_at=clock.now())
    conflict.status, conflict.kept, conflict.resolved_by_name = Status.OPEN, "", ""
    conflict.resolved_at = conflict.assertion = None
    conflict.save()
    record_event(actor, "memory_conflict.reopened", conflict)
    return conflict


def settle(shelf: Shelf, conflict: MemoryConflict, keep: str, actor: Actor) -> None:
    """For a caller that holds the shelf's lock."""
    conflict.status, conflict.kept = Status.RESOLVED, keep
    conflict.resolved_by_name, conflict.resolved_at = actor.name[:NAME_LENGTH], clock.now()
    kept, retired = _sides(conflict, keep)
    if keep != Keep.BOTH:
        reason = f"{actor.name} kept the {keep} of two memories. {conflict.reason}"
        origin = Origin.of_actor(actor, Mechanism.CONFLICT)
        conflict.assertion = ledger.record(
            origin, kept, Assertion.Outcome.SUPERSEDED, reason, superseded_memory=retired, declared=True
        )
    conflict.save()  # first, since retiring a memory deletes its open conflicts
    if keep != Keep.BOTH:
        ledger.retire(shelf, retired, successor=kept)


def _sides(conflict: MemoryConflict, keep: str) -> tuple[Memory, Memory]:
    return (conflict.older, conflict.newer) if keep == Keep.OLDER else (conflict.newer, conflict.older)


def _lock(actor: Actor, conflict_id: str) -> tuple[Shelf, MemoryConflict]:
    shelf = index.lock_shelf_of(access(MemoryConflict, actor, conflict_id, Can.MANAGE).newer)
    conflict = access(MemoryConflict, actor, conflict_id, Can.MANAGE)  # as it stands under the lock
    return shelf, conflict
