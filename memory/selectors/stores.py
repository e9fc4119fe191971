from collections.abc import Mapping

from django.db.models import QuerySet

from memory.models import MemoryStore
from memory.search.dialect import dialect
from naturali.core.access import access, visible
from naturali.core.actor import Actor, Can


def list_stores(actor: Actor, *, tags: Mapping[str, str] | None = None) -> QuerySet[MemoryStore]:
    return dialect().with_tags(visible(MemoryStore, actor), tags or {}).order_by("created_at")


def access_store(actor: Actor, store_id: str, need: Can = Can.READ) -> MemoryStore:
    return access(MemoryStore, actor, store_id, need)


def only_given(**filters: object) -> dict[str, object]:
    return {name: value for name, value in filters.items() if value}
