import threading
from datetime import timedelta
from importlib import import_module
from itertools import count

import pytest
import time_machine
from django.apps import apps
from django.db import transaction
from django.utils import timezone

from naturali.jobs import outbox
from naturali.jobs.lanes import Lane, Lanes, Limit
from naturali.jobs.models import OutboxEntry
from naturali.jobs.registry import job
from naturali.jobs.worker import LIMITS
from tests.support.concurrency import race

ran = []


@job("tests.note", retries=1)
def note(value):
    ran.append(value)
    if value == "boom":
        raise RuntimeError("no luck")


@pytest.fixture(autouse=True)
def forget(db):
    ran.clear()


def later(**delta):
    return time_machine.travel(timezone.now() + timedelta(**delta))


def test_a_rollback_queues_nothing():
    with pytest.raises(RuntimeError), transaction.atomic():
        outbox.enqueue("tests.note", "lost")
        raise RuntimeError
    outbox.enqueue("tests.note", "kept")
    outbox.run_due()
    assert (ran, OutboxEntry.objects.count()) == (["kept"], 0)


def test_one_waiting_entry_per_key_is_enough():
    for key in ("a", "a", "b"):
        outbox.enqueue("tests.note", key, key=key)
    outbox.run_due()
    assert ran == ["a", "b"]


def test_a_failing_job_is_tried_again_later_and_then_kept_as_failed():
    outbox.enqueue("tests.note", "boom")
    outbox.run_due()
    outbox.run_due()
    assert ran == ["boom"]
    for hours in (1, 2):
        with later(hours=hours):
            outbox.run_due()
    assert ran == ["boom", "boom"]
    assert OutboxEntry.objects.values_list("status", "error").get() == ("failed", "RuntimeError: no luck")


@pytest.mark.parametrize("is_from_before_kinds", [False, True])
def test_forgetting_errors_keeps_only_their_kinds(is_from_before_kinds):
    outbox.enqueue("tests.note", "boom")
    OutboxEntry.objects.create(name="tests.uninstalled")
    outbox.run_due()
    if is_from_before_kinds:
        OutboxEntry.objects.update(error_kind="")
        import_module("naturali.jobs.migrations.0003_fill_error_kind").fill_error_kind(apps, None)
    outbox.forget_errors("proj_any")
    assert {entry.error for entry in OutboxEntry.objects.all()} == {
        "RuntimeError",
        "No such job is installed.",
    }


def test_a_dead_workers_job_runs_again_once_its_lease_lapses():
    outbox.enqueue("tests.note", "orphan")
    OutboxEntry.objects.update(status="running", attempts=1, sweep_at=timezone.now() + outbox.LEASE)
    outbox.run_due()
    assert ran == []
    with later(minutes=1):
        outbox.run_due()
    assert ran == ["orphan"]


def test_a_message_delivered_to_many_workers_runs_once(transactional_db):
    outbox.enqueue("tests.note", "once")
    entry_id = OutboxEntry.objects.get().pk
    race(*[lambda: outbox.run_entry(entry_id)] * 8)
    assert ran == ["once"]


def test_one_projects_hanging_job_holds_up_only_its_own_lane():
    lanes = Lanes({"background": Limit(total=2, per_project=1, per_lane=1)})
    started, release = threading.Event(), threading.Event()

    def run(entry_id):
        if entry_id == 1:
            started.set()
            release.wait(20)
        ran.append(entry_id)

    hanging = threading.Thread(target=lanes.work, args=(1, Lane("background", "slow"), run))
    hanging.start()
    started.wait(20)
    lanes.work(2, Lane("background", "slow"), run)
    lanes.work(3, Lane("background", "other"), run)
    assert ran == [3]
    release.set()
    hanging.join()
    assert ran == [3, 1, 2]


def test_four_projects_that_hang_together_leave_a_thread_for_a_fifth():
    lanes, entry_ids = Lanes(LIMITS), count()

    def offer(projects):
        """Each job that starts hangs, by offering the next from inside itself."""
        if not projects:
            lanes.work(next(entry_ids), Lane("urgent", "fifth"), ran.append)
            lanes.close()
            return
        started = []
        lanes.work(
            next(entry_ids), Lane("urgent", projects[0]), lambda id: (started.append(id), offer(projects))
        )
        if not started:
            offer(projects[1:])

    offer("abcd")
    assert len(ran) == 1


def test_a_job_takes_one_statement_to_queue_and_two_to_run(django_assert_num_queries):
    for _ in range(2):
        with django_assert_num_queries(1):
            outbox.enqueue("tests.note", "once", key="same")
    entry = OutboxEntry.objects.get()
    with django_assert_num_queries(2):
        outbox.run_entry(entry.pk)
    assert (ran, OutboxEntry.objects.count()) == (["once"], 0)
