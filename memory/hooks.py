from collections.abc import Iterable

from memory.models import Assertion, Memory, MemoryStore
from memory.services import erasing
from naturali.core.access import access, visible
from naturali.core.actor import Actor
from naturali.core.db import Fields
from naturali.core.erasure import Erasure, Footprint, count_by_tenant, footprints_in
from naturali.core.hooks import Hooks


class MemoryHooks(Hooks):
    def check_agent(self, actor: Actor, fields: Fields) -> None:
        """The stores that it reads and writes must be this project's."""
        config = fields.get("knowledge_config") or {}
        for store_id in [*config.get("memory_store_ids", []), config.get("write_memory_store_id")]:
            if store_id:
                access(MemoryStore, actor, store_id)

    def find_end_user(self, actor: Actor, end_user: str) -> Iterable[Footprint]:
        for tenant, count in count_by_tenant(visible(Memory, actor), end_user).items():
            yield Footprint(tenant, memories=count)
        yield from footprints_in(visible(Assertion, actor), end_user)

    def erase_end_user(self, erasure: Erasure) -> None:
        erasure.memories = erasing.erase_end_user(**erasure.owner)
