"""The Celery app. Its messages carry only outbox ids, so losing the broker loses no work."""

import threading

from celery import Celery
from django.conf import settings

app = Celery("naturali", fixups=[])  # we manage database connections ourselves, for a pool of threads
app.config_from_object("django.conf:settings", namespace="CELERY")

embedded_worker_started = threading.Event()


def is_embedded() -> bool:
    return bool(settings.CELERY_BROKER_URL.startswith("memory://"))


def is_reachable() -> bool:
    """An in-memory broker reaches only its own process. Other processes leave their rows to the sweep."""
    return embedded_worker_started.is_set() or not is_embedded()


def send(entry_id: int, queue: str, project_id: str, lane: str) -> None:
    app.send_task("naturali.run", args=(entry_id, str(queue), project_id, lane), retry=False)
