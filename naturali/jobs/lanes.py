"""Shares a worker's threads, so that neither background work nor one project can take them all."""

import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

from naturali.jobs.pacing import Run


class Limit(NamedTuple):
    total: int
    per_project: int
    per_lane: int
    widens_to: int = 0  # how far a lane with a backlog may go beyond `per_lane`


class Lane(NamedTuple):
    queue: str
    project_id: str
    name: str = ""


class Lanes:
    def __init__(self, limits: Mapping[str, Limit]) -> None:
        self._limits = limits
        self._changed = threading.Condition()
        self._waiting: dict[Lane, dict[int, None]] = defaultdict(dict)  # ordered sets of entry ids
        self._running: dict[int, Lane] = {}
        self._widths: dict[Lane, int] = {}  # of lanes that are in use
        self._closed = False

    def work(self, entry_id: int, lane: Lane, run: Callable[[int], None]) -> None:
        """Queue the entry, then run whatever may start. Returns at once if every open lane is full."""
        self.drain(self.admit(entry_id, lane), run)

    def admit(self, entry_id: int, lane: Lane) -> int | None:
        """Queue the entry. If one may start, it counts as running, and the caller has to `drain` from it."""
        with self._changed:
            if entry_id not in self._running:
                self._waiting[lane][entry_id] = None
        return self._start_next()

    def drain(self, entry_id: int | None, run: Callable[[int], None]) -> None:
        while entry_id is not None:
            timed = Run()
            try:
                run(entry_id)
            finally:
                has_widened = self._finish(entry_id, timed)
            entry_id = self._start_next()
            if has_widened and (another := self._start_next()) is not None:
                threading.Thread(target=self.drain, args=[another, run], name="job", daemon=True).start()

    def close(self, timeout_seconds: float = 0) -> bool:
        """Start nothing more, as what still waits is in the outbox. False if jobs outlast the timeout."""
        with self._changed:
            self._closed = True
            return self._changed.wait_for(lambda: not self._running, timeout_seconds)

    def _start_next(self) -> int | None:
        with self._changed:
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

    def _finish(self, entry_id: int, timed: Run) -> bool:
        """True if the lane now takes one more."""
        with self._changed:
            lane = self._running.pop(entry_id)
            self._changed.notify_all()
            is_backed_up = lane in self._waiting
            if not is_backed_up and lane not in self._running.values():
                self._widths.pop(lane, None)
                return False
            limit, before = self._limits[lane.queue], self._width(lane)
            wanted = timed.next_width(before, is_backed_up=is_backed_up)
            self._widths[lane] = max(limit.per_lane, min(wanted, limit.widens_to))
            return self._widths[lane] > before

    def _width(self, lane: Lane) -> int:
        return self._widths.get(lane, self._limits[lane.queue].per_lane)

    def _has_room(self, lane: Lane) -> bool:
        limit = self._limits[lane.queue]
        in_queue = [other for other in self._running.values() if other.queue == lane.queue]
        in_project = [other for other in in_queue if other.project_id == lane.project_id]
        free = limit.total - len(in_queue)
        # A project leaves as many threads free as it holds, so a few that hang together still leave room.
        return len(in_project) < min(free, limit.per_project) and in_project.count(lane) < self._width(lane)
