"""What a person did last in the editor stands, however slow the preview is."""

import re

import pytest
from playwright.sync_api import expect

from wiki.models import ProceduralRule

TEXT = "The rule, in your own words"
LOOK_FIRST = "Always look up the order before issuing a refund."


@pytest.fixture(autouse=True)
def tools(transactional_db, play):
    play().reply()


def hold_next_preview(page, edit):
    """Make the edit, and keep the preview that it asks for waiting. Returns what lets it go."""
    held = []
    page.route("**/rules/preview", lambda route: held.append(route), times=1)
    edit()
    while not held:
        page.wait_for_timeout(20)
    return held[0].continue_


def write(page, text):
    page.get_by_label(TEXT).fill(text)
    expect(page.locator("[name=synced_text]")).to_have_value(text)


def save(page):
    page.get_by_role("button", name="Save and").click()
    page.wait_for_url(re.compile(r"rules/page_\w+$"))
    return ProceduralRule.objects.get()


@pytest.mark.parametrize(
    "text", [LOOK_FIRST, "Trigger: before calling issue_refund\nAction: Wait.\nMode: instruct\nPriority: low"]
)
@pytest.mark.parametrize("waits", [True, False])
def test_choices_made_while_the_preview_loads_stand(open_page, member, text, waits):
    page = open_page(member, "rules/new")
    release = hold_next_preview(page, lambda: page.get_by_label(TEXT).fill(text))
    page.get_by_label("Priority").select_option("high")
    page.get_by_role("radio", name="Block").check()
    if waits:
        release()
        expect(page.get_by_role("button", name="Save and block these calls")).to_be_visible()
        expect(page.get_by_label("Priority")).to_have_value("high")
        expect(page.get_by_label("The agent calls")).to_have_value("issue_refund")
    page.get_by_role("button", name="Save").click()
    page.wait_for_url("**/rules/page_*")
    rule = ProceduralRule.objects.get()
    assert (rule.priority, rule.mode, rule.trigger["tools"]) == ("high", "block", ["issue_refund"])


def test_a_reply_leaves_the_control_in_hand_where_it_is(open_page, member):
    page = open_page(member, "rules/new")
    release = hold_next_preview(page, lambda: page.get_by_label(TEXT).fill(LOOK_FIRST))
    priority = page.get_by_label("Priority").element_handle()
    priority.focus()
    release()
    expect(page.get_by_label("The agent calls")).to_be_visible()
    assert priority.evaluate("select => select === document.activeElement")


def test_a_line_that_is_deleted_takes_its_setting_with_it(open_page, member):
    page = open_page(member, "rules/new")
    rule = "Trigger: always\nAction: Be brief."
    write(page, f"{rule}\nScope: tenant acme\nPriority: high\nTitle: Short")
    expect(page.get_by_label("Tenant", exact=True)).to_have_value("acme")
    write(page, f"{rule}\nScope: tenant")
    write(page, rule)
    expect(page.get_by_label("Tenant", exact=True)).to_have_value("")
    saved = save(page)
    assert (saved.tenant, saved.priority, saved.title) == ("", "normal", "Be brief.")


def test_retyping_a_rule_as_a_sentence_keeps_its_examples_and_settings(open_page, member):
    trigger = {"type": "semantic", "text": "pricing", "examples": ["How much?"], "counter_examples": ["Hi"]}
    fields = {"trigger": trigger, "action": "Mention tax.", "priority": "high", "scope": {"tenant": "acme"}}
    page = open_page(member, f"rules/{member.api.post('rules', fields)['id']}/edit")
    for text in ("", "If the", "If the user asks about prices, mention tax and shipping."):
        write(page, text)
    saved = save(page)
    assert (saved.trigger["examples"], saved.trigger["counter_examples"]) == (["How much?"], ["Hi"])
    assert (saved.priority, saved.tenant, "shipping" in saved.action) == ("high", "acme", True)


def test_retyping_a_blocking_rule_keeps_it_blocking(open_page, member):
    id = member.api.post("rules", {"text": LOOK_FIRST, "mode": "block"})["id"]
    page = open_page(member, f"rules/{id}/edit")
    for text in ("Look", "Look up the order before issuing a refund."):
        write(page, text)
    saved = save(page)
    assert (saved.mode, saved.check_json["type"]) == ("block", "called_before")


def test_choosing_a_space_shows_its_scope(open_page, member):
    member.api.post("spaces", {"name": "Acme", "scope": {"tenant": "acme"}})
    page = open_page(member, "rules/new")
    write(page, "Always quote prices in euros.")
    page.get_by_text("Title, space and conflicts").click()
    page.get_by_label("Space", exact=True).select_option(label="Acme")
    expect(page.get_by_label("Tenant", exact=True)).to_have_value("acme")
    expect(page.get_by_label("Tenant", exact=True)).to_be_visible()
    assert save(page).tenant == "acme"


def test_rewording_a_limit_says_that_the_condition_follows(open_page, member):
    id = member.api.post("rules", {"text": "Refunds over $200 need a manager."})["id"]
    page = open_page(member, f"rules/{id}/edit")
    for limit in ("", "5", "500"):
        page.get_by_label("Then").fill(f"Refunds over ${limit} need a manager.")
        expect(page.locator("#editor-summary")).to_contain_text(f"${limit} need")
    expect(page.locator("#editor-notes")).to_contain_text("from 200 to 500")
    assert save(page).trigger["when"] == "args.amount > 500"
