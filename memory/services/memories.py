"""Changes to one memory that a person or key names."""

from django.db import transaction

from memory.models import Assertion, Memory, OwnerPartition
from memory.services import index, ledger
from memory.services.ledger import Origin
from memory.services.writing import MAX_CONTENT_LENGTH, require_live
from naturali.core import clock
from naturali.core.access import access
from naturali.core.actor import Actor, Can
from naturali.core.db import Fields
from naturali.core.errors import Conflict
from naturali.core.tags import check_tags
from naturali.core.text import require_text
from naturali.embeddings import try_embed
from naturali.masking.kinds import Kind
from naturali.projects.audit import record_event
from naturali.projects.masking import mask_in_project


def update_memory(
    *, actor: Actor, memory_id: str, fields: Fields, expected_version: int | None = None
) -> Memory:
    """`fields` may hold content, tags and metadata. The ledger keeps each version of the text."""
    actor.require(Can.MANAGE)
    changes = mask_in_project(actor.project_id, dict(fields), only=[Kind.CARD])
    if "tags" in changes:
        changes["tags"] = check_tags(changes["tags"] or {})
    embedding = None
    if "content" in changes:
        changes["content"] = require_text(changes["content"], field="content", limit=MAX_CONTENT_LENGTH)
        embedding = try_embed(changes["content"])
    with transaction.atomic():
        partition, memory = _lock(actor, memory_id, expected_version)
        require_live(memory)
        if changes.get("content", memory.content) == memory.content:
            ledger.revise(memory, **changes)
            return memory
        ledger.withdraw(partition, memory)
        ledger.conflicts_of(memory).filter(assertion=None).delete()  # "both hold" was said of the old text
        ledger.revise(memory, **changes, asserted_at=clock.now(), needs_review=True)
        ledger.publish(partition, memory, embedding)
        reason = f"Edited; this is version {memory.version}."
        ledger.record(
            Origin.of_actor(actor), memory, Assertion.Outcome.EDITED, reason, stated_at=memory.asserted_at
        )
    return memory


@transaction.atomic
def retract_memory(*, actor: Actor, memory_id: str, expected_version: int | None = None) -> Memory:
    partition, memory = _lock(actor, memory_id, expected_version)
    require_live(memory)
    ledger.retire(partition, memory)
    ledger.record(
        Origin.of_actor(actor), memory, Assertion.Outcome.RETRACTED, "Retracted: it no longer holds."
    )
    return memory


@transaction.atomic
def delete_memory(*, actor: Actor, memory_id: str, expected_version: int | None = None) -> None:
    """The ledger keeps its lines."""
    partition, memory = _lock(actor, memory_id, expected_version)
    record_event(actor, "memory.deleted", memory)
    ledger.withdraw(partition, memory)
    memory.predecessors.update(superseded_by=memory.superseded_by_id)
    memory.delete()


def _lock(actor: Actor, memory_id: str, expected_version: int | None) -> tuple[OwnerPartition, Memory]:
    partition = index.lock_partition_of(access(Memory, actor, memory_id, Can.MANAGE))
    memory = access(Memory, actor, memory_id, Can.MANAGE)  # as it stands now that we hold the lock
    if expected_version not in (None, memory.version):
        message = f"This memory is at version {memory.version}, not {expected_version}. Read it again."
        raise Conflict(message, code="VERSION_CONFLICT", current_version=memory.version)
    return partition, memory
