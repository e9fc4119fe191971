"""A large store, and how well the index searches it."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from statistics import mean
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import F

from memory.models import Assertion, Memory, MemoryStore, Owner, OwnerPartition, Passage
from memory.models.fields import vector_literal
from memory.search.dialect import dialect
from memory.search.terms import as_indexed, digest_of, terms_of
from memory.services import index
from naturali.bench import texts
from naturali.bench.bulk import bulk_loading, copy_row
from naturali.core import clock
from naturali.embeddings import Embedding, get_embedder

CLUSTERS = 250
RECALL_QUERIES = 50


def grow_memories(total: int) -> dict[str, Any]:
    """Nine in ten are shared; each end user owns 0.1%. Returns the shared partition, for the floor."""
    store, embedder = MemoryStore.objects.get(), get_embedder()
    numbers = range(Memory.objects.count(), total)
    with bulk_loading(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(f"DROP INDEX IF EXISTS memory_passage_graph_{embedder.dimensions}")
            cursor.execute(f"SET maintenance_work_mem = '{64 + total // 500}MB'")  # room for the whole graph
        _add_memories(numbers)
        _add_passages(store, numbers)
    dialect().prepare_for(embedder.dimensions)
    return dict(store.partitions.values("id", "project_id", "size").get(end_user=""))


def measure_recall() -> list[float]:
    """The share of the exact top ten that PostgreSQL finds: in the shared memories, then in an end user's."""
    return [
        mean(_recall(OwnerPartition.objects.get(end_user=owner), number) for number in range(RECALL_QUERIES))
        for owner in ("", texts.end_user(1))
    ]


def _recall(partition: OwnerPartition, number: int) -> float:
    embedder = get_embedder()
    query = Embedding(embedder.id, embedder.embed(texts.question(number * 13)))
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT id FROM memory_passage WHERE partition_id = %s ORDER BY vector <#> %s::vector LIMIT 10",
            [partition.pk, vector_literal(query.vector)],
        )
        exact = {id for (id,) in cursor.fetchall()}
    return len(exact & {row.id for row in dialect().nearest([partition], query, 10)}) / len(exact)


def _owner(number: int) -> str:
    return "" if number % 10 else texts.end_user(number // 10)


def _id(number: int) -> str:
    return f"mem_{number:016d}"


def _add_memories(numbers: range) -> None:
    now, adapt = clock.now(), connection.ops.adapt_datetimefield_value
    rows = [(_id(n), texts.fact(n), _owner(n), adapt(now - timedelta(seconds=n * 25))) for n in numbers]
    columns = ["content", "end_user", "created_at"]
    copy_row(Memory.objects.earliest("asserted_at"), ["id", *columns], rows)
    lines = ((row[0].replace("mem", "massert"), *row) for row in rows)
    copy_row(Assertion.objects.filter(outcome="created")[0], ["id", "memory_id", *columns], lines)


def _add_passages(store: MemoryStore, numbers: range) -> None:
    sizes = Counter(map(_owner, numbers))
    partitions = {
        owner: index.lock_partition(store.project_id, store.id, Owner("", owner)).pk for owner in sizes
    }

    def passage(number: int, vector: Any) -> tuple[Any, ...]:
        partition, text = partitions[_owner(number)], texts.fact(number)
        terms = " ".join(as_indexed(partition, terms_of(text)))
        return partition, _id(number), text, digest_of(partition, text), terms, vector

    columns = ["partition_id", "memory_id", "text", "digest", "terms", "vector"]
    copy_row(Passage.objects.earliest("id"), columns, map(passage, numbers, _vectors(numbers)))
    for owner, added in sizes.items():
        OwnerPartition.objects.filter(pk=partitions[owner]).update(size=F("size") + added)


def _vectors(numbers: range) -> Iterator[Any]:
    """Clusters round real embeddings: a memory's own topic, some of another, and noise."""
    embedder, random = get_embedder(), np.random.default_rng(numbers.start)
    centres = np.array([embedder.embed(texts.fact(number)) for number in range(CLUSTERS)])
    field = Passage._meta.get_field("vector")
    for number in numbers:
        noise = random.normal(scale=0.3 / embedder.dimensions**0.5, size=embedder.dimensions)
        vector = centres[number % len(centres)] + 0.6 * centres[random.integers(len(centres))] + noise
        yield field.get_db_prep_value((vector / np.linalg.norm(vector)).astype(np.float32), connection)
