from datetime import timedelta

import pytest
import time_machine

from naturali.core import clock
from naturali.jobs.outbox import enqueue
from naturali.traces import tasks
from naturali.turns.models import Generation


@pytest.fixture
def after(api, project, run_jobs):
    """`after(days=2)` applies a retention of one day at that time, and returns the turns that are left."""
    api.patch(api.base, {"trace_retention_days": 1})

    def after(**time):
        with time_machine.travel(clock.now() + timedelta(**time)):
            enqueue("site.apply_retention")
            run_jobs()
        return set(Generation.objects.values_list("pk", flat=True))

    return after


def test_old_traces_go_in_batches_and_recent_ones_stay(play, after, monkeypatch):
    monkeypatch.setattr(tasks, "BATCH", 2)
    turns = {play().reply().id for _ in range(5)}
    assert after(hours=23) == turns
    assert after(hours=25) == set()


def test_a_project_without_retention_keeps_everything(api, play, after):
    turn = play().reply()
    api.patch(api.base, {"trace_retention_days": None})
    assert after(days=999) == {turn.id}


def test_what_was_learned_outlives_the_trace(api, play, after, endpoint, run_jobs):
    endpoint.answer = {"facts": ["Prefers email."]}
    store = api.post("memory-stores", {"name": "Facts"})["id"]
    tool = api.post("tools", {"name": "facts", "type": "http", "execute": {"url": endpoint.url}})["id"]
    api.post("memory-rules", {"memory_store_id": store, "on": "agents.generation.completed", "tool_id": tool})
    rule = api.post("rules", {"trigger": {"type": "always"}, "action": "Be brief."})["id"]
    play().reply()
    run_jobs()
    assert after(days=2) == set()
    assert [each["content"] for each in api.get(f"memories?memory_store_id={store}")["data"]] == [
        "Prefers email."
    ]
    assert api.get(f"memory-stores/{store}/assertions")["total"] == 1
    assert api.get(f"rules/{rule}/stats")["fired"] == 1


def test_an_open_turn_stays_and_so_does_one_whose_approval_is_open(api, play, after):
    api.post(
        "rules", {"trigger": {"type": "tool", "tools": ["issue_refund"]}, "action": "Ask.", "mode": "approve"}
    )
    unfinished, held = play(), play()
    approval = held.call("issue_refund", {"order_id": "1", "amount": 5}).approval_id
    held.reply()
    assert after(days=2) == {unfinished.generation.id, held.generation.id}
    api.post(f"approvals/{approval}/reject", {"reason": "Too old."})
    assert after(days=2) == {unfinished.generation.id}
    assert api.get(f"approvals/{approval}")["resolution_reason"] == "Too old."
