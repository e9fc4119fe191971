"""One search over the memories and wiki pages that a reader may see."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC
from typing import Any

from django.db.models import QuerySet

from memory.models import Memory, Owner, OwnerPartition
from memory.search.dialect import dialect
from memory.search.hybrid import Ranked, rank
from naturali.core import clock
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
    conversation: str = ""  # whose private memories the reader has too: see `selectors.conversation_of`


@dataclass(frozen=True)
class Hit:
    content: str
    score: float  # meaning and words together, 0 to 1
    similarity: float | None  # the cosine alone; None while there is no vector to compare
    memory: Memory | None = None
    page_id: str = ""
    title: str = ""

    def as_json(self) -> dict[str, Any]:
        """For the API and the trace."""
        memory = self.memory
        return {
            "source_type": "memory" if memory else "document",
            "memory_id": memory and memory.id,
            "memory_store_id": memory and memory.store_id,
            "page_id": self.page_id or None,
            "title": self.title or None,
            "content": self.content,
            "tags": memory.tags if memory else {},
            "end_user": (memory and memory.end_user) or None,
            "tenant": (memory and memory.tenant) or None,
            "private_to": (memory and memory.private_to) or None,
            "asserted_at": memory and clock.iso(memory.asserted_at.astimezone(UTC)),
            "score": round(self.score, 4),
            "similarity_score": None if self.similarity is None else round(min(self.similarity, 1), 4),
        }


def search_project(project_id: str, search: Search) -> list[Hit]:
    return search_partitions(readable_partitions(project_id, search), search, embed_query(search.text))


def embed_query(text: str) -> Embedding | None:
    return try_embed(text) if text.strip() else None


def readable_partitions(project_id: str, search: Search) -> list[OwnerPartition]:
    """The reader's own, their conversation's, their tenant's and the project's."""
    partitions = _partitions_within(project_id, *search.reader, search.conversation)
    return [partition for partition in partitions if partition.size and _is_wanted(partition, search)]


def search_partitions(
    partitions: Sequence[OwnerPartition], search: Search, query: Embedding | None
) -> list[Hit]:
    if not partitions:
        return []
    if not search.text.strip():
        newest = _memories_in(partitions, search.tags).order_by("-asserted_at")[: search.limit]
        return [Hit(memory.content, 1.0, None, memory) for memory in newest]
    among = (
        set(_memories_in(partitions, search.tags).values_list("passage", flat=True)) if search.tags else None
    )
    ranked = [
        each for each in rank(partitions, search.text, query, search.limit, among) if _is_close(each, search)
    ]
    memories = memories_by_id([each.row.memory_id for each in ranked if each.row.memory_id])
    return [
        Hit(each.row.text, each.score, each.row.similarity, memory, each.row.page_id, each.row.title)
        for each in ranked
        if (memory := memories.get(each.row.memory_id or "")) or each.row.page_id
    ]


def memories_by_id(ids: list[str]) -> dict[str, Memory]:
    return Memory.objects.in_bulk(ids)


def _partitions_within(
    project_id: str, tenant: str, end_user: str, conversation: str
) -> QuerySet[OwnerPartition]:
    return OwnerPartition.objects.filter(
        project_id=project_id,
        end_user__in={"", end_user},
        tenant__in={"", tenant},
        private_to__in={"", conversation},
    )


def _is_wanted(partition: OwnerPartition, search: Search) -> bool:
    if partition.store_id is None:
        in_scope = partition.agent_id in ("", search.agent_id) and partition.agent_role in (
            "",
            search.agent_role,
        )
        return search.include_documents and in_scope and not search.tags
    # "ana" without a tenant is not the "ana" of a tenant.
    is_readable = not partition.end_user or partition.owner == search.reader
    return (
        search.include_memories
        and is_readable
        and (search.store_ids is None or partition.store_id in search.store_ids)
    )


def _memories_in(partitions: Sequence[OwnerPartition], tags: Mapping[str, str]) -> QuerySet[Memory]:
    return dialect().with_tags(Memory.objects.filter(passage__partition__in=partitions), tags)


def _is_close(ranked: Ranked, search: Search) -> bool:
    similarity = ranked.score if ranked.row.similarity is None else ranked.row.similarity
    return search.min_similarity is None or similarity >= search.min_similarity
