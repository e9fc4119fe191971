"""A memory rule with a backlog reads more turns at once, as long as that helps."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from naturali.jobs import pacing
from naturali.jobs.lanes import Lane, Lanes
from naturali.jobs.worker import LIMITS
from tests.support.server import eventually

RULE = Lane("memory_rules", "busy", "rule")


class Backlog:
    """Of 300 jobs, each seems to take `seconds`, and ends when the test says so."""

    def __init__(self, monkeypatch, *, seconds, cpu_seconds=0.02, lanes=(RULE,)):
        self.lanes, self.running, self.has_trouble = Lanes(LIMITS), [], False
        self._takes, self._is_over, self._clock = (seconds, cpu_seconds), False, threading.local()
        clock = SimpleNamespace(monotonic=lambda: self._now()[0], thread_time=lambda: self._now()[1])
        monkeypatch.setattr(pacing, "time", clock)
        self._threads = ThreadPoolExecutor(40)
        offers = [
            self._threads.submit(self.lanes.work, id, lanes[id % len(lanes)], self._run) for id in range(300)
        ]
        eventually(lambda: sum(offer.done() for offer in offers) == 300 - 4 * len(lanes), pause=0.001)

    def width_after(self, count):
        for _ in range(count):
            eventually(lambda: self.running, pause=0.001).pop(0).set()
        width = None
        while width != len(self.running):
            width = len(self.running)
            time.sleep(0.2)
        return width

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._is_over = True
        self.lanes.close()
        for may_end in self.running:
            may_end.set()

    def _now(self):
        return getattr(self._clock, "now", (0, 0))

    def _run(self, entry_id):
        may_end = threading.Event()
        self.running.append(may_end)
        if not self._is_over:
            may_end.wait(60)
        self._clock.now = [now + taken for now, taken in zip(self._now(), self._takes, strict=True)]
        if self.has_trouble:
            pacing.note_trouble()


@pytest.mark.parametrize(
    ("seconds", "cpu_seconds", "width"),
    [(2, 0.02, 32), (0.1, 0.001, 4), (2, 0.5, 4), (20, 0.02, 4)],
    ids=["waits for a model", "is quick", "computes", "the model is overloaded"],
)
def test_a_lane_widens_only_for_jobs_that_wait_a_while(monkeypatch, seconds, cpu_seconds, width):
    with Backlog(monkeypatch, seconds=seconds, cpu_seconds=cpu_seconds) as backlog:
        assert backlog.width_after(60) == width


def test_a_lane_narrows_when_its_provider_refuses(monkeypatch):
    with Backlog(monkeypatch, seconds=2) as backlog:
        assert backlog.width_after(40) == 32
        backlog.has_trouble = True
        assert backlog.width_after(40) == 4


def test_a_project_with_many_busy_rules_leaves_room_for_another(monkeypatch):
    rules, ran = [RULE._replace(name=name) for name in "abcde"], []
    with Backlog(monkeypatch, seconds=2, lanes=rules) as backlog:
        assert backlog.width_after(150) == LIMITS["memory_rules"].total // 2
        backlog.lanes.work(1000, Lane("memory_rules", "other", "rule"), ran.append)
        assert ran == [1000]
