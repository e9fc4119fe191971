import threading
import time
from contextlib import suppress
from datetime import timedelta
from functools import partial

import pytest

from approvals.models import Approval
from approvals.services.decisions import approve, reject
from approvals.services.proposals import propose_rule
from approvals.services.releases import release_approval
from naturali.core import clock
from naturali.core.errors import Conflict
from naturali.notifications.services.webhooks import create_webhook
from naturali.turns.doors import Door
from naturali.turns.models import ToolCall
from tests.support.concurrency import race

REFUND = {"order_id": "A1", "amount": 90}


def code(reply):
    return reply["error"]["code"]


def test_an_item_shows_the_frozen_call_and_why_it_waits(hold, api, ask_first):
    item = hold(conversation="c", metadata={"ticket": 7})
    (shown,) = api.get("approvals?status=pending&origin=tool_call")["data"]
    assert shown["proposed_action"] == {"tool_id": None, "action": "issue_refund", "arguments": REFUND}
    assert (shown["rule_ids"], shown["metadata"], shown["outcome"]) == ([ask_first.id], {"ticket": 7}, None)
    assert shown == api.get(f"approvals/{item.id}")
    assert api.get("approvals?status=approved")["total"] == 0


def test_a_lost_release_can_be_repeated_only_with_its_key(hold, api, agent_api):
    url = f"approvals/{hold().id}"
    assert code(agent_api.post(f"{url}/release", expect=409)) == "APPROVAL_NOT_APPROVED"
    api.post(f"{url}/approve")
    agent_api.post(f"{url}/result", {"output": "early"}, expect=409)
    for _ in range(2):
        assert agent_api.post(f"{url}/release", {"idempotency_key": "k"}) == {"arguments": REFUND}
    for body in ({"idempotency_key": "other"}, None):
        assert code(agent_api.post(f"{url}/release", body, expect=409)) == "APPROVAL_ALREADY_RELEASED"

    for _ in range(2):
        assert agent_api.post(f"{url}/result", {"output": "No", "is_error": True})["outcome"] == "failed"
    agent_api.post(f"{url}/result", {"output": "Yes"}, expect=409)
    assert code(api.post(f"{url}/reject", {"reason": "No"}, expect=409)) == "APPROVAL_ALREADY_RESOLVED"


def test_a_call_released_by_the_api_is_answered_as_handled(agent, api, ask_first):
    turn = api.post("turns", {"agent_id": agent.id, "messages": [{"role": "user", "content": "Refund"}]})
    gate = partial(
        api.post, f"turns/{turn['id']}/tool-calls", {"id": "c", "name": "issue_refund", "arguments": REFUND}
    )
    url = f"approvals/{gate()['approval_id']}"
    api.post(f"{url}/approve")
    api.post(f"{url}/release")
    assert gate()["decision"] == "handled"
    api.post(f"{url}/result", {"output": {"refunded": 90}})
    assert (gate()["decision"], gate()["result"]) == ("handled", {"refunded": 90})


@pytest.mark.parametrize("arguments", [REFUND | {"amount": "30"}, {"amount": 30}, {}])
def test_an_edit_that_does_not_fit_the_tool_is_refused(hold, api, arguments):
    url = f"approvals/{hold().id}"
    assert code(api.post(f"{url}/approve", {"arguments": arguments}, expect=400)) == "APPROVAL_INVALID_EDIT"
    assert api.get(url)["status"] == "pending"


def test_unreadable_arguments_need_an_edit(play, ask_first, api):
    url = f"approvals/{play().gate('issue_refund', '{oops').approval_id}/approve"
    assert code(api.post(url, expect=400)) == "APPROVAL_INVALID_EDIT"
    assert api.post(url, {"arguments": REFUND})["edited_arguments"] == REFUND


def test_a_schema_is_never_fetched_from_an_address(hold, api, endpoint):
    tool = {"name": "issue_refund", "parameters": {"$ref": f"{endpoint.url}/schema.json"}}
    item = hold(tools=[{"type": "function", "function": tool}])
    api.post(f"approvals/{item.id}/approve", {"arguments": {"amount": 1}})
    assert not endpoint.received


@pytest.mark.parametrize("body", [None, {"reason": " "}, {"reason": None}])
def test_a_rejection_needs_a_reason(hold, api, body):
    assert code(api.post(f"approvals/{hold().id}/reject", body, expect=400)) == "APPROVAL_REASON_REQUIRED"


def test_each_role_may_do_only_its_part(hold, agent_api, viewer, reviewer, outsider):
    url = f"approvals/{hold().id}"
    assert agent_api.get(url)["status"] == "pending"
    agent_api.get("approvals", expect=403)
    outsider.api.get(url, expect=404)
    for api in (agent_api, viewer.api):
        for action in ("approve", "reject", "save-as-rule"):
            api.post(f"{url}/{action}", expect=403)
    assert reviewer.api.post(f"{url}/approve")["resolved_by"] == reviewer.user.id
    reviewer.api.post(f"{url}/release", expect=403)


def test_recurrences_chain_the_repeats_of_one_request(hold, api, actor):
    ids = [reject(actor=actor, approval_id=hold().id, reason=reason).id for reason in ("No", "Still no")]
    hold(5)
    (found,) = api.get("approvals/recurrences")["data"]
    assert (found["count"], found["reasons"]) == (2, ["No", "Still no"])
    assert [link["id"] for link in found["chain"]] == ids


def test_filing_and_deciding_are_each_announced_once(hold, actor, endpoint, run_jobs):
    create_webhook(actor=actor, fields={"url": endpoint.url})
    item, _ = hold(), hold()
    approve(actor=actor, approval_id=item.id)
    run_jobs()
    sent = [(request.json["type"], request.json["data"]["status"]) for request in endpoint.received]
    assert sent == [("approval.created", "pending"), ("approval.resolved", "approved")]


def test_waiting_ends_early_on_a_decision(transactional_db, hold, api, actor):
    item = hold()
    assert api.get(f"approvals/{item.id}?wait=0.05")["status"] == "pending"
    decide = lambda: time.sleep(0.3) or approve(actor=actor, approval_id=item.id)  # noqa: E731
    assert race(lambda: api.get(f"approvals/{item.id}?wait=30"), decide)[0]["status"] == "approved"


def test_16_racing_decisions_on_each_of_50_items_give_50_releases(transactional_db, hold, actor):
    ids = [hold(amount).id for amount in range(50)]
    start = threading.Barrier(16)

    def work():
        wins = []
        for id in ids:
            start.wait(60)
            for step in (approve, release_approval):
                with suppress(Conflict):
                    wins.append((step.__name__, step(actor=actor, approval_id=id).id))
        return wins

    wins = sorted(win for wins in race(*[work] * 16) for win in wins)
    assert wins == sorted((step, id) for step in ("approve", "release_approval") for id in ids)
    assert Approval.objects.filter(released_at__isnull=False, attempt__made=True).count() == 50


def test_a_call_approved_two_hours_later_runs_once_though_the_reply_is_lost(hold, api, agent_api):
    url = f"approvals/{hold(door=Door.GATEWAY).id}"
    with clock.starting_at(clock.now() + timedelta(hours=2)):
        api.post(f"{url}/approve")
        for _ in range(2):
            assert agent_api.post(f"{url}/release", {"idempotency_key": "k"}) == {"arguments": REFUND}
        assert code(agent_api.post(f"{url}/release", expect=409)) == "APPROVAL_ALREADY_RELEASED"
    assert ToolCall.objects.filter(made=True).count() == 1


def test_a_proposal_is_not_accepted_with_a_malformed_edit(api, actor):
    item = propose_rule(actor=actor, fields={"trigger": {"type": "always"}, "action": "Be kind."})
    assert (
        code(api.post(f"approvals/{item.id}/approve", {"rule": {"text": 5}}, expect=400))
        == "VALIDATION_FAILED"
    )
    assert api.get(f"approvals/{item.id}")["status"] == "pending"


def test_a_reviewer_cannot_reject_a_proposal_which_would_bar_it_for_good(actor, reviewer):
    item = propose_rule(actor=actor, fields={"trigger": {"type": "always"}, "action": "Be brief."})

    reviewer.api.post(f"approvals/{item.id}/reject", {"reason": "No."}, expect=403)
