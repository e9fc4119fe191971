"""A turn begins while another transaction deletes the parts that it would share."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from threading import Event

import pytest
from django.db import connection, transaction

from naturali.core import clock
from naturali.turns.models import Generation, Part, Transcript
from naturali.turns.services.deleting import delete_turns
from tests.support.storage import copies_of, orphans, said

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(connection.vendor == "sqlite", reason="It has one writer at a time"),
]

FIRST = [said("system", "Be kind."), said("user", "My parcel is behind the blue door")]
SECOND = [*FIRST, said("assistant", "Done."), said("user", "Thanks")]
PATIENCE = 60  # seconds


@contextmanager
def uncommitted(work, *, commit=True):
    """Another connection has done the work, and ends its transaction after the block."""
    done, may_end = Event(), Event()

    def run():
        try:
            with transaction.atomic():
                work()
                done.set()
                assert may_end.wait(PATIENCE), "The block waited for this transaction."
                transaction.set_rollback(not commit)
        finally:
            done.set()
            connection.close()

    with ThreadPoolExecutor() as pool:
        other = pool.submit(run)
        done.wait(PATIENCE)
        try:
            yield
        finally:
            may_end.set()
            other.result()


def delete(turn):
    delete_turns(project_id=turn.project_id, generation_ids=[turn.id])


@pytest.fixture
def run_later_jobs(run_jobs):
    def run():
        with clock.starting_at(clock.now() + timedelta(minutes=1)):
            run_jobs()

    return run


@pytest.mark.parametrize("commit", [True, False])
def test_a_turn_that_begins_during_the_deletion_is_whole(play, commit):
    old = play(FIRST, end_user="ana").reply()
    with uncommitted(lambda: delete(old), commit=commit):
        new = play(SECOND, end_user="ana").reply()
    assert Transcript.objects.get(pk=new.id).input == SECOND
    assert orphans() == set()


def test_a_deletion_during_the_beginning_leaves_what_the_new_turn_holds(play, run_later_jobs):
    old = play(FIRST, end_user="ana").reply("Never repeated")
    with uncommitted(lambda: play(SECOND, end_user="ana")):
        delete(old)
    run_later_jobs()
    assert Transcript.objects.get().input == SECOND
    assert (copies_of("blue door"), copies_of("Never repeated"), orphans()) == (1, 0, set())


def test_what_was_left_for_a_turn_that_then_fails_to_begin_goes_too(play, run_later_jobs):
    old = play(FIRST, end_user="ana").reply()
    with uncommitted(lambda: play(SECOND, end_user="ana"), commit=False):
        delete(old)
    assert copies_of("blue door") == 1
    run_later_jobs()
    assert not Part.objects.exists()


def test_two_deletions_do_not_each_leave_a_part_to_the_other(play, run_later_jobs):
    first, second = (play(messages, end_user="ana").reply() for messages in (FIRST, SECOND))
    with uncommitted(lambda: delete(first)):
        delete(second)
    run_later_jobs()
    assert not Part.objects.exists()


@pytest.mark.parametrize(
    "moment",
    [
        'UPDATE "turns_generation" SET "erased_at"',
        'UPDATE "agents_message"',
        'UPDATE "turns_step" SET "data"',
    ],
    ids=["before marking", "before the parts go", "after the parts went"],
)
def test_a_turn_that_begins_during_an_erasure_stays_theirs_and_the_next_erasure_takes_it(
    api, play, run_later_jobs, moment
):
    def begin_meanwhile(execute, sql, params, many, context):
        if sql.startswith(moment) and not begun:
            begun.append(True)
            with uncommitted(lambda: play(SECOND, end_user="ana")):
                pass
        return execute(sql, params, many, context)

    begun = []
    play(FIRST, end_user="ana").reply()
    with connection.execute_wrapper(begin_meanwhile):
        api.post("end-users/erase", {"end_user": "ana"})
    assert Generation.objects.get(end_user="ana", erased_at=None).transcript.input == SECOND
    api.post("end-users/erase", {"end_user": "ana"})
    run_later_jobs()
    assert (copies_of("blue door"), orphans()) == (0, set())
