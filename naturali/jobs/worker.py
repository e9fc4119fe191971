"""The worker and the scheduler, as threads of the process that wants one."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from celery.beat import ScheduleEntry, Scheduler, Service
from celery.worker import state
from django.conf import settings
from django.db import close_old_connections

from naturali.jobs import broker, outbox
from naturali.jobs.lanes import Lane, Lanes, Limit
from naturali.jobs.registry import Queue, all_jobs

logger = logging.getLogger(__name__)

_RUNS = settings.NATURALI_MEMORY_RULE_RUNS
LIMITS: dict[str, Limit] = {
    Queue.URGENT: Limit(total=24, per_project=12, per_lane=12),
    Queue.HANDLERS: Limit(total=24, per_project=12, per_lane=4),
    Queue.MEMORY_RULES: Limit(
        total=max(24, 4 * _RUNS), per_project=max(12, 2 * _RUNS), per_lane=min(4, _RUNS), widens_to=_RUNS
    ),
    Queue.BACKGROUND: Limit(total=12, per_project=3, per_lane=3),
}
SPARE_THREADS = 2  # these take messages and sweep while every lane is full
THREADS = sum(limit.total for limit in LIMITS.values()) + SPARE_THREADS  # each starts when it is needed
SWEEP_SECONDS = 2

lanes = Lanes(LIMITS)


def _guarded(function: Callable[..., None], *args: Any) -> None:
    """A database that is away must not end the thread: the sweep finds the work again."""
    try:
        function(*args)
    except Exception:
        logger.exception("The worker could not reach its outbox")
    finally:
        close_old_connections()


def _run_entry(entry_id: int) -> None:
    _guarded(outbox.run_entry, entry_id)


@broker.app.task(name="naturali.run")
def run(entry_id: int, queue: str, project_id: str, lane: str) -> None:
    lanes.work(entry_id, Lane(queue, project_id, lane), _run_entry)


@broker.app.task(name="naturali.sweep")
def sweep() -> None:
    _guarded(outbox.sweep)


@broker.app.task(name="naturali.enqueue_scheduled")
def enqueue_scheduled(name: str) -> None:
    _guarded(lambda: outbox.enqueue(name, key="scheduled"))


class CeleryWorker:
    def __init__(self) -> None:
        controller = broker.app.WorkController(
            pool="threads",
            concurrency=THREADS,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        self._thread = threading.Thread(target=controller.start, name="celery", daemon=True)
        self._thread.start()

    def stop(self, timeout_seconds: float) -> bool:
        """Let running jobs finish. False if some have not."""
        deadline = time.monotonic() + timeout_seconds
        lanes.close()
        state.should_stop = 0  # type: ignore[assignment]  # an exit code, which the stubs do not know
        self._thread.join(timeout_seconds)
        return lanes.close(deadline - time.monotonic())


class EmbeddedWorker:
    """Celery's broker in memory would be polled without pause, and make each request write a message."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(THREADS, thread_name_prefix="job")
        broker.embedded_worker = self._take

    def _take(self, entry_id: int, queue: str, project_id: str, lane: str) -> None:
        """A job that has to wait starts no thread, as each thread comes to hold a SQLite connection."""
        if (first := lanes.admit(entry_id, Lane(queue, project_id, lane))) is not None:
            self._threads.submit(lanes.drain, first, _run_entry)

    def stop(self, timeout_seconds: float) -> bool:
        broker.embedded_worker = None
        return lanes.close(timeout_seconds)


class EmbeddedScheduler(Scheduler):
    def apply_entry(self, entry: ScheduleEntry, producer: Any = None) -> None:
        broker.app.tasks[str(entry.task)](*(entry.args or ()))


def start_worker() -> CeleryWorker | EmbeddedWorker:
    if broker.is_embedded():
        return EmbeddedWorker()
    return CeleryWorker()


def start_scheduler() -> None:
    schedule: dict[str, dict[str, Any]] = {
        "sweep": {"task": "naturali.sweep", "schedule": SWEEP_SECONDS, "options": {"expires": 30}}
    }
    for job in all_jobs().values():
        if job.every:
            schedule[job.name] = {
                "task": "naturali.enqueue_scheduled",
                "schedule": job.every,
                "args": [job.name],
            }
    broker.app.conf.beat_schedule = schedule
    service = Service(broker.app, scheduler_cls=EmbeddedScheduler if broker.is_embedded() else Scheduler)
    threading.Thread(target=service.start, name="scheduler", daemon=True).start()
