from collections.abc import Mapping

from django.db.models import QuerySet

from memory.models import MemoryStore
from memory.search.dialect import dialect
from naturali.core import sql
from naturali.core.access import describe_missing, visible
from naturali.core.actor import Actor, Can
from naturali.core.errors import NotFound


def list_stores(actor: Actor, *, tags: Mapping[str, str] | None = None) -> QuerySet[MemoryStore]:
    return dialect().with_tags(visible(MemoryStore, actor), tags or {}).order_by("created_at")


def access_store(actor: Actor, store_id: str, need: Can = Can.READ) -> MemoryStore:
    """`access` as plain SQL, since every write asks. A key that is limited to agents reaches no store."""
    actor.require(need)
    statement = "SELECT * FROM memory_memorystore WHERE project_id = %s AND id = %s"
    store = sql.first_row(MemoryStore, statement, [actor.project_id, store_id])
    if store is None or actor.agent_ids is not None:
        raise NotFound(describe_missing(actor, "memory store", store_id))
    return store


def only_given(**filters: object) -> dict[str, object]:
    return {name: value for name, value in filters.items() if value}
