from datetime import timedelta

from celery.schedules import crontab

from approvals.detectors import may_have_changed
from approvals.models import Approval, Origin
from approvals.services import hosted, model_rules
from approvals.services.expiry import expire_overdue, flag_unreported
from approvals.services.reminders import remind_of_expiring
from approvals.services.signals import refresh_all_signals, review_rejections
from approvals.services.synthesis import synthesize, synthesize_later
from approvals.synthesis.lessons import WINDOW
from naturali.core import clock
from naturali.jobs.outbox import enqueue
from naturali.jobs.registry import Queue, job
from naturali.projects.models import Project
from wiki.services.signals import review_project

REMINDERS_INTERVAL = timedelta(seconds=20)  # even a wait of one minute gets its reminder
SIGNALS_INTERVAL = timedelta(minutes=1)


@job("approvals.carry_out", queue=Queue.URGENT)
def carry_out(approval_id: str) -> None:
    hosted.carry_out(approval_id)


@job("approvals.ask_model_for_rules", retries=0)
def ask_model_for_rules(project_id: str, objection_id: str) -> None:
    model_rules.ask_model(project_id, objection_id)


@job("approvals.sweep", every=timedelta(minutes=1))
def sweep_queue() -> None:
    expire_overdue()
    flag_unreported()


@job("approvals.remind", every=REMINDERS_INTERVAL, retries=0)
def remind() -> None:
    remind_of_expiring()


@job("approvals.synthesize")
def synthesize_project(project_id: str) -> None:
    if project := Project.objects.filter(pk=project_id).first():
        synthesize(project)


@job("approvals.nightly_synthesis", every=crontab(hour=3, minute=0))
def synthesize_nightly() -> None:
    recent = Approval.objects.filter(origin=Origin.TOOL_CALL, resolved_at__gte=clock.now() - WINDOW)
    for project_id in recent.order_by().values_list("project_id", flat=True).distinct():
        synthesize_later(project_id)


@job("site.review_signals", every=SIGNALS_INTERVAL, retries=0)
def review_signals() -> None:
    for project_id in list(Project.objects.values_list("pk", flat=True)):
        review_project(project_id)
        # Grouping rejections is too costly to repeat for nothing.
        if may_have_changed(project_id, within=2 * SIGNALS_INTERVAL):
            review_rejections(project_id)


@job("site.refresh_signals")
def refresh_signals(project_id: str) -> None:
    refresh_all_signals(project_id)


@job("site.nightly_signals", every=crontab(hour=3, minute=30))
def refresh_signals_nightly() -> None:
    """For rejections that have aged out, or were decided while no worker ran."""
    for project_id in list(Project.objects.values_list("pk", flat=True)):
        enqueue("site.refresh_signals", project_id, project_id=project_id, key=f"signals:{project_id}")
