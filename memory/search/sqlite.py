from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL

from memory.models import OwnerPartition
from memory.search import matrix
from memory.search.rows import COLUMNS, Group, Row, closest_then, id_list
from naturali.embeddings import Embedding, Vector


class Sqlite:
    """FTS5 for words, and exact search over vectors held in memory."""

    def nearest(
        self,
        partitions: Sequence[OwnerPartition],
        query: Embedding,
        limit: int,
        among: Collection[int] | None = None,
        also: Collection[int] = (),
    ) -> list[Row]:
        blocks = matrix.vectors_of(partitions, query)
        ids = np.concatenate([ids for ids, _ in blocks])
        distances = -np.concatenate([vectors @ query.vector for _, vectors in blocks])
        if among is not None:
            allowed = np.isin(ids, list(among))
            ids, distances = ids[allowed], distances[allowed]
        wanted = limit + 4
        while True:
            closest = _lowest(ids, distances, wanted)
            rows = self.fetch(closest.union(also), query)
            near = [row for row in rows if row.id in closest]
            if len(near) >= limit or wanted >= len(ids):
                return closest_then(near, limit, [row for row in rows if row.id in also])
            wanted *= 4  # some of the closest have been deleted since they were cached

    def fetch(self, ids: Collection[int], query: Embedding | None) -> list[Row]:
        with connection.cursor() as cursor:
            cursor.execute(
                f"SELECT {COLUMNS}, embedder, vector FROM memory_passage WHERE id IN ({id_list(ids)})"
            )
            return [
                Row._make([*columns, _cosine(query, embedder_id, blob)])
                for *columns, embedder_id, blob in cursor.fetchall()
            ]

    def matching(self, groups: Sequence[Group], limit: int) -> list[tuple[int, int]]:
        select = """SELECT * FROM (SELECT {}, rowid FROM memory_passage_words
            WHERE memory_passage_words MATCH %s ORDER BY rowid DESC LIMIT {})"""
        selects = [select.format(number, limit) for number in range(len(groups))]
        queries = [" OR ".join(map(_all_of, group)) for group in groups]
        with connection.cursor() as cursor:
            cursor.execute(" UNION ALL ".join(selects), queries)
            return list(cursor.fetchall())

    def with_tags(self, rows: QuerySet[Any], tags: Mapping[str, str]) -> QuerySet[Any]:
        # Django's key look-ups would read the key "0" as an array index and the value "true" as a boolean.
        table = rows.model._meta.db_table
        test = f"EXISTS (SELECT 1 FROM json_each({table}.tags) WHERE key = %s AND value = %s)"
        return rows.filter(*(RawSQL(test, pair, output_field=BooleanField()) for pair in tags.items()))

    def warm(self, partitions: Iterable[OwnerPartition], query: Embedding) -> None:
        for partition in partitions:
            matrix.vectors_of([partition], query)

    def prepare_for(self, dimensions: int) -> None:
        """Exact search needs no index."""

    def purge(self) -> None:
        matrix.forget_all()
        with connection.cursor() as cursor:
            cursor.execute("INSERT INTO memory_passage_words(memory_passage_words) VALUES ('optimize')")


def _lowest(ids: matrix.Ids, distances: Vector, count: int) -> set[int]:
    if count < len(ids):
        ids = ids[np.argpartition(distances, count)[:count]]
    return set(ids.tolist())


def _all_of(terms: Sequence[str]) -> str:
    quoted = [f'"{term}"' for term in terms]
    return f"({' AND '.join(quoted)})"


def _cosine(query: Embedding | None, embedder_id: str, blob: bytes) -> float | None:
    if query is None or query.embedder_id != embedder_id:
        return None
    return float(np.frombuffer(blob, dtype=np.float32) @ query.vector)
