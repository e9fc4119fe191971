from collections.abc import Mapping
from datetime import datetime
from string import punctuation

from django.db.models import Q, QuerySet

from memory.models import Assertion, Memory, MemoryConflict, MemoryStore
from memory.search.dialect import dialect
from memory.search.knowledge import Hit, Search, embed_query, search_project, search_shelves
from memory.search.terms import terms_of
from naturali.agents.models import Conversation
from naturali.core.access import access, visible
from naturali.core.actor import Actor, Can
from naturali.core.search import every_word
from naturali.turns.models import Generation

MAX_OWNERS_SEARCHED = 200


def list_stores(actor: Actor, *, tags: Mapping[str, str] | None = None) -> QuerySet[MemoryStore]:
    return dialect().with_tags(visible(MemoryStore, actor), tags or {}).order_by("created_at")


def access_store(actor: Actor, store_id: str, need: Can = Can.READ) -> MemoryStore:
    return access(MemoryStore, actor, store_id, need)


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
    memories = access_store(actor, store_id).memories.filter(**_given(end_user=end_user, tenant=tenant))
    if not include_invalidated:
        memories = memories.filter(invalidated_at=None)
    return dialect().with_tags(memories, tags or {}).order_by("created_at")


def list_assertions(
    actor: Actor,
    store_id: str,
    *,
    mechanism: str = "",
    outcome: str = "",
    generation_id: str = "",
    rule_id: str = "",
    since: datetime | None = None,
) -> QuerySet[Assertion]:
    filters = _given(
        mechanism=mechanism,
        outcome=outcome,
        generation_id=generation_id,
        rule_id=rule_id,
        created_at__gte=since,
    )
    return access_store(actor, store_id).assertions.filter(**filters).order_by("-created_at")


def memory_history(actor: Actor, memory_id: str) -> QuerySet[Assertion]:
    """Oldest first, with the write that replaced it."""
    memory = access_memory(actor, memory_id)
    return Assertion.objects.filter(Q(memory=memory) | Q(superseded_memory=memory)).order_by("created_at")


def list_conflicts(actor: Actor, *, store_id: str = "", status: str = "") -> QuerySet[MemoryConflict]:
    conflicts = visible(MemoryConflict, actor).filter(**_given(store_id=store_id, status=status))
    return conflicts.select_related("store", "older", "newer").order_by("-created_at")


def conversation_of(generation: Generation) -> str:
    """The id of its conversation or, without one, of the first turn that it continues or replays."""
    while generation.conversation_id is None and generation.initiator:
        generation = generation.initiator
    return generation.conversation_id or generation.id


def conversation_named(actor: Actor, reference: str) -> str:
    """Our id for a conversation that the caller may have named by its own."""
    named = visible(Conversation, actor).filter(external_id=reference).exclude(external_id="")
    return named.values_list("pk", flat=True).first() or reference


def search_knowledge(actor: Actor, search: Search) -> list[Hit]:
    """What an agent talking to `search.reader` could recall."""
    actor.require(Can.READ)
    for store_id in search.store_ids or ():
        access_store(actor, store_id)
    return search_project(actor.project_id, search)


def search_store(actor: Actor, store_id: str, text: str, *, end_user: str = "", limit: int = 50) -> list[Hit]:
    """For the people who look after a store: every owner's memories, unless an end user is named."""
    store = access_store(actor, store_id)
    shelves = store.shelves.filter(size__gt=0, **_given(end_user=end_user))
    searched = list(shelves[: MAX_OWNERS_SEARCHED + 1])
    if len(searched) > MAX_OWNERS_SEARCHED:
        searched = list(shelves.filter(pk__in=_shelves_mentioning(store, text)))
    return search_shelves(searched, Search(text, limit=limit), embed_query(text))


def _shelves_mentioning(store: MemoryStore, text: str) -> list[int]:
    """The index is by owner, so among very many owners only those who used these words are searched."""
    words = [word.strip(punctuation) for word in text.split() if terms_of(word)]
    matches = store.memories.filter(every_word(" ".join(words), "content"), invalidated_at=None)
    return list(
        matches.order_by("-created_at").values_list("passage__shelf", flat=True)[:MAX_OWNERS_SEARCHED]
    )


def _given(**filters: object) -> dict[str, object]:
    return {name: value for name, value in filters.items() if value}
