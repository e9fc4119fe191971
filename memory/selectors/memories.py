from collections.abc import Mapping

from django.db.models import QuerySet

from memory.models import Memory, MemoryConflict
from memory.search.dialect import dialect
from memory.selectors.stores import access_store, only_given
from naturali.core.access import access, visible
from naturali.core.actor import Actor


def access_memory(actor: Actor, memory_id: str) -> Memory:
    return access(Memory, actor, memory_id)


def list_memories(
    actor: Actor,
    store_id: str,
    *,
    tags: Mapping[str, str] | None = None,
    include_invalidated: bool = False,
    end_user: str = "",
    tenant: str = "",
) -> QuerySet[Memory]:
    """Oldest first, of every owner unless one is named."""
    memories = access_store(actor, store_id).memories.filter(**only_given(end_user=end_user, tenant=tenant))
    if not include_invalidated:
        memories = memories.filter(invalidated_at=None)
    return dialect().with_tags(memories, tags or {}).order_by("created_at")


def list_conflicts(actor: Actor, *, store_id: str = "", status: str = "") -> QuerySet[MemoryConflict]:
    conflicts = visible(MemoryConflict, actor).filter(**only_given(store_id=store_id, status=status))
    return conflicts.select_related("store", "older", "newer").order_by("-created_at")
