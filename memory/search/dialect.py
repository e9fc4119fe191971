from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Protocol

from django.db import connection
from django.db.models import QuerySet

from memory.models import OwnerPartition
from memory.search import postgres, sqlite
from memory.search.rows import Group, Row
from naturali.embeddings import Embedding


class Dialect(Protocol):
    def nearest(
        self,
        partitions: Sequence[OwnerPartition],
        query: Embedding,
        limit: int,
        among: Collection[int] | None = None,
        also: Collection[int] = (),
    ) -> list[Row]:
        """The closest passages embedded by the same model, closest first. Then the others of `also`."""

    def fetch(self, ids: Collection[int], query: Embedding | None) -> list[Row]:
        """These passages, each with its similarity to the query where the two can be compared."""

    def matching(self, groups: Sequence[Group], limit: int) -> list[tuple[int, int]]:
        """(group's index, passage id): for each group, up to `limit` passages that match it."""

    def with_tags(self, rows: QuerySet[Any], tags: Mapping[str, str]) -> QuerySet[Any]: ...

    def warm(self, partitions: Iterable[OwnerPartition], query: Embedding) -> None:
        """Do now whatever would otherwise slow the first search of these partitions inside a transaction."""

    def prepare_for(self, dimensions: int) -> None:
        """Make sure that vectors of this length are indexed."""

    def purge(self) -> None:
        """Drop what the index still holds of deleted passages."""


def dialect() -> Dialect:
    if connection.vendor == "postgresql":
        return postgres.Postgres()
    return sqlite.Sqlite()
