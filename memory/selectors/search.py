from string import punctuation

from memory.models import MemoryStore
from memory.search.knowledge import Hit, Search, embed_query, search_partitions, search_project
from memory.search.terms import terms_of
from memory.selectors.stores import access_store, only_given
from naturali.core.actor import Actor, Can
from naturali.core.search import every_word

MAX_OWNERS_SEARCHED = 200


def search_knowledge(actor: Actor, search: Search) -> list[Hit]:
    """What an agent talking to `search.reader` could recall."""
    actor.require(Can.READ)
    for store_id in search.store_ids or ():
        access_store(actor, store_id)
    return search_project(actor.project_id, search)


def search_store(actor: Actor, store_id: str, text: str, *, end_user: str = "", limit: int = 50) -> list[Hit]:
    """For the people who look after a store: every owner's memories, unless an end user is named."""
    store = access_store(actor, store_id)
    partitions = store.partitions.filter(size__gt=0, **only_given(end_user=end_user))
    searched = list(partitions[: MAX_OWNERS_SEARCHED + 1])
    if len(searched) > MAX_OWNERS_SEARCHED:
        searched = list(partitions.filter(pk__in=_partitions_mentioning(store, text)))
    return search_partitions(searched, Search(text, limit=limit), embed_query(text))


def _partitions_mentioning(store: MemoryStore, text: str) -> list[int]:
    """The index is by owner, so among very many owners only those who used these words are searched."""
    words = [word.strip(punctuation) for word in text.split() if terms_of(word)]
    matches = store.memories.filter(every_word(" ".join(words), "content"), invalidated_at=None)
    return list(
        matches.order_by("-created_at").values_list("passage__partition", flat=True)[:MAX_OWNERS_SEARCHED]
    )
