"""What has happened since a call was held is on its card before anyone approves it."""

import pytest

from approvals.models import Approval
from approvals.selectors import customer_messages_since_hold


@pytest.mark.parametrize("party", [{"end_user": "ana"}, {"end_user": "", "conversation": "c1"}])
def test_a_message_that_arrives_while_the_card_is_open_is_shown_first(hold, play, reviewer, open_page, party):
    item = hold(**party)
    page = open_page(reviewer, f"approvals/{item.id}")
    play("Stop, I found the parcel", **party).reply()
    page.get_by_role("button", name="Approve").first.click()
    page.get_by_text("Stop, I found the parcel").wait_for()
    assert Approval.objects.get().status == "pending"

    page.get_by_role("button", name="Approve").first.click()
    page.get_by_text("Approved: ").first.wait_for()
    assert Approval.objects.get().status == "approved"


def test_the_card_says_when_a_rule_has_come_to_block_the_call(hold, add_rule, reviewer, project):
    address = f"/p/{project.id}/approvals/{hold().id}"
    assert "now blocks" not in reviewer.client.get(address).text
    add_rule("block", action="Refunds are frozen.")
    page = reviewer.client.get(address).text
    assert "now blocks" in page and "Refunds are frozen." in page


def test_a_block_that_comes_while_the_card_is_open_is_shown_first(
    hold, add_rule, reviewer, open_page, agent_api
):
    item = hold()
    page = open_page(reviewer, f"approvals/{item.id}")
    add_rule("block", action="Refunds are frozen.")
    page.get_by_role("button", name="Approve").first.click()
    page.get_by_text("Refunds are frozen.").first.wait_for()
    assert Approval.objects.get().status == "pending"

    page.get_by_role("button", name="Approve").first.click()
    page.get_by_text("Approved, but a rule keeps it from running").first.wait_for()
    assert agent_api.post(f"approvals/{item.id}/release", expect=409)["error"]["code"] == "APPROVAL_BLOCKED"


@pytest.mark.parametrize("party", [{"end_user": "ana"}, {"conversation": "c1"}])
def test_a_message_that_came_while_the_model_was_deciding_is_shown(play, ask_first, party):
    deciding = play("Refund A1", **party)
    play("No, wait", **party)
    deciding.gate("issue_refund", {"order_id": "A1", "amount": 20})
    assert customer_messages_since_hold(Approval.objects.get()) == ["No, wait"]
