"""Calls that each fit a limit when they are approved may not when they run."""

import pytest

from approvals.models import Approval
from approvals.services.decisions import approve
from naturali.turns.models import Generation
from tests.support.http import call, calls

BUDGET = {"type": "budget", "argument": "amount", "limit": 1000, "per": ["order_id"]}


@pytest.fixture
def over_budget(add_rule, admin):
    return add_rule(
        "approve", action="Finance signs.", check=BUDGET, review={"role": "admin", "approvals": 2}
    )


@pytest.fixture
def second(over_budget, hold, reviewer, agent_api):
    """Approved by one reviewer, with an edit. The first has since used up the budget."""
    first, second = hold(900), hold(950)
    approve(actor=reviewer.actor, approval_id=first.id)
    approve(actor=reviewer.actor, approval_id=second.id, arguments={"order_id": "A1", "amount": 901})
    agent_api.post(f"approvals/{first.id}/release")
    return second


def test_a_release_waits_for_the_rule_that_now_holds_the_call(second, over_budget, agent_api, admin, owner):
    address = f"approvals/{second.id}"
    assert agent_api.post(f"{address}/release", expect=409)["error"]["code"] == "APPROVAL_NOT_APPROVED"
    item = agent_api.get(address)
    assert (item["status"], item["resolved_at"], item["review"]["waits_for"]) == (
        "pending",
        None,
        "two admins",
    )
    assert over_budget.id in item["rule_ids"] and "another rule came to hold it" in item["notes"][0]["text"]
    for person in (admin, owner):
        person.api.post(f"{address}/approve")
    assert agent_api.post(f"{address}/release")["arguments"]["amount"] == 901


def test_a_retry_is_held_again(second, hold):
    assert (hold(950), hold(901)) == (second, second)
    second.refresh_from_db()
    assert (second.status, second.released_at) == ("pending", None)


def test_it_runs_if_those_who_approved_satisfy_that_rule_too(add_rule, hold, admin, agent_api):
    add_rule("approve", action="Finance signs.", check=BUDGET, review={"role": "admin"})
    items = [approve(actor=admin.actor, approval_id=item.id) for item in (hold(900), hold(901))]
    assert [agent_api.post(f"approvals/{item.id}/release")["arguments"]["amount"] for item in items] == [
        900,
        901,
    ]


@pytest.mark.parametrize("type", ["http", "client"])
def test_a_hosted_call_waits_again_and_then_runs_once(
    type, equip, ask_first, add_rule, model, endpoint, api, reviewer, admin, run_jobs
):
    agent = equip(type)
    model.say(
        calls(call("issue_refund", {"order_id": "A1", "amount": 900})), "I have asked.", "It waits.", "Done."
    )
    api.post(
        f"agents/{agent.id}/generate",
        {"messages": [{"role": "user", "content": "Refund"}], "end_user": "ana"},
    )
    run_jobs()
    item = approve(actor=reviewer.actor, approval_id=Approval.objects.get().id)
    add_rule("approve", when="args.amount > 100", review={"role": "admin"})
    run_jobs()
    item.refresh_from_db()
    assert (item.status, endpoint.received) == ("pending", [])

    approve(actor=admin.actor, approval_id=item.id)
    run_jobs()
    item.refresh_from_db()
    assert item.released_at is not None
    if type == "http":
        assert len(endpoint.received) == 1
    else:
        assert Generation.objects.filter(status="requires_action").count() == 1
