"""Deleting the traces that a project no longer wants. What was learned from them stays."""

from datetime import timedelta

from celery.schedules import crontab
from django.db.models import Exists, OuterRef, Q, QuerySet

from approvals.models import Approval, Status
from memory.models import MemoryRuleRun
from naturali.agents.services.kept_values import forget_old_values
from naturali.core import clock
from naturali.jobs.outbox import enqueue
from naturali.jobs.registry import job
from naturali.projects.models import Project
from naturali.traces.kept_values import forget_values_of_turns
from naturali.turns.doubts import calls_in_doubt
from naturali.turns.models import Generation, Outcome
from naturali.turns.services.deleting import delete_turns
from wiki.selectors.firings import untallied
from wiki.services.tallies import fold_firings

BATCH = 200  # each is a transaction, and on SQLite live turns wait for it


@job("site.apply_retention", every=crontab(minute=20))
def apply_retention() -> None:
    for project_id in Project.objects.exclude(trace_retention_days=None).values_list("pk", flat=True):
        enqueue("site.delete_old_traces", project_id, project_id=project_id, key=project_id)


@job("site.forget_masked_values", every=timedelta(minutes=10))
def forget_masked_values() -> None:
    forget_values_of_turns()
    forget_old_values()


@job("site.delete_old_traces")
def delete_old_traces(project_id: str) -> None:
    """One batch, and then itself again, so that a change of the setting takes effect at once."""
    days = Project.objects.filter(pk=project_id).values_list("trace_retention_days", flat=True).first()
    if days is None:
        return
    fold_firings(project_id)
    batch = list(_expired(project_id, days).values_list("pk", flat=True)[:BATCH])
    delete_turns(project_id=project_id, generation_ids=batch)
    if len(batch) == BATCH:
        enqueue("site.delete_old_traces", project_id, project_id=project_id, key=project_id)


def _expired(project_id: str, days: int) -> QuerySet[Generation]:
    """An imported turn's days count from its import."""
    cutoff = clock.now() - timedelta(days=days)
    old = Generation.objects.filter(project_id=project_id, occurred_at__lt=cutoff, created_at__lt=cutoff)
    is_open = Q(status=Status.PENDING) | Q(status=Status.APPROVED, outcome__in=["", Outcome.UNKNOWN])
    unfinished = (
        Approval.objects.filter(is_open, attempt__isnull=False),
        MemoryRuleRun.objects.filter(finished_at=None),
        untallied(),
        calls_in_doubt(project_id),
    )
    return old.exclude(status__in=Generation.OPEN).filter(
        *(~Exists(rows.filter(generation=OuterRef("pk"))) for rows in unfinished)
    )
