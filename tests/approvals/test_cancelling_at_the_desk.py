import pytest
from playwright.sync_api import expect

from approvals.models import Approval
from approvals.services.decisions import approve
from approvals.services.releases import release_approval


@pytest.fixture
def approved(hold, actor):
    return approve(actor=actor, approval_id=hold(200).id, arguments={"order_id": "A1", "amount": 150})


def test_a_reviewer_cancels_under_follow_up_and_it_shows_everywhere(approved, reviewer, open_page):
    page = open_page(reviewer, "approvals/follow-up")
    page.get_by_role("link", name="Cancel", exact=True).click()
    page.get_by_label("Why should it not run?").fill("The parcel turned up")
    page.get_by_role("button", name="Cancel the call").click()
    expect(page.locator(".request")).to_contain_text("Reviewer cancelled this")
    expect(page.get_by_role("link", name="Cancel the call")).to_have_count(0)
    expect(page.locator(".offer")).to_have_count(0)

    page.get_by_role("link", name="Open the full trace").click()
    page.get_by_role("link", name="issue_refund Cancelled").click()
    expect(page.locator("#trace .banner")).to_contain_text("Reviewer cancelled it: “The parcel turned up”")

    page = open_page(reviewer, "approvals/history?status=cancelled")
    expect(page.locator("tbody .badge").first).to_have_text("Cancelled")
    expect(page.get_by_label("Decision")).to_have_value("cancelled")


def test_a_call_that_ran_while_the_form_was_open_is_not_called_cancelled(
    approved, actor, reviewer, open_page
):
    page = open_page(reviewer, f"approvals/{approved.id}")
    page.get_by_role("link", name="Cancel the call").click()
    page.get_by_label("Why should it not run?").fill("The parcel turned up")
    release_approval(actor=actor, approval_id=approved.id)
    page.get_by_role("button", name="Cancel the call").click()
    expect(page.locator("main .banner")).to_contain_text("already been handed out to run")
    assert Approval.objects.get().status == "approved"


def test_cancelling_needs_a_reason(approved, reviewer):
    reply = reviewer.client.post(f"/p/{approved.project_id}/approvals/{approved.id}/cancel", {"reason": " "})
    assert reply.status_code == 422 and "Give a reason" in reply.text


def test_an_edit_that_a_rule_blocks_is_refused_in_the_form_and_kept(hold, add_rule, reviewer, open_page):
    add_rule("block", when="args.amount > 250", title="Nothing over $250", action="Never refund over $250.")
    page = open_page(reviewer, f"approvals/{hold(200).id}")
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Amount").fill("260")
    page.get_by_label("Why the change?").fill("With postage")
    page.get_by_role("button", name="Approve with changes").click()
    expect(page.locator("#edit-form")).to_contain_text("blocked by the rule “Nothing over $250”")
    expect(page.get_by_label("Amount")).to_have_value("260")
    expect(page.get_by_label("Why the change?")).to_have_value("With postage")

    page.get_by_label("Amount").fill("240")
    page.get_by_role("button", name="Approve with changes").click()
    expect(page.locator(".receipt")).to_contain_text("Approved with changes: Issue a refund of 240")
    expect(page.get_by_role("link", name="Cancel it")).to_be_visible()
