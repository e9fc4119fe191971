"""Suggested rules: the API, the page, and what each of its buttons does."""

import html
import json
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from approvals.models import Approval
from approvals.services.decisions import approve
from naturali.projects.services.erasing import erase_end_user
from tests.support.http import call, calls
from wiki.models import ProceduralRule

WITHIN_TOTAL = "args.amount <= records.order.total"


def refund(number, over=False):
    order, total = {"order_id": f"A{number}"}, 20 + number * 7
    messages = [
        {"role": "user", "content": "I want my money back"},
        calls(call("lookup_order", order, "look")),
        {"role": "tool", "tool_call_id": "look", "content": json.dumps(order | {"total": total})},
        calls(call("issue_refund", order | {"amount": total + 5 if over else total - number % 4}, "pay")),
        {"role": "tool", "tool_call_id": "pay", "content": "done"},
        {"role": "assistant", "content": "Refunded."},
    ]
    return {"id": f"c{number}", "end_user": f"user{number}", "messages": messages}


@pytest.fixture
def record(api, agent):
    return lambda *rows: api.post("conversations/import", {"agent_id": agent.id, "conversations": rows})


@pytest.fixture
def history(record):
    record(*(refund(number, over=number == 3) for number in range(16)))


@pytest.fixture
def suggested(api, agent):
    """The suggestion on the order's total, or None."""

    def suggested():
        found = api.get(f"rules/suggestions?agent_id={agent.id}")["data"]
        return next((each for each in found if each["rule"]["check"].get("cel") == WITHIN_TOTAL), None)

    return suggested


@pytest.fixture
def base(project):
    return f"/p/{project.id}/rules/suggested"


def first_offer(person, base):
    return html.unescape(
        re.search(r'name="offer" value="(.+?)"', person.client.get(f"{base}?wait=1").text)[1]
    )


def test_the_api_follows_imports_and_erasures(api, actor, history, record, suggested):
    first = suggested()
    assert (first["followed"], first["calls"]) == (15, 16)
    assert [each["arguments"] for each in first["exceptions"]] == [{"order_id": "A3", "amount": 46}]

    record(refund(20))
    erase_end_user(actor=actor, end_user="user3")

    later = suggested()
    assert (later["key"], later["followed"], later["calls"], later["exceptions"]) == (
        first["key"],
        16,
        16,
        [],
    )
    api.post("rules", later["rule"])
    assert suggested() is None


def test_the_api_needs_a_known_agent(api):
    assert api.call("GET", "rules/suggestions", expect=400)["error"]["meta"]["missingFields"] == ["agent_id"]
    assert api.call("GET", "rules/suggestions?agent_id=x", expect=400)["error"]["code"] == "AGENT_NOT_FOUND"


def test_only_an_active_rule_that_asks_the_same_of_everyone_covers_it(api, history, suggested):
    def is_covered_by(when=None, tool="issue_refund", **fields):
        trigger = {"type": "tool", "tools": [tool], "when": when}
        rule = api.post("rules", {"trigger": trigger, "action": "Mind it.", "mode": "approve", **fields})
        found = suggested()
        api.call("DELETE", f"rules/{rule['id']}", expect=204)
        return found is None

    over = "args.amount > records.order.total"
    assert is_covered_by(over)
    assert is_covered_by(check={"type": "expression", "cel": "records.order.total >= args.amount"})
    assert not is_covered_by()
    assert not is_covered_by("args.amount > 40")
    assert not is_covered_by(over, tool="cancel_order")
    assert not is_covered_by(over, status="inactive")
    assert not is_covered_by(over, scope={"end_user": "ana"})


def test_a_reviewers_choice_is_a_proposal(history, reviewer, member, base, suggested):
    reviewer.client.post(f"{base}/add", {"offer": first_offer(reviewer, base), "mode": "approve"})
    assert not ProceduralRule.objects.exists()
    assert "Proposed, and waiting for a member" in reviewer.client.get(f"{base}?wait=1").text

    approve(actor=member.actor, approval_id=Approval.objects.get().id)

    assert ProceduralRule.objects.get().mode == "approve"
    assert suggested() is None


def test_a_dismissal_lasts_until_it_is_undone(history, record, reviewer, base, suggested):
    offer = {"offer": first_offer(reviewer, base)}
    for _ in range(2):
        reviewer.client.post(f"{base}/dismiss", offer)
    record(refund(20))
    assert suggested() is None
    assert "1 dismissed" in reviewer.client.get(f"{base}?wait=1").text
    reviewer.client.post(f"{base}/restore", offer)
    assert suggested()


def test_an_altered_suggestion_or_an_unknown_mode_adds_nothing(history, member, base):
    offer = first_offer(member, base)
    for sent in ({"offer": offer[1:], "mode": "block"}, {"offer": offer, "mode": "observe"}, {}):
        assert member.client.post(f"{base}/add", sent).status_code == 400
    assert not ProceduralRule.objects.exists()


def test_the_page_says_why_it_is_empty(member, base, request):
    assert "No agent yet" in member.client.get(base).text
    record = request.getfixturevalue("record")
    assert "No tool calls yet" in member.client.get(f"{base}?wait=1").text
    record(refund(1))
    assert "needs at least 12 calls of one tool" in member.client.get(f"{base}?wait=1").text


@pytest.mark.parametrize("width", [1360, 390])
def test_from_an_import_to_a_rule_that_blocks(open_page, member, agent, play, run_jobs, width):
    log = "\n".join(json.dumps(refund(number, over=number == 3)) for number in range(16))
    page = open_page(member, "transcripts/import", width=width, bypass_csp=True)
    page.get_by_label("File").set_input_files(
        {"name": "a.jsonl", "mimeType": "text/plain", "buffer": log.encode()}
    )
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_text("Importing 0 of 16").wait_for()
    run_jobs()
    page.get_by_role("link", name="See suggested rules").click()

    card = page.get_by_role("article").filter(has_text="15 of 16 calls").first
    card.get_by_role("button", name="Dismiss").click()
    page.get_by_role("button", name="Undo").click()
    card.get_by_text("Look at the exception").click()
    expect(card).to_contain_text("The order's total: 41")
    expect(card.get_by_role("link", name="refund of 46")).to_have_attribute(
        "href", re.compile(r"/traces/.+\?call=[1-9]")
    )
    card.get_by_text("Add", exact=True).click()
    assert Axe().run(page).violations_count == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    card.get_by_role("button", name="Add and block exceptions").click()
    page.get_by_text("From now on, an exception is refused.").first.wait_for()

    turn = play("Refund me")
    turn.call("lookup_order", {"order_id": "Z"}, {"order_id": "Z", "total": 30})
    assert turn.gate("issue_refund", {"order_id": "Z", "amount": 31}).decision == "block"


def test_one_that_was_adjusted_is_not_suggested_again(open_page, member, history, suggested):
    page = open_page(member, "rules/suggested")
    page.get_by_role("link", name="Adjust first").first.click()
    page.locator("[name=action]").fill("Never give back more than they paid.")
    page.get_by_role("button", name="Save and").click()
    page.get_by_text("Added.").wait_for()
    rule = ProceduralRule.objects.get()
    assert (rule.action, rule.check_json["cel"]) == ("Never give back more than they paid.", WITHIN_TOTAL)
    assert suggested() is None
