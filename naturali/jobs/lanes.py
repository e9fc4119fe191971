"""Shares a worker's threads, so that neither background work nor one project can take them all."""

import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple


class Limit(NamedTuple):
    total: int
    per_project: int
    per_lane: int


class Lane(NamedTuple):
    queue: str
    project_id: str
    name: str = ""


class Lanes:
    def __init__(self, limits: Mapping[str, Limit]) -> None:
        self._limits = limits
        self._lock = threading.Lock()
        self._waiting: dict[Lane, dict[int, None]] = defaultdict(dict)  # ordered sets of entry ids
        self._running: dict[int, Lane] = {}
        self._closed = False

    def work(self, entry_id: int, lane: Lane, run: Callable[[int], None]) -> None:
        """Queue the entry, then run whatever may start. Returns at once if every open lane is full."""
        with self._lock:
            if entry_id not in self._running:
                self._waiting[lane][entry_id] = None
        while (next_id := self._start_next()) is not None:
            try:
                run(next_id)
            finally:
                with self._lock:
                    del self._running[next_id]

    def close(self) -> None:
        """Start nothing more. What still waits is in the outbox."""
        self._closed = True

    def is_idle(self) -> bool:
        return not self._running

    def _start_next(self) -> int | None:
        with self._lock:
            lane = next(filter(self._has_room, self._waiting), None)
            if lane is None or self._closed:
                return None
            entries = self._waiting.pop(lane)
            entry_id = next(iter(entries))
            del entries[entry_id]
            if entries:
                self._waiting[lane] = entries  # to the back, so that projects take turns
            self._running[entry_id] = lane
            return entry_id

    def _has_room(self, lane: Lane) -> bool:
        limit = self._limits[lane.queue]
        in_queue = [other for other in self._running.values() if other.queue == lane.queue]
        in_project = [other for other in in_queue if other.project_id == lane.project_id]
        free = limit.total - len(in_queue)
        # A project leaves as many threads free as it holds, so a few that hang together still leave room.
        return len(in_project) < min(free, limit.per_project) and in_project.count(lane) < limit.per_lane
