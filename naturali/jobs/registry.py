from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from functools import cache
from typing import Any

from celery.schedules import crontab
from django.utils.module_loading import autodiscover_modules


class Queue(StrEnum):
    URGENT = "urgent"  # somebody is waiting: turns and releases
    HANDLERS = "handlers"  # users' own plugins and receivers, which may hang
    MEMORY_RULES = "memory_rules"  # a model's call for every turn
    BACKGROUND = "background"


@dataclass(frozen=True)
class Job:
    name: str  # stored in the outbox, so it must not change once released
    function: Callable[..., None]
    queue: Queue
    retries: int
    every: timedelta | crontab | None


_jobs: dict[str, Job] = {}


def job(
    name: str, *, queue: Queue = Queue.BACKGROUND, retries: int = 3, every: timedelta | crontab | None = None
) -> Callable[[Callable[..., Any]], Job]:
    """Declare a job, in an app's `tasks` module.

    It takes ids and must be safe to run twice. If it raises, it is tried again `retries` times, ever later.
    """

    def register(function: Callable[..., None]) -> Job:
        _jobs[name] = Job(name, function, queue, retries, every)
        return _jobs[name]

    return register


@cache
def all_jobs() -> dict[str, Job]:
    autodiscover_modules("tasks")
    return _jobs
