"""Adding passages to partitions and removing them. Callers hold a transaction and the partition's lock."""

from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.db.models import Count, Model, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from memory.models import Memory, Owner, OwnerPartition, Passage
from memory.search.terms import as_indexed, digest_of, terms_of
from naturali.core import sql
from naturali.embeddings import Embedding


def find_partition(
    store_id: str, owner: Owner, private_to: str, *, lock: bool = False
) -> OwnerPartition | None:
    statement = """
        SELECT * FROM memory_ownerpartition
        WHERE store_id = %s AND end_user = %s AND tenant = %s AND private_to = %s
    """
    if lock:
        statement += sql.for_update("memory_ownerpartition")
    return sql.first_row(OwnerPartition, statement, [store_id, owner.end_user, owner.tenant, private_to])


def lock_partition(
    project_id: str, store_id: str | None, owner: Owner, private_to: str = "", **wiki_scope: str
) -> OwnerPartition:
    if store_id and (found := find_partition(store_id, owner, private_to, lock=True)):
        return found
    identity: dict[str, Any] = {
        "project_id": project_id,
        "store_id": store_id,
        **owner._asdict(),
        "private_to": private_to,
        **wiki_scope,
    }
    partition, _ = OwnerPartition.objects.select_for_update(no_key=True).get_or_create(**identity)
    return partition


def lock_partition_of(memory: Memory) -> OwnerPartition:
    return lock_partition(memory.project_id, memory.store_id, memory.owner, memory.private_to)


def new_passage(
    partition: OwnerPartition,
    text: str,
    embedding: Embedding | None,
    *,
    memory_id: str | None = None,
    page_id: str = "",
    title: str = "",
) -> Passage:
    passage = Passage(
        partition=partition,
        memory_id=memory_id,
        page_id=page_id,
        title=title,
        text=text,
        digest=digest_of(partition.pk, text),
        terms=" ".join(as_indexed(partition.pk, terms_of(f"{title} {text}"))),
    )
    if embedding:
        passage.embedder = embedding.embedder_id
        passage.vector = embedding.vector
    return passage


def add_passage(partition: OwnerPartition, passage: Passage, *beside: Model) -> None:
    """`beside` are other new rows, which are written in the same round trip."""
    sql.insert(*beside, passage)
    _resize(partition, 1)


def add_passages(partition: OwnerPartition, passages: Sequence[Passage]) -> None:
    Passage.objects.bulk_create(passages, batch_size=200)
    _resize(partition, len(passages))


def remove_passages(partition: OwnerPartition, passages: QuerySet[Passage]) -> None:
    removed, _ = passages.delete()
    _resize(partition, -removed)


def move_passages(passages: Sequence[Passage], partition_ids: Sequence[int]) -> None:
    """Put each passage in the partition with that id, with the vector that it has."""
    touched = {*partition_ids, *(passage.partition_id for passage in passages)}
    Passage.objects.filter(pk__in=[passage.pk for passage in passages]).delete()
    for passage, partition_id in zip(passages, partition_ids, strict=True):
        passage.pk, passage.partition_id = None, partition_id
        passage.digest = digest_of(partition_id, passage.text)
        passage.terms = " ".join(as_indexed(partition_id, terms_of(passage.text)))
    Passage.objects.bulk_create(passages)
    sizes = Passage.objects.filter(partition=OuterRef("pk")).values("partition").annotate(size=Count("pk"))
    OwnerPartition.objects.filter(pk__in=touched).update(size=Coalesce(Subquery(sizes.values("size")), 0))


def find_repeats(partition: OwnerPartition, text: str) -> list[str]:
    """The ids of the live memories in this partition that have this very text. Only their tags can differ."""
    with connection.cursor() as cursor:  # as SQL, since every write asks
        statement = "SELECT partition_id, memory_id FROM memory_passage WHERE digest = %s ORDER BY id"
        cursor.execute(statement, [digest_of(partition.pk, text)])
        return [memory_id for partition_id, memory_id in cursor if partition_id == partition.pk]


def _resize(partition: OwnerPartition, change: int) -> None:
    if change:
        with connection.cursor() as cursor:
            cursor.execute(
                "UPDATE memory_ownerpartition SET size = size + %s WHERE id = %s", [change, partition.pk]
            )
        partition.size += change
