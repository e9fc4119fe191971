"""Hosted turns: Naturali runs the approved call itself, and tells the agent."""

from datetime import timedelta

import pytest

from approvals.models import Approval
from approvals.services import hosted
from approvals.services.decisions import approve, reject
from approvals.services.releases import settle_unknown_outcome
from naturali.core import clock
from naturali.core.errors import Conflict
from naturali.turns.hosted.runner import run_turn
from naturali.turns.models import CountedCall, Generation
from naturali.turns.services.hosted import start_turn, submit_tool_outputs
from naturali.turns.turn import Turn
from tests.support.http import Raw, call, calls
from tests.support.server import free_port

REFUND = {"order_id": "A1", "amount": 90}


@pytest.fixture
def ask(actor, equip, model, ask_first):
    """A finished hosted turn whose refund waits. Returns the item."""

    def ask(*other_calls, **tool_fields):
        model.say(calls(*other_calls, call("issue_refund", REFUND)), "A colleague is looking at it.")
        messages = [{"role": "user", "content": "Refund A1"}]
        assert (
            run_turn(start_turn(actor=actor, agent=equip(**tool_fields), messages=messages)).status
            == "completed"
        )
        return Approval.objects.get()

    return ask


def continuation(item):
    return Generation.objects.get(initiator=item.generation)


def test_the_edit_runs_once_as_a_number_and_the_agent_is_told(ask, actor, model, endpoint, run_jobs):
    item = ask()
    assert '"status": "pending_approval"' in model.prompt() and not endpoint.received

    model.say(calls(call("issue_refund", REFUND)), "You get 30.")
    approve(actor=actor, approval_id=item.id, arguments=REFUND | {"amount": 30})
    run_jobs()
    hosted.carry_out(item.id)  # delivered twice

    (request,) = endpoint.received
    assert request.json == {"order_id": "A1", "amount": 30} and request.headers["Idempotency-Key"] == item.id
    assert '"edited_args": {' in model.prompt() and '"result": {"ok": true}' in model.prompt()
    assert continuation(item).output_text == "You get 30."
    assert Approval.objects.get().outcome == "succeeded"


def test_a_rejected_call_never_runs_however_the_agent_insists(ask, actor, model, endpoint, run_jobs):
    item = ask(call("lookup_order", {"order_id": "A1"}))
    model.otherwise = lambda request: calls(call("issue_refund", REFUND))
    reject(actor=actor, approval_id=item.id, reason="Past the 30-day window")
    run_jobs()

    assert [request.path for request in endpoint.received] == ["/lookup_order"]
    assert Approval.objects.count() == 1
    assert (
        continuation(item).finish_reason == "max_steps" and "approval.rejected" in continuation(item).events
    )
    messages = model.requests[-1]["messages"]
    assert "Past the 30-day window" in messages[-1]["content"]
    asked = [each["id"] for message in messages for each in message.get("tool_calls") or []]
    assert [message["tool_call_id"] for message in messages if message["role"] == "tool"] == asked


def test_a_crash_in_mid_call_is_shown_to_a_person_and_not_sent_again(
    ask, actor, model, endpoint, run_jobs, monkeypatch
):
    item = approve(actor=actor, approval_id=ask().id)

    def die(*args):
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(hosted, "save_result", die)
        hosted.carry_out(item.id)
    model.say("A colleague is checking.")
    run_jobs()

    assert len(endpoint.received) == 1 and Approval.objects.get().outcome == "unknown"
    assert "may or may not" in model.prompt()
    assert settle_unknown_outcome(actor=actor, approval_id=item.id, happened=True).outcome == "succeeded"
    with pytest.raises(Conflict):
        settle_unknown_outcome(actor=actor, approval_id=item.id, happened=False)


@pytest.mark.parametrize(
    ("answer", "outcome"), [(Raw("No", 500), "failed"), (lambda request: 1 / 0, "unknown")]
)
def test_a_tool_that_refuses_has_failed_and_one_that_hangs_up_is_unknown(
    ask, actor, model, endpoint, run_jobs, answer, outcome
):
    approve(actor=actor, approval_id=ask().id)
    endpoint.answer = answer
    model.say("Sorry.")
    run_jobs()
    assert (len(endpoint.received), Approval.objects.get().outcome) == (1, outcome)


def test_a_new_block_rule_stops_an_approved_call(ask, actor, model, endpoint, run_jobs, add_rule):
    approve(actor=actor, approval_id=ask().id)
    add_rule("block", action="Refunds are frozen.")
    model.say("Sorry.")
    run_jobs()
    assert not endpoint.received and Approval.objects.get().outcome == "failed"
    assert "A rule now blocks this call" in model.prompt()


def test_a_preset_cannot_be_edited_away(ask, actor, model, endpoint, run_jobs):
    item = ask(preset_parameters={"shop": "main"})
    edited = approve(actor=actor, approval_id=item.id, arguments=REFUND | {"amount": 30, "shop": "other"})
    assert edited.edited_arguments == REFUND | {"amount": 30, "shop": "main"}


def test_a_client_tool_is_handed_to_its_caller_by_the_continuation(ask, actor, model, run_jobs):
    item = approve(actor=actor, approval_id=ask(type="client").id, arguments=REFUND | {"amount": 30})
    run_jobs()
    turn = Turn.load(continuation(item).id)
    (attempt,) = turn.awaited_calls
    assert (turn.generation.status, attempt.final_arguments["amount"]) == ("requires_action", 30)

    submit_tool_outputs(actor=actor, turn=turn, outputs={attempt.call_id: "refunded"})
    assert Approval.objects.get().outcome == "succeeded"


@pytest.mark.parametrize("sends_it_again", [True, False])
def test_a_result_that_was_reported_on_the_approval_first_still_reaches_the_model(
    ask, actor, api, model, run_jobs, sends_it_again
):
    item = approve(actor=actor, approval_id=ask(type="client").id)
    run_jobs()
    turn = Turn.load(continuation(item).id)
    (attempt,) = turn.awaited_calls
    api.post(f"approvals/{item.id}/result", {"output": "Refund R-77"})

    outputs = {attempt.call_id: "Refund R-77"} if sends_it_again else {}
    submit_tool_outputs(actor=actor, turn=Turn.load(turn.id), outputs=outputs)

    told = Turn.load(turn.id).transcript.output[-1]
    assert (told["tool_call_id"], told["content"]) == (attempt.call_id, "Refund R-77")


def test_later_turns_of_the_conversation_see_the_result_of_an_approved_call(
    actor, api, equip, model, ask_first, endpoint, run_jobs
):
    conversation, agent = api.post("conversations", {})["id"], equip()

    def say(text):
        api.post(f"conversations/{conversation}/messages", {"role": "user", "message": text})
        api.post(f"conversations/{conversation}/generate?wait=true", {"agent_id": agent.id})

    endpoint.answer = {"refund_id": "R-77"}
    model.say(calls(call("issue_refund", REFUND)), "A colleague is looking at it.", "Done.", "It is R-77.")
    say("Refund A1")
    approve(actor=actor, approval_id=Approval.objects.get().id)
    run_jobs()
    say("What is its reference?")
    assert "R-77" in model.prompt() and "pending_approval" not in model.prompt()


def test_a_cancelled_call_never_runs_and_the_agent_is_told(ask, actor, api, model, endpoint, run_jobs):
    item = approve(actor=actor, approval_id=ask().id)
    api.post(f"approvals/{item.id}/cancel", {"reason": "She found the parcel"})
    model.say("Glad to hear it.")
    run_jobs()
    assert not endpoint.received and "She found the parcel" in model.prompt()
    assert continuation(item).output_text == "Glad to hear it."


def test_a_tool_that_cannot_be_reached_is_tried_again(ask, actor, api, model, endpoint, run_jobs):
    item = approve(actor=actor, approval_id=ask().id)
    path = f"tools/{item.tool_id}"
    api.patch(path, {"execute": {"url": f"http://127.0.0.1:{free_port()}"}})
    for minutes in (0, 1):
        with clock.starting_at(clock.now() + timedelta(minutes=minutes)):
            run_jobs()
    assert Approval.objects.get().can_be_cancelled and not CountedCall.objects.exists()
    assert "could not be reached" in item.generation.steps.get(kind="approvals.unreached").data["error"]

    api.patch(path, {"execute": {"url": endpoint.url}})
    model.say("Refunded.")
    with clock.starting_at(clock.now() + timedelta(minutes=15)):
        run_jobs()
    assert (len(endpoint.received), Approval.objects.get().outcome) == (1, "succeeded")
    assert continuation(item).output_text == "Refunded."


def test_a_message_that_overtakes_the_release_leaves_it_to_the_model(
    actor, api, equip, model, ask_first, endpoint, run_jobs
):
    conversation, agent = f"conversations/{api.post('conversations', {})['id']}", equip()
    model.say(calls(call("issue_refund", REFUND)), "A colleague is looking at it.", "I will leave it.")
    api.post(f"{conversation}/messages", {"role": "user", "message": "Refund A1"})
    api.post(f"{conversation}/generate?wait=true", {"agent_id": agent.id})
    approve(actor=actor, approval_id=Approval.objects.get().id)
    api.post(f"{conversation}/messages", {"role": "user", "message": "Stop, I found the parcel"})
    run_jobs()
    api.post(f"{conversation}/generate?wait=true", {"agent_id": agent.id})
    assert not endpoint.received and "A reviewer approved" in model.prompt()
