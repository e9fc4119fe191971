"""A crash between a hosted turn's first write and its first model call."""

from datetime import timedelta

import pytest
import time_machine

from naturali.core import clock
from naturali.turns import tasks
from naturali.turns.services.hosted import run_later, start_turn
from naturali.turns.turn import Turn


@pytest.fixture
def turn(actor, hosted_agent):
    return start_turn(actor=actor, agent=hosted_agent, messages=[{"role": "user", "content": "Hello"}])


def status_soon(turn):
    with time_machine.travel(clock.now() + timedelta(minutes=1)):
        tasks.fail_abandoned_turns.function()
    turn.generation.refresh_from_db()
    return turn.generation.status


def test_a_turn_that_was_never_run_or_queued_fails(turn):
    assert status_soon(turn) == "failed"


def test_a_queued_turn_waits_for_its_worker(turn):
    run_later(turn)
    assert status_soon(turn) == "in_progress"


def test_a_turn_whose_worker_died_as_it_took_it_fails(turn, monkeypatch):
    run_later(turn)
    monkeypatch.setattr(tasks, "run_turn", lambda turn: None)
    tasks.run_hosted_turn.function(turn.id)
    assert status_soon(turn) == "failed"


def test_a_turn_renewed_after_the_sweep_listed_it_goes_on(turn):
    listed = Turn.load(turn.id)
    listed.generation.expires_at = clock.now() - timedelta(seconds=1)
    tasks._fail_if_abandoned(listed)
    assert Turn.load(turn.id).generation.status == "in_progress"
