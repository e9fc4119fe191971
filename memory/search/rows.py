from collections.abc import Collection, Sequence
from typing import NamedTuple

COLUMNS = "id, partition_id, memory_id, page_id, title, text, terms"

Group = Sequence[Sequence[str]]  # a passage matches it by holding every term of one of these lists


class Row(NamedTuple):
    """A passage as search reads it: `COLUMNS`, then its cosine with the query."""

    id: int
    partition_id: int
    memory_id: str | None
    page_id: str
    title: str
    text: str
    terms: str
    similarity: float | None


def id_list(ids: Collection[int]) -> str:
    """For `IN (...)`. Written into the statement, because SQLite limits the number of parameters."""
    return ",".join(str(int(id)) for id in ids) or "NULL"


def closest_then(near: list[Row], limit: int, others: list[Row]) -> list[Row]:
    """The `limit` closest of `near`, closest first. Then the `others` that are not among them."""
    closest = sorted(near, key=lambda row: -(row.similarity or 0))[:limit]
    taken = {row.id for row in closest}
    return closest + [row for row in others if row.id not in taken]
