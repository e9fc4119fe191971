"""The vectors of each partition, kept in memory for exact search on SQLite.

Passage ids only rise and rows never change, so catching up with any process means reading the ids above the
last one seen. Deleted rows linger until they outnumber the rest, so callers check what they find.
"""

import threading
from collections import OrderedDict
from collections.abc import Sequence

import numpy as np
from django.db import connection
from numpy.typing import NDArray

from memory.models import OwnerPartition
from memory.search.rows import id_list
from naturali.core import sql
from naturali.embeddings import Embedding, Vector

MAX_CACHED_BYTES = 256 * 2**20
MAX_CACHED_PARTITIONS = 1000
READ_AT_ONCE = 2000

Ids = NDArray[np.int64]


class Matrix:
    def __init__(self, dimensions: int, capacity: int) -> None:
        self.lock = threading.Lock()
        self.ids: Ids = np.empty(capacity, dtype=np.int64)
        self.vectors: Vector = np.empty((capacity, dimensions), dtype=np.float32)
        self.count = 0
        self.last_id = 0

    def read_from(self, partition_id: int, embedder_id: str) -> None:
        with connection.cursor() as cursor:
            # The plus sign keeps SQLite from choosing the index on `embedder`, which every row matches.
            cursor.execute(
                "SELECT id, vector FROM memory_passage WHERE partition_id = %s AND id > %s"
                " AND +embedder = %s ORDER BY id",
                [partition_id, self.last_id, embedder_id],
            )
            while rows := cursor.fetchmany(READ_AT_ONCE):
                ids, blobs = zip(*rows, strict=True)
                self._append(ids, np.frombuffer(b"".join(blobs), dtype=np.float32).reshape(len(ids), -1))

    def filled(self) -> tuple[Ids, Vector]:
        return self.ids[: self.count], self.vectors[: self.count]

    def _append(self, ids: tuple[int, ...], vectors: Vector) -> None:
        end = self.count + len(ids)
        if end > len(self.ids):
            capacity = end + end // 4
            self.ids = np.resize(self.ids, capacity)
            self.vectors = np.resize(self.vectors, (capacity, vectors.shape[1]))
        self.ids[self.count : end] = ids
        self.vectors[self.count : end] = vectors
        self.count = end
        self.last_id = ids[-1]


_lock = threading.Lock()
_cache: OrderedDict[tuple[str, int, str], Matrix] = OrderedDict()


def vectors_of(partitions: Sequence[OwnerPartition], query: Embedding) -> list[tuple[Ids, Vector]]:
    """Blocks that together hold every vector of the partitions that the query can be compared with."""
    matrices = {each.pk: _cached(each, query) for each in partitions}
    read_before = [id for id, matrix in matrices.items() if matrix.count]
    newest = _newest_ids(read_before) if len(read_before) > 1 else {}
    return [block for id, each in matrices.items() for block in _blocks_of(id, each, query, newest.get(id))]


def _newest_ids(partition_ids: Sequence[int]) -> dict[int, int]:
    """One question, in place of one for each partition."""
    statement = f"""
        SELECT id, (SELECT MAX(id) FROM memory_passage WHERE partition_id = owner.id)
        FROM memory_ownerpartition AS owner WHERE id IN ({id_list(partition_ids)})
    """
    return dict(sql.fetch(statement, []))


def _blocks_of(
    partition_id: int, matrix: Matrix, query: Embedding, newest_id: int | None
) -> list[tuple[Ids, Vector]]:
    with matrix.lock:
        if newest_id is not None and newest_id <= matrix.last_id:
            return [matrix.filled()]
        if not connection.in_atomic_block:
            matrix.read_from(partition_id, query.embedder_id)
            return [matrix.filled()]
        # A transaction may roll back and its ids be used again, so what it reads stays out of the cache.
        recent = Matrix(len(query.vector), 0)
        recent.last_id = matrix.last_id
        recent.read_from(partition_id, query.embedder_id)
        return [matrix.filled(), recent.filled()]


def forget_all() -> None:
    with _lock:
        _cache.clear()


def _cached(partition: OwnerPartition, query: Embedding) -> Matrix:
    key = (partition.project_id, partition.pk, query.embedder_id)
    with _lock:
        matrix = _cache.get(key)
        is_mostly_dead = matrix is not None and matrix.count > partition.size * 2 + 100
        if matrix is None or is_mostly_dead:
            _make_room()
            matrix = _cache[key] = Matrix(len(query.vector), partition.size + partition.size // 8)
        _cache.move_to_end(key)
    return matrix


def _make_room() -> None:
    held = sum(matrix.vectors.nbytes for matrix in _cache.values())
    while held > MAX_CACHED_BYTES or len(_cache) >= MAX_CACHED_PARTITIONS:
        _, least_recent = _cache.popitem(last=False)
        held -= least_recent.vectors.nbytes
