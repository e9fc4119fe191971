from datetime import timedelta

from celery.schedules import crontab

from naturali.jobs.outbox import enqueue
from naturali.jobs.registry import job
from naturali.projects.models import Project
from naturali.site.overview.detectors import has_news, refresh_all_signals, review_rejections
from wiki.signals.detectors import review_project

INTERVAL = timedelta(minutes=1)


@job("site.review_signals", every=INTERVAL, retries=0)
def review_signals() -> None:
    for project_id in list(Project.objects.values_list("pk", flat=True)):
        review_project(project_id)
        if has_news(project_id, 2 * INTERVAL):  # grouping rejections is too costly to repeat for nothing
            review_rejections(project_id)


@job("site.refresh_signals")
def refresh_signals(project_id: str) -> None:
    refresh_all_signals(project_id)


@job("site.nightly_signals", every=crontab(hour=3, minute=30))
def refresh_signals_nightly() -> None:
    """For rejections that have aged out, or were decided while no worker ran."""
    for project_id in list(Project.objects.values_list("pk", flat=True)):
        enqueue(refresh_signals, project_id, project_id=project_id, key=f"signals:{project_id}")
