"""A proposal's words and its condition change together, and what was accepted is what is shown."""

import pytest
from playwright.sync_api import expect

from approvals.models import Approval
from approvals.services.proposals import file_proposal
from wiki.models import ProceduralRule

OVER_200 = {"type": "tool", "tools": ["issue_refund"], "when": "args.amount > 200"}
WORDS = "Refunds over $200 need a manager."
HTMX = {"headers": {"HX-Request": "true"}}


@pytest.fixture
def proposal(actor):
    return file_proposal(actor=actor, fields={"trigger": OVER_200, "action": WORDS, "mode": "approve"})


def enforced():
    rule = ProceduralRule.objects.get()
    return rule.title, rule.action, rule.trigger["when"]


@pytest.mark.parametrize(
    "edit",
    [
        {"action": WORDS.replace("200", "500")},
        {"title": WORDS.replace("200", "500")},
        {"trigger": OVER_200 | {"when": "args.amount > 500"}},
    ],
)
def test_a_limit_changed_in_one_place_changes_in_all(edit, proposal, api):
    item = api.post(f"approvals/{proposal.id}/approve", {"rule": edit})
    assert enforced() == (WORDS.replace("200", "500"), WORDS.replace("200", "500"), "args.amount > 500")
    assert item["proposed_rule"]["action"] == WORDS and set(item["edited_rule"]) == {
        "title",
        "action",
        "trigger",
    }


def test_a_rule_retyped_as_text_replaces_the_proposed_one(proposal, api, play):
    play()
    api.post(f"approvals/{proposal.id}/approve", {"rule": {"text": "Refunds over $500 need approval."}})
    assert enforced()[1:] == ("Refunds over $500 need approval.", "args.amount > 500")


def test_the_edit_of_a_proposed_change_is_compared_with_that_change(add_rule, actor, api):
    rule = add_rule("approve", when="args.amount > 100", action=WORDS.replace("200", "100"))
    item = file_proposal(actor=actor, rule_id=rule.id, fields={"action": WORDS})
    api.post(f"approvals/{item.id}/approve", {"rule": {"action": WORDS.replace("200", "500")}})
    assert enforced()[1:] == (WORDS.replace("200", "500"), "args.amount > 500")


def test_a_change_of_words_alone_is_shown_and_accepted_with_its_condition(add_rule, actor, owner, api):
    rule = add_rule("approve", when="args.amount > 100", action=WORDS.replace("200", "100"))
    item = file_proposal(actor=actor, rule_id=rule.id, fields={"action": WORDS})
    Approval.objects.update(proposed_rule={"action": WORDS})
    rows = owner.client.get(f"/p/{actor.project_id}/approvals/{item.id}").context["rows"]
    assert "200" in next(row.value for row in rows if row.label == "When")
    assert api.post(f"approvals/{item.id}/approve")["edited_rule"] is None
    assert enforced()[2] == "args.amount > 200"


def test_a_difference_that_the_proposer_meant_is_kept(add_rule, actor, api):
    rule = add_rule("approve", when="args.amount > 100", action=WORDS.replace("200", "100"))
    item = file_proposal(actor=actor, rule_id=rule.id, fields={"action": WORDS, "allow_difference": True})
    api.post(f"approvals/{item.id}/approve")
    assert enforced()[1:] == (WORDS, "args.amount > 100")


def test_accepting_stops_at_a_difference_until_it_is_meant(proposal, owner):
    url = f"/p/{owner.project.id}/approvals/{proposal.id}/edit"
    typed = {"title": "Large refunds", "action": WORDS.replace("200", "500"), "when": "args.amount > 300"}
    refused = owner.client.post(url, typed, **HTMX)
    assert refused.status_code == 422 and not ProceduralRule.objects.exists()
    assert all(text in refused.text for text in ("The words say", "meant to differ", typed["action"]))
    owner.client.post(url, typed | {"allow_difference": "on"}, **HTMX)
    assert enforced() == tuple(typed.values())


def test_an_untouched_form_is_no_change(proposal, owner):
    url = f"/p/{owner.project.id}/approvals/{proposal.id}/edit"
    reply = owner.client.post(url, {"title": WORDS, "action": WORDS, "when": OVER_200["when"]}, **HTMX)
    assert f"Accepted: {WORDS}" in reply.text


def test_the_receipt_and_the_history_show_what_was_accepted(proposal, member, open_page):
    page = open_page(member, "approvals")
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("What the agent is told").fill(WORDS.replace("200", "500"))
    page.get_by_role("button", name="Accept with changes").click()
    expect(page.locator(".receipt")).to_contain_text("Accepted with changes: Refunds over $500")
    expect(page.locator(".receipt dt:text-is('When') + dd ins")).to_contain_text("500")
    page.get_by_role("link", name="See recent decisions").click()
    page.get_by_role("link", name="Refunds over $500").click()
    expect(page.locator("dt:text-is('Then') + dd del")).to_have_text(WORDS)
    assert enforced()[2] == "args.amount > 500"
