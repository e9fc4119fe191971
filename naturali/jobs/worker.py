"""Celery's worker and scheduler, each as a thread of the process that wants one."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from celery.beat import Scheduler, Service
from celery.worker import state
from django.db import close_old_connections

from naturali.jobs import broker, outbox
from naturali.jobs.lanes import Lane, Lanes, Limit
from naturali.jobs.registry import Queue, all_jobs

logger = logging.getLogger(__name__)

LIMITS: dict[str, Limit] = {
    Queue.URGENT: Limit(total=24, per_project=12, per_lane=12),
    Queue.HANDLERS: Limit(total=24, per_project=12, per_lane=4),
    Queue.BACKGROUND: Limit(total=12, per_project=3, per_lane=3),
}
SPARE_THREADS = 2  # these take messages and sweep while every lane is full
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


@broker.app.task(name="naturali.run")
def run(entry_id: int, queue: str, project_id: str, lane: str) -> None:
    lanes.work(entry_id, Lane(queue, project_id, lane), lambda id: _guarded(outbox.run_entry, id))


@broker.app.task(name="naturali.sweep")
def sweep() -> None:
    _guarded(outbox.sweep)


@broker.app.task(name="naturali.enqueue_scheduled")
def enqueue_scheduled(name: str) -> None:
    _guarded(lambda: outbox.enqueue(name, key="scheduled"))


class Worker:
    def __init__(self) -> None:
        threads = sum(limit.total for limit in LIMITS.values()) + SPARE_THREADS
        self._controller = broker.app.WorkController(
            pool="threads",
            concurrency=threads,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        self._thread = threading.Thread(target=self._controller.start, name="celery", daemon=True)

    def start(self) -> None:
        broker.embedded_worker_started.set()
        self._thread.start()

    def stop(self, timeout_seconds: float) -> bool:
        """Let running jobs finish. False if some have not."""
        lanes.close()
        state.should_stop = 0  # type: ignore[assignment]  # an exit code, which the stubs do not know
        self._thread.join(timeout_seconds)
        return lanes.is_idle()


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
    service = Service(broker.app, scheduler_cls=Scheduler)
    threading.Thread(target=service.start, name="scheduler", daemon=True).start()
