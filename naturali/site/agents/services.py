"""Writes to an agent, with what they mean for the apps above the platform."""

from django.db import transaction

from memory.models import MemoryStore
from naturali.agents.models import Agent
from naturali.agents.services import agents
from naturali.core.access import access
from naturali.core.actor import Actor
from naturali.core.db import Fields
from wiki.services.upkeep import deactivate_agent_rules


@transaction.atomic
def create_agent(*, actor: Actor, fields: Fields) -> Agent:
    agent = agents.create_agent(actor=actor, fields=fields)
    _check_stores(actor, fields)
    return agent


@transaction.atomic
def update_agent(*, actor: Actor, agent_id: str, fields: Fields) -> Agent:
    agent = agents.update_agent(actor=actor, agent_id=agent_id, fields=fields)
    _check_stores(actor, fields)
    return agent


@transaction.atomic
def delete_agent(*, actor: Actor, agent_id: str) -> None:
    deactivate_agent_rules(actor=actor, agent_id=agent_id)
    agents.delete_agent(actor=actor, agent_id=agent_id)


def _check_stores(actor: Actor, fields: Fields) -> None:
    config = fields.get("knowledge_config") or {}
    for store_id in filter(None, [*config.get("memory_store_ids", []), config.get("write_memory_store_id")]):
        access(MemoryStore, actor, store_id)
