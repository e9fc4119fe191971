"""Trying a filter that no index serves on the newest rows, a slice at a time.

One request reads only so many, and says where to go on from. No copy of any text is kept, so erasing and
retention need not know of a search.
"""

from dataclasses import dataclass
from datetime import datetime
from time import monotonic
from typing import Any

from django.db.models import Q, QuerySet

SLICE, LARGEST_SLICE = 500, 2000
QUICK_SLICE_SECONDS = 0.05  # after one so quick, the next is twice the size
SECONDS_SEARCHED = 2  # texts have no set size, so the number of rows is no bound on the work


@dataclass(frozen=True, slots=True)
class Scan:
    rows: QuerySet[Any]  # which an index gives in the order of `time`
    rest: Q  # what has to be tried on each
    reach: int  # on how many
    time: str
    id: str = "id"

    def find(self, wanted: int | None = None) -> tuple[list[str], datetime | None]:
        """The ids, newest first, and how far back it got if older rows are left."""
        if not self.rest:
            return self._ids_of(self.rows, wanted), None
        ids: list[str] = []
        size, left = SLICE, self.reach
        deadline = monotonic() + SECONDS_SEARCHED
        times = self.rows.values_list(self.time, flat=True).order_by(f"-{self.time}")
        matching = self.rows.filter(self.rest)
        edge = None  # the time at which the last slice ended
        while left:
            started, size = monotonic(), min(size, left)
            older = self._bound("lt", edge)
            edge = times.filter(older)[size:].first()
            missing = None if wanted is None else wanted - len(ids)
            ids += self._ids_of(matching.filter(older, self._bound("gte", edge)), missing)
            if edge is None or len(ids) == wanted or monotonic() > deadline:
                break
            left -= size
            if monotonic() - started < QUICK_SLICE_SECONDS:
                size = min(2 * size, LARGEST_SLICE)
        return ids, edge

    def _bound(self, comparison: str, edge: datetime | None) -> Q:
        return Q((f"{self.time}__{comparison}", edge)) if edge else Q()

    def _ids_of(self, rows: QuerySet[Any], wanted: int | None) -> list[str]:
        pairs = rows.order_by(f"-{self.time}", f"-{self.id}").values_list(self.id, self.time)
        if self.id != "id":  # several rows may point at one
            pairs = pairs.distinct()
        return [id for id, _ in pairs[:wanted]]
