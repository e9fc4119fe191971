import pytest

from approvals.models import Approval
from naturali.agents.services.agents import delete_agent
from naturali.turns.models import Generation

ORDER = {"order_id": "A1", "amount": 240}


@pytest.fixture
def refunded(play):
    turn = play("Refund me\nnow")
    turn.call("issue_refund", ORDER, {"refunded": True})
    return turn.reply("Refunded.")


@pytest.fixture
def submit(reviewer, url):
    """Posts the replay form as a browser would, with `edits` laid over it."""

    def submit(turn, edits=None):
        path = url(f"traces/{turn.trace_id}/replay")
        context = reviewer.client.get(path).context
        forms = [context["form"], context["calls"].management_form, *context["calls"]]
        data = {
            f.html_name: str(f.value()).replace("\n", "\r\n") for form in forms for f in form if f.value()
        }
        return reviewer.client.post(path, {"calls-INITIAL_FORMS": 0} | data | (edits or {}))

    return submit


def test_an_unedited_replay_under_the_same_rules_changes_nothing(refunded, submit, read):
    text = read(submit(refunded).url)
    assert "Nothing: the same rules fire" in text
    assert refunded.followers.get().calls.get().result == {"refunded": True}


def test_a_rule_saved_since_is_seen_at_work_and_nothing_is_filed(refunded, add_lookup_rule, submit, read):
    add_lookup_rule("approve")
    text = read(submit(refunded).url)
    assert "Look it up first fires now, and is ignored." in text
    assert "issue_refund would be held for approval; it was allowed." in text
    assert not Approval.objects.exists()


def test_a_call_added_before_another_satisfies_the_rule(refunded, add_lookup_rule, submit, read):
    add_lookup_rule()
    lookup = {"calls-1-name": "lookup_order", "calls-1-arguments": '{"order_id": "A1"}', "calls-1-ORDER": 1}
    text = read(submit(refunded, lookup).url)
    assert "Edited for this replay: the tool calls." in text
    assert "Look it up first fires now, and is followed." in text


def test_calls_of_one_message_stay_in_one(add_lookup_rule, play, submit):
    add_lookup_rule()
    turn = play("Refund me")
    turn.call("lookup_order", {"order_id": "A1"}, parallel_calls=2)
    turn.call("issue_refund", ORDER, parallel_calls=2)
    submit(turn.reply())
    assert [call.decision for call in turn.generation.followers.get().calls.all()] == ["allow", "block"]


def test_the_message_and_reply_can_be_edited_and_a_call_left_out(refunded, tax_rule, submit):
    submit(refunded, {"user_text": "The price?", "reply": "$5 before tax", "calls-0-DELETE": "on"})
    replayed = refunded.followers.get()
    assert (replayed.firings.get().verdict, replayed.calls.count()) == ("followed", 0)


def test_a_call_without_a_name_is_refused_and_the_edits_are_kept(refunded, submit):
    response = submit(refunded, {"calls-0-name": "", "reply": "My new reply"})
    assert response.status_code == 422
    assert "My new reply" in response.text
    assert Generation.objects.count() == 1


def test_a_turn_whose_agent_is_gone_says_so(actor, agent, refunded, submit):
    delete_agent(actor=actor, agent_id=agent.id)
    response = submit(refunded)
    assert response.status_code == 409
    assert "its agent was deleted" in response.text


def test_a_replay_is_not_taken_for_a_turn_that_follows_a_decision(refunded, submit, read):
    submit(refunded)
    refunded.followers.update(input_text="")  # as when the original began with a tool's result
    assert "Replayed" in read(f"traces/{refunded.trace_id}")
    listed = read("traces", source="replay")
    assert "Refund me" in listed
    assert "After a reviewer’s decision" not in listed
