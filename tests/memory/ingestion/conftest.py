import pytest

from memory.services.rules import create_memory_rule
from memory.services.stores import create_store
from naturali.agents.services.tools import create_tool


@pytest.fixture
def store(actor):
    return create_store(actor=actor, fields={"name": "Customers"})


@pytest.fixture
def add_rule(actor, store):
    def add_rule(**fields):
        return create_memory_rule(actor=actor, store_id=store.id, fields=fields)

    return add_rule


@pytest.fixture
def rule(add_rule, default_provider):
    """The built-in extractor, on the scripted model."""
    return add_rule()


@pytest.fixture
def tool(actor, endpoint):
    endpoint.answer = {"facts": [{"content": "Customer prefers email", "tags": {"kind": "preference"}}]}
    return create_tool(actor=actor, fields={"name": "find_facts", "execute": {"url": endpoint.url}})


@pytest.fixture
def finish(play, run_jobs):
    """Play one of Ana's turns and let the rules read it. Returns its generation."""

    def finish(message="I prefer email.", reply="Noted.", **options):
        generation = play(message, **{"end_user": "ana", **options}).reply(reply)
        run_jobs()
        generation.refresh_from_db()
        return generation

    return finish


@pytest.fixture
def kept(store):
    """The text of the store's live memories, oldest first."""
    return lambda: [memory.content for memory in store.memories.order_by("created_at") if memory.is_live]
