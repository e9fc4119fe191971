"""A hosted call that left and was never answered."""

from datetime import timedelta

import pytest
import time_machine

from naturali.core import clock
from naturali.turns.doors import Door
from naturali.turns.doubts import calls_in_doubt
from naturali.turns.tasks import fail_abandoned_turns
from tests.support.http import Raw, call, calls

ONCE = {"type": "at_most", "count": 1, "per": ["order_id"]}
ASKING = {"messages": [{"role": "user", "content": "Refund A1"}], "end_user": "ana"}


def refund(order="A1"):
    return calls(call("issue_refund", {"order_id": order, "amount": 20}))


@pytest.fixture
def generate(api, equip):
    def generate(type="http"):
        path = f"agents/{equip(type).id}/generate"
        return lambda more="", body=ASKING: api.post(f"{path}{more or '?wait=true'}", body)

    return generate


@pytest.mark.parametrize("answer", [Raw("", 504), Raw("", 502), lambda request: 1 / 0])
def test_it_counts_and_waits_for_a_person(generate, add_rule, model, endpoint, project, answer):
    add_rule("block", check=ONCE)
    endpoint.answer = answer
    model.say(refund(), refund(), refund(), "A colleague will check.")
    generate()()
    assert len(endpoint.received) == 1 and "may have taken effect" in model.prompt()
    assert [(each.name, each.outcome) for each in calls_in_doubt(project.id)] == [("issue_refund", "unknown")]


def test_every_call_has_a_key_and_only_the_retry_of_an_unknown_one_shares_it(generate, model, endpoint):
    answers = iter([Raw("", 504), Raw("", 504), "ok", "ok", "ok"])
    endpoint.answer = lambda request: next(answers)
    model.say(refund(), refund(), refund("B2"), refund(), refund(), "Done.")
    generate()()
    keys = [request.headers["Idempotency-Key"] for request in endpoint.received]
    assert keys[0] == keys[1] == keys[3] and len({keys[0], keys[2], keys[4]}) == 3


def test_the_same_customers_next_request_keeps_the_key(generate, model, endpoint):
    endpoint.answer = Raw("", 504)
    model.say(*[refund(), "A colleague will check."] * 3)
    ask = generate()
    for end_user in ("ana", "ben", "ana"):
        ask(body=ASKING | {"end_user": end_user})
    first, bens, again = (request.headers["Idempotency-Key"] for request in endpoint.received)
    assert first == again != bens


def test_a_call_that_was_under_way_when_the_server_died_waits_for_a_person(play, project):
    play(door=Door.HOSTED).gate("issue_refund", {"order_id": "A1", "amount": 20})
    with time_machine.travel(clock.now() + timedelta(minutes=1)):
        fail_abandoned_turns.function()
    assert [(each.name, each.outcome) for each in calls_in_doubt(project.id)] == [("issue_refund", "unknown")]


def test_a_client_tools_call_comes_again_if_its_reply_was_lost_and_takes_an_error_flag(
    generate, add_rule, model
):
    add_rule("block", check=ONCE)
    model.say(refund(), refund())
    ask = generate("client")
    lost, again = ask(), ask()
    assert again == lost and len(model.requests) == 1
    (asked,) = again["required_action"]["tool_calls"]
    outputs = {"tool_outputs": [{"tool_call_id": asked["id"], "output": "Not today", "is_error": True}]}
    assert ask(f"/{again['id']}/tool-outputs", outputs)["status"] == "requires_action"


def test_a_reviewer_settles_it_under_follow_up(generate, add_rule, model, endpoint, reviewer, open_page):
    add_rule("block", check=ONCE)
    endpoint.answer = Raw("", 504)
    model.say(refund(), "A colleague will check.", refund(), "Refunded.")
    ask = generate()
    ask()
    page = open_page(reviewer, "approvals/follow-up")
    page.get_by_role("row", name="order A1").get_by_role("button", name="It did not").click()
    page.get_by_text("Nothing to follow up").wait_for()
    ask()
    assert len(endpoint.received) == 2


def test_its_trace_does_not_call_it_failed(generate, model, endpoint, reviewer, project):
    endpoint.answer = Raw("", 504)
    model.say(refund(), "A colleague will check.")
    page = reviewer.client.get(f"/p/{project.id}/traces/{generate()()['trace_id']}").text
    assert "Outcome unknown" in page and ">Failed<" not in page
