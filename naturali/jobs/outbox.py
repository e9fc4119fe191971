"""The life of an outbox row: written, handed to a worker, claimed with a lease, done or tried again."""

import logging
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import F, Q

from naturali.core import clock, sql
from naturali.core.text import clean_text
from naturali.jobs import broker
from naturali.jobs.leases import LEASE, Heartbeat
from naturali.jobs.models import OutboxEntry
from naturali.jobs.registry import Job, Queue, all_jobs
from naturali.masking.detector import redact

logger = logging.getLogger(__name__)
Status = OutboxEntry.Status

DELIVERY_TIME = timedelta(seconds=30)
FIRST_RETRY_DELAY = timedelta(seconds=5)
MAX_RETRY_DELAY = timedelta(hours=6)
MAX_LOST_LEASES = 5  # a job that kills its worker must not do so for ever
KEEP_FAILED = timedelta(days=14)


def _renew_leases(entry_ids: list[int]) -> None:
    OutboxEntry.objects.filter(pk__in=entry_ids, status=Status.RUNNING).update(sweep_at=clock.now() + LEASE)


_heartbeat = Heartbeat(_renew_leases)


def enqueue(
    name: str, *args: Any, project_id: str = "", lane: str = "", key: str = "", delay: timedelta | None = None
) -> None:
    """Run the job of this name once this transaction commits. With `key`, an equal entry that waits is enough.

    It goes by name, so that a service never imports the `tasks` module that imports it.
    """
    job = all_jobs()[name]
    run_at = clock.now() + (delay or timedelta())
    send_now = delay is None and broker.is_reachable()
    entry = OutboxEntry(
        name=job.name, args=list(args), project_id=project_id, lane=lane, key=key, run_at=run_at
    )
    entry.sweep_at = run_at + DELIVERY_TIME if send_now else run_at
    sql.insert_numbered(entry, unless_taken=bool(key))
    if send_now and entry.pk:
        transaction.on_commit(lambda: broker.send(entry.pk, job.queue, project_id, lane), robust=True)


def withdraw(name: str, *, project_id: str, where: Callable[[list[Any]], bool]) -> None:
    """Delete the job's entries, failed ones too, whose arguments pass `where`."""
    entries = OutboxEntry.objects.filter(name=all_jobs()[name].name, project_id=project_id)
    unwanted = [pk for pk, args in entries.values_list("pk", "args") if where(args)]
    entries.filter(pk__in=unwanted).delete()


def withdraw_all(project_id: str) -> None:
    """For deleting a project: arguments and errors may quote its customers."""
    OutboxEntry.objects.filter(project_id=project_id).delete()


def forget_errors(project_id: str) -> None:
    """For erasing an end user: an error may quote anybody, so only its kind is kept."""
    failures = OutboxEntry.objects.filter(project_id__in=[project_id, ""]).exclude(error="")
    failures.update(error=F("error_kind"))


def run_entry(entry_id: int) -> None:
    """Run the entry unless it is done, not yet due, or leased to another worker."""
    entry = _claim(entry_id)
    if entry is None:
        return
    job = all_jobs().get(entry.name)
    if job is None:
        _give_up(entry, "No such job is installed.")
        return
    if entry.attempts > job.retries + MAX_LOST_LEASES:
        _give_up(entry, "Its worker kept dying.")
        return
    try:
        with _heartbeat.keeping(entry.pk):
            job.function(*entry.args)
    except Exception as error:
        fields = {"job": entry.name, "project_id": entry.project_id}
        logger.exception("Job %s failed on attempt %d", entry.name, entry.attempts, extra=fields)
        _retry_or_give_up(entry, job, error)
    else:
        with connection.cursor() as cursor:
            cursor.execute("DELETE FROM jobs_outboxentry WHERE id = %s", [entry.pk])


def run_due(*, limit: int = 10_000) -> list[OutboxEntry]:
    """Run due work, and what it causes, in this thread. Returns the entries that raised."""
    ran: list[int] = []
    while len(ran) < limit:
        entry = OutboxEntry.objects.filter(_claimable()).order_by("id").first()
        if entry is None:
            break
        run_entry(entry.pk)
        ran.append(entry.pk)
    return [entry for entry in OutboxEntry.objects.exclude(error="") if entry.pk in ran]


def sweep() -> None:
    """Hand over what is due and was never sent, was lost by the broker, or was dropped by a dead worker."""
    now = clock.now()
    overdue = OutboxEntry.objects.filter(status__in=[Status.PENDING, Status.RUNNING], sweep_at__lte=now)
    entries = list(overdue.order_by("sweep_at").values_list("pk", "name", "project_id", "lane")[:2000])
    if entries:
        overdue.filter(pk__in=[pk for pk, *_ in entries]).update(
            status=Status.PENDING, sweep_at=now + DELIVERY_TIME
        )
    for pk, name, project_id, lane in entries:
        job = all_jobs().get(name)
        queue = job.queue if job else Queue.BACKGROUND
        broker.send(pk, queue, project_id, lane)


def forget_old_failures() -> None:
    OutboxEntry.objects.filter(status=Status.FAILED, sweep_at__lt=clock.now() - KEEP_FAILED).delete()


def _claimable() -> Q:
    now = clock.now()
    return Q(status=Status.PENDING, run_at__lte=now) | Q(status=Status.RUNNING, sweep_at__lte=now)


def _claim(entry_id: int) -> OutboxEntry | None:
    statement = """
        UPDATE jobs_outboxentry SET status = 'running', attempts = attempts + 1, sweep_at = %s
        WHERE id = %s AND (status = 'pending' AND run_at <= %s OR status = 'running' AND sweep_at <= %s)
        RETURNING *
    """
    now = clock.now()
    return sql.first_row(
        OutboxEntry, statement, [sql.time(now + LEASE), entry_id, sql.time(now), sql.time(now)]
    )


def _give_up(entry: OutboxEntry, why: str) -> None:
    OutboxEntry.objects.filter(pk=entry.pk).update(status=Status.FAILED, error=why, error_kind=why)


def _retry_or_give_up(entry: OutboxEntry, job: Job, error: Exception) -> None:
    kind = type(error).__name__
    failure = {"error": redact(clean_text(f"{kind}: {error}")), "error_kind": kind}
    row = OutboxEntry.objects.filter(pk=entry.pk)
    if entry.attempts > job.retries:
        row.update(status=Status.FAILED, **failure)
        return
    earlier_retries = min(entry.attempts - 1, 10)  # more would overflow a timedelta
    run_at = clock.now() + min(FIRST_RETRY_DELAY * 4**earlier_retries, MAX_RETRY_DELAY)
    row.update(status=Status.PENDING, run_at=run_at, sweep_at=run_at, **failure)
