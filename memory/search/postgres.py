from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate, chain, compress
from typing import Any

from django.core.cache.backends.locmem import LocMemCache
from django.db import connection
from django.db.models import QuerySet

from memory.models import OwnerPartition
from memory.models.fields import vector_literal
from memory.search.rows import COLUMNS, Group, Row, closest_then, id_list
from memory.search.terms import partition_of
from naturali.embeddings import Embedding

# A graph of everyone's vectors is a poor way to find one small owner's, and reading these few is quick.
EXACT_UP_TO = 3000
MAX_GRAPH_DIMENSIONS = 4000  # pgvector's limit
BUILD_LOCK = int.from_bytes(b"nat-hnsw")

_COSINE = "-(vector <#> %(vector)s::vector)"
# The concatenation keeps the planner off the index on `embedder`, which every row matches.
_EXACT = f"""SELECT * FROM (SELECT {COLUMNS}, {_COSINE} AS cosine FROM memory_passage
    WHERE partition_id IN ({{partitions}}) AND embedder || '' = %(embedder)s {{among}}) AS scored
    ORDER BY cosine DESC LIMIT %(limit)s"""
# The planner cannot tell how many rows the partial index holds, so sorting is ruled out to make it choose it.
_GRAPH = f"""SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = 100;
    SET LOCAL enable_sort = off; SET LOCAL jit = off;
    SELECT {COLUMNS}, {_COSINE} FROM memory_passage
    WHERE vector_dims(vector) = {{length}} AND partition_id IN ({{partitions}}) AND embedder = %(embedder)s
    ORDER BY vector::halfvec({{length}}) <#> %(vector)s::halfvec({{length}}) LIMIT %(limit)s;
    SET LOCAL enable_sort = on"""
_BY_ID = f"SELECT {COLUMNS}, {{cosine}} FROM memory_passage WHERE id IN ({{ids}})"
# Materialised, so that the limit does not tempt the planner into a scan of the table.
_WORDS = """(WITH hits AS MATERIALIZED (SELECT id, partition_id FROM memory_passage
    WHERE array_to_tsvector(string_to_array(terms, ' ')) @@ %s::tsquery) SELECT * FROM hits)"""
_PARTITIONS_PER_QUERY = 10  # an OR is tested whole against every hit, whereas a union stops at its limit

# GIN lists every passage that holds a word before it gives the first, which takes 3 ms for each 10,000. So when
# one partition alone fills a word's quota, those ids are kept a minute. Any deleted meanwhile drop out in `fetch`.
_common_words = LocMemCache("common-words", {"TIMEOUT": 60, "OPTIONS": {"MAX_ENTRIES": 5000}})


class Postgres:
    """tsvector for words; pgvector for meaning, through HNSW in large partitions and exactly in the others."""

    def nearest(
        self,
        partitions: Sequence[OwnerPartition],
        query: Embedding,
        limit: int,
        among: Collection[int] | None = None,
        also: Collection[int] = (),
    ) -> list[Row]:
        large: set[int] = set()
        if among is None and len(query.vector) <= MAX_GRAPH_DIMENSIONS:
            large = _too_much_to_read(partitions)
        small = {partition.pk for partition in partitions} - large
        values = _values(query) | {"limit": limit}
        statements = _walk_graph(large, query), _read_exactly(small, among), _read_by_id(also, query)
        walked, read, others = _select(statements, values)
        if large and len(walked) < limit:  # the walk gave up among other owners' vectors
            [walked] = _select([_read_exactly(large, among)], values)
        return closest_then(walked + read, limit, others)

    def fetch(self, ids: Collection[int], query: Embedding | None) -> list[Row]:
        [rows] = _select([_read_by_id(ids, query)], _values(query) if query else {})
        return rows

    def matching(self, groups: Sequence[Group], limit: int) -> list[tuple[int, int]]:
        found = {number: _known_hits(group, limit) for number, group in enumerate(groups)}
        unknown = {number: groups[number] for number in found if not found[number]}
        found |= _look_up(unknown, limit)
        return [(number, id) for number, ids in found.items() for id in ids]

    def with_tags(self, rows: QuerySet[Any], tags: Mapping[str, str]) -> QuerySet[Any]:
        return rows.filter(tags__contains=tags) if tags else rows

    def warm(self, partitions: Iterable[OwnerPartition], query: Embedding) -> None:
        """Nothing is cached in this process."""

    def prepare_for(self, dimensions: int) -> None:
        if dimensions > MAX_GRAPH_DIMENSIONS or connection.in_atomic_block:
            return
        name = f"memory_passage_graph_{dimensions}"
        if _is_valid_index(name):
            return
        with _sole_builder() as is_ours, connection.cursor() as cursor:
            if not is_ours or _is_valid_index(name):
                return
            # An interrupted build leaves an index that searches cannot use and writes still pay for.
            cursor.execute(f"DROP INDEX CONCURRENTLY IF EXISTS {name}")
            cursor.execute(
                f"""CREATE INDEX CONCURRENTLY {name} ON memory_passage
                USING hnsw ((vector::halfvec({dimensions})) halfvec_ip_ops)
                WHERE vector_dims(vector) = {dimensions}"""
            )

    def purge(self) -> None:
        _common_words.clear()  # autovacuum sees to the index


def _is_valid_index(name: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_index WHERE indexrelid = to_regclass(%s) AND indisvalid", [name])
        return cursor.fetchone() is not None


@contextmanager
def _sole_builder() -> Iterator[bool]:
    """False while another process builds, whose index is not valid yet either."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(%s)", [BUILD_LOCK])
        is_ours = cursor.fetchone()[0]
        try:
            yield is_ours
        finally:
            if is_ours:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [BUILD_LOCK])


def _too_much_to_read(partitions: Sequence[OwnerPartition]) -> set[int]:
    """The partitions to search through the graph: those left once the smallest have filled `EXACT_UP_TO`."""
    ascending = sorted(partitions, key=lambda partition: partition.size)
    totals = accumulate(partition.size for partition in ascending)
    left = [partition for partition, total in zip(ascending, totals, strict=True) if total > EXACT_UP_TO]
    if sum(partition.size for partition in left) <= EXACT_UP_TO:
        return set()
    return {partition.pk for partition in left}


def _walk_graph(partition_ids: set[int], query: Embedding) -> str:
    if not partition_ids:
        return ""
    return _GRAPH.format(partitions=id_list(partition_ids), length=len(query.vector))


def _read_exactly(partition_ids: set[int], among: Collection[int] | None) -> str:
    if not partition_ids:
        return ""
    restriction = ""
    if among is not None:
        restriction = f"AND id IN ({id_list(among)})"
    return _EXACT.format(partitions=id_list(partition_ids), among=restriction)


def _read_by_id(ids: Collection[int], query: Embedding | None) -> str:
    if not ids:
        return ""
    cosine = "NULL"
    if query:
        cosine = f"CASE WHEN embedder = %(embedder)s THEN {_COSINE} END"
    return _BY_ID.format(cosine=cosine, ids=id_list(ids))


def _known_hits(group: Group, limit: int) -> list[int]:
    known = _common_words.get_many(_single_terms(group), version=limit)
    return next(iter(known.values()), [])


def _look_up(groups: Mapping[int, Group], limit: int) -> dict[int, list[int]]:
    if not groups:
        return {}
    queries = {number: _tsqueries(group) for number, group in groups.items()}
    selects = [
        f"(SELECT {number}, * FROM ({' UNION ALL '.join([_WORDS] * len(each))}) AS found LIMIT {limit})"
        for number, each in queries.items()
    ]
    hits: dict[int, dict[int, int]] = {number: {} for number in groups}  # each passage's partition, by its id
    with connection.cursor() as cursor:
        cursor.execute(" UNION ALL ".join(selects), list(chain(*queries.values())))
        for number, id, partition_id in cursor.fetchall():
            hits[number][id] = partition_id
    for number, found in hits.items():
        _keep_if_common(groups[number], found, limit)
    return {number: list(found) for number, found in hits.items()}


def _keep_if_common(group: Group, found: dict[int, int], limit: int) -> None:
    """`found` has each passage's partition, by its id."""
    partition_ids = set(found.values())
    if len(found) != limit or len(partition_ids) != 1:
        return
    for term in _single_terms(group):
        if partition_of(term) in partition_ids:
            _common_words.set(term, list(found), version=limit)


def _single_terms(group: Group) -> list[str]:
    return [terms[0] for terms in group if len(terms) == 1]


def _tsqueries(group: Group) -> list[str]:
    conjunctions = [_all_of(terms) for terms in group]
    starts = range(0, len(conjunctions), _PARTITIONS_PER_QUERY)
    return [" | ".join(conjunctions[start : start + _PARTITIONS_PER_QUERY]) for start in starts]


def _all_of(terms: Sequence[str]) -> str:
    quoted = [f"'{term}'" for term in terms]
    return f"({' & '.join(quoted)})"


def _values(query: Embedding) -> dict[str, Any]:
    return {"vector": vector_literal(query.vector), "embedder": query.embedder_id}


def _select(selects: Sequence[str], values: dict[str, Any]) -> list[list[Row]]:
    """The rows of each, in one round trip. An empty text finds none; any other holds one SELECT."""
    found: list[list[Row]] = [[] for _ in selects]
    if not any(selects):
        return found
    with connection.cursor() as cursor:
        cursor.execute("; ".join(filter(None, selects)), values)
        for rows in compress(found, selects):
            while cursor.rownumber is None:  # the answer to a SET
                cursor.nextset()
            rows += map(Row._make, cursor.fetchall())
            cursor.nextset()
    return found
