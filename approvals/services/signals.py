"""Opening and closing signals of every kind. It is here because one kind needs the queue."""

from approvals.detectors import find_recurring_rejections
from wiki.models import Signal
from wiki.services.signals import review_project, sync_signals


def refresh_all_signals(project_id: str) -> None:
    review_project(project_id)
    review_rejections(project_id)


def review_rejections(project_id: str) -> None:
    sync_signals(project_id, Signal.Kind.RECURRING_REJECTION, find_recurring_rejections(project_id))
