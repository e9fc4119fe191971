"""Telling a worker of a job. Messages carry only outbox ids, so losing the broker loses no work."""

from collections.abc import Callable

from celery import Celery
from django.conf import settings

app = Celery("naturali", fixups=[])  # we manage database connections ourselves, for a pool of threads
app.config_from_object("django.conf:settings", namespace="CELERY")

# Without Redis, the way to this process's own worker while that runs.
embedded_worker: Callable[[int, str, str, str], None] | None = None


def is_embedded() -> bool:
    return bool(settings.CELERY_BROKER_URL.startswith("memory://"))


def is_reachable() -> bool:
    """A process with neither Redis nor a worker of its own leaves its rows to the sweep."""
    return embedded_worker is not None or not is_embedded()


def send(entry_id: int, queue: str, project_id: str, lane: str) -> None:
    if not is_embedded():
        app.send_task("naturali.run", args=(entry_id, str(queue), project_id, lane), retry=False)
    elif deliver := embedded_worker:
        deliver(entry_id, queue, project_id, lane)
