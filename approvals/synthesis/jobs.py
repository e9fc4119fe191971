from celery.schedules import crontab

from approvals.models import Approval
from approvals.synthesis.services import WINDOW, synthesize
from naturali.core import clock
from naturali.core.actor import Actor, Can
from naturali.jobs.outbox import enqueue
from naturali.jobs.registry import job
from naturali.projects.models import Project


@job("approvals.synthesize")
def synthesize_project(project_id: str) -> None:
    if project := Project.objects.filter(pk=project_id).first():
        synthesize(project)


@job("approvals.nightly_synthesis", every=crontab(hour=3, minute=0))
def synthesize_nightly() -> None:
    recent = Approval.objects.corrections().filter(resolved_at__gte=clock.now() - WINDOW)
    for project_id in recent.order_by().values_list("project_id", flat=True).distinct():
        _queue(project_id)


def request_synthesis(*, actor: Actor) -> None:
    """Run now. It works in the background, as it may wait for a model."""
    actor.require(Can.MANAGE)
    _queue(actor.project_id)


def _queue(project_id: str) -> None:
    enqueue(synthesize_project, project_id, project_id=project_id, key=f"synthesis:{project_id}")
