from django.db import transaction

from memory.models import MemoryStore
from memory.services.sharing import apply_sharing
from memory.thresholds import resolve_thresholds
from naturali.agents.models import Agent
from naturali.core.access import access
from naturali.core.actor import Actor, Can
from naturali.core.db import Fields, save_fields
from naturali.core.tags import check_tags
from naturali.projects.audit import record_event


@transaction.atomic
def create_store(*, actor: Actor, fields: Fields) -> MemoryStore:
    actor.require(Can.MANAGE)
    store = _save(MemoryStore(project_id=actor.project_id), fields)
    record_event(actor, "memory_store.created", store)
    return store


@transaction.atomic
def update_store(*, actor: Actor, store_id: str, fields: Fields) -> MemoryStore:
    store = access(MemoryStore, actor, store_id, Can.MANAGE, lock=True)
    was_sharing = store.share_anonymous_turns
    _save(store, fields)
    if store.share_anonymous_turns != was_sharing:
        apply_sharing(actor, store)
    record_event(actor, "memory_store.updated", store, fields=sorted(fields))
    return store


@transaction.atomic
def delete_store(*, actor: Actor, store_id: str) -> None:
    """Its memories, ledger and rules go with it, and agents stop reading and writing it."""
    store = access(MemoryStore, actor, store_id, Can.MANAGE, lock=True)
    record_event(actor, "memory_store.deleted", store)
    _detach_agents(store)
    store.delete()


def _save(store: MemoryStore, fields: Fields) -> MemoryStore:
    if "tags" in fields:
        fields = {**fields, "tags": check_tags(fields["tags"] or {})}
    for name in {"duplicate_threshold", "supersede_threshold"} & set(fields):
        setattr(store, name, fields[name])
    resolve_thresholds(store)
    return save_fields(store, fields)


def _detach_agents(store: MemoryStore) -> None:
    for agent in Agent.objects.filter(project_id=store.project_id, knowledge_config__isnull=False):
        config = dict(agent.knowledge)
        if store.id in (config.get("memory_store_ids") or []):
            config["memory_store_ids"] = [id for id in config["memory_store_ids"] if id != store.id]
        if config.get("write_memory_store_id") == store.id:
            del config["write_memory_store_id"]
        if config != agent.knowledge:
            save_fields(agent, {"knowledge_config": config})
