"""One search over the memories and wiki pages that a reader may see."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC
from typing import Any

from django.db.models import QuerySet

from memory.models import Memory, Owner, OwnerPartition
from memory.search.dialect import dialect
from memory.search.hybrid import Ranked, rank
from naturali.core import clock, sql
from naturali.embeddings import Embedding, try_embed


@dataclass(frozen=True)
class Search:
    text: str = ""  # empty: the newest memories
    reader: Owner = field(default_factory=Owner)
    store_ids: Sequence[str] | None = None  # None: every store of the project
    tags: Mapping[str, str] = field(default_factory=dict)  # pages have none, so this leaves them out
    limit: int = 10
    min_similarity: float | None = None
    include_memories: bool = True
    include_documents: bool = True
    agent_id: str = ""  # pages can be scoped to an agent or a role
    agent_role: str = ""
    conversation: str = ""  # whose private memories the reader has too: see `conversation_of`


@dataclass(frozen=True)
class Hit:
    content: str
    score: float  # meaning and words together, 0 to 1
    similarity: float | None  # the cosine alone; None while there is no vector to compare
    memory: Memory | None = None
    page_id: str = ""
    title: str = ""

    @property
    def identity(self) -> tuple[Memory | None, str, str]:
        """The same whichever search found it."""
        return self.memory, self.page_id, self.content

    def as_json(self) -> dict[str, Any]:
        """For the API and the trace."""
        fields: dict[str, Any] = {
            "source_type": "document",
            "memory_id": None,
            "memory_store_id": None,
            "page_id": self.page_id or None,
            "title": self.title or None,
            "content": self.content,
            "tags": {},
            "end_user": None,
            "tenant": None,
            "private_to": None,
            "asserted_at": None,
            "score": round(self.score, 4),
            "similarity_score": None,
        }
        if self.similarity is not None:
            fields["similarity_score"] = round(min(self.similarity, 1), 4)
        if self.memory:
            fields |= _memory_fields(self.memory)
        return fields


def _memory_fields(memory: Memory) -> dict[str, Any]:
    return {
        "source_type": "memory",
        "memory_id": memory.id,
        "memory_store_id": memory.store_id,
        "tags": memory.tags,
        "end_user": memory.end_user or None,
        "tenant": memory.tenant or None,
        "private_to": memory.private_to or None,
        "asserted_at": clock.iso(memory.asserted_at.astimezone(UTC)),
    }


def search_project(project_id: str, search: Search) -> list[Hit]:
    return search_partitions(readable_partitions(project_id, search), search, embed_query(search.text))


def embed_query(text: str) -> Embedding | None:
    return try_embed(text) if text.strip() else None


def readable_partitions(project_id: str, search: Search) -> list[OwnerPartition]:
    """The reader's own, their conversation's, their tenant's and the project's."""
    statement = """
        SELECT * FROM memory_ownerpartition
        WHERE project_id = %s AND end_user IN ('', %s) AND tenant IN ('', %s) AND private_to IN ('', %s)
    """
    owners = [search.reader.end_user, search.reader.tenant, search.conversation]
    partitions = sql.rows(OwnerPartition, statement, [project_id, *owners])
    return [partition for partition in partitions if partition.size and _is_wanted(partition, search)]


def search_partitions(
    partitions: Sequence[OwnerPartition], search: Search, query: Embedding | None
) -> list[Hit]:
    if not partitions:
        return []
    if not search.text.strip():
        newest = _memories_in(partitions, search.tags).order_by("-asserted_at")[: search.limit]
        return [Hit(memory.content, 1.0, None, memory) for memory in newest]
    tagged = None
    if search.tags:
        tagged = set(_memories_in(partitions, search.tags).values_list("passage", flat=True))
    ranked = rank(partitions, search.text, query, search.limit, among=tagged)
    return _as_hits(partitions[0].project_id, [each for each in ranked if _is_close(each, search)])


def _as_hits(project_id: str, ranked: list[Ranked]) -> list[Hit]:
    memories = memories_by_id(project_id, [each.row.memory_id for each in ranked if each.row.memory_id])
    hits = []
    for each in ranked:
        row = each.row
        memory = memories.get(row.memory_id or "")
        if memory or row.page_id:  # otherwise its memory was deleted just now
            hits.append(Hit(row.text, each.score, row.similarity, memory, row.page_id, row.title))
    return hits


def memories_by_id(project_id: str, ids: list[str]) -> dict[str, Memory]:
    if not ids:
        return {}
    statement = f"""
        SELECT * FROM memory_memory WHERE CAST(project_id AS text) = %s AND id IN ({sql.placeholders(ids)})
    """
    return {memory.id: memory for memory in sql.rows(Memory, statement, [project_id, *ids])}


def _is_wanted(partition: OwnerPartition, search: Search) -> bool:
    if partition.store_id is None:
        return _wants_pages(partition, search)
    return _wants_memories(partition, search)


def _wants_pages(partition: OwnerPartition, search: Search) -> bool:
    fits_agent = partition.agent_id in ("", search.agent_id)
    fits_role = partition.agent_role in ("", search.agent_role)
    return search.include_documents and fits_agent and fits_role and not search.tags


def _wants_memories(partition: OwnerPartition, search: Search) -> bool:
    # "ana" without a tenant is not the "ana" of a tenant.
    is_readable = not partition.end_user or partition.owner == search.reader
    fits_stores = search.store_ids is None or partition.store_id in search.store_ids
    return search.include_memories and is_readable and fits_stores


def _memories_in(partitions: Sequence[OwnerPartition], tags: Mapping[str, str]) -> QuerySet[Memory]:
    return dialect().with_tags(Memory.objects.filter(passage__partition__in=partitions), tags)


def _is_close(ranked: Ranked, search: Search) -> bool:
    if search.min_similarity is None:
        return True
    if ranked.row.similarity is None:  # found by its words alone
        return ranked.score >= search.min_similarity
    return ranked.row.similarity >= search.min_similarity
