"""Two people at one rule or note, each in a browser of their own."""

import pytest
from playwright.sync_api import expect

RULE = {"trigger": {"type": "keyword", "phrases": ["refund"]}, "action": "Ask for the order number."}


@pytest.fixture
def rule(transactional_db, api):
    return f"rules/{api.post('rules', RULE)['id']}"


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def changed(page):
    return page.locator("section", has=page.get_by_role("heading", name="What changed"))


def test_saving_twice_does_not_undo_a_deactivation(open_page, api, admin, member, rule):
    editor, other = open_page(member, f"{rule}/edit"), open_page(admin, rule)
    editor.get_by_label("Then").fill("Ask for the receipt.")
    press(other, "Deactivate")
    expect(other.get_by_text("The rule is now inactive.")).to_be_visible()

    press(editor, "Save and")
    expect(editor.get_by_role("alert")).to_contain_text("Admin changed this")
    expect(changed(editor).locator("ins")).to_have_text("Status: inactive")
    expect(editor.get_by_label("Then")).to_have_value("Ask for the receipt.")
    press(editor, "Save and keep it inactive")
    expect(editor.locator(".timeline ins", has_text="Status: inactive")).to_be_visible()
    assert (api.get(rule)["status"], api.get(rule)["action"]) == ("inactive", "Ask for the receipt.")


def test_two_edits_of_one_trigger_are_both_kept(open_page, api, member, rule):
    editor = open_page(member, f"{rule}/edit")
    editor.get_by_label("The user mentions").fill("refund\nchargeback")
    api.patch(rule, {"trigger": {"type": "keyword", "phrases": ["refund", "money back"]}, "priority": "high"})
    press(editor, "Save and")
    expect(changed(editor)).to_contain_text("money back")
    press(editor, "Save and")
    expect(editor.get_by_text("Rule saved.")).to_be_visible()
    saved = api.get(rule)
    assert (saved["trigger"]["phrases"], saved["priority"]) == (
        ["refund", "chargeback", "money back"],
        "high",
    )


def test_saving_twice_does_not_move_a_note_back(open_page, api, member):
    here, there = (api.post("spaces", {"name": name})["id"] for name in ("Drafts", "Handbook"))
    note = f"pages/{api.post('pages', {'space_id': here, 'title': 'Returns', 'body': 'Thirty days.'})['id']}"
    editor = open_page(member, f"wiki/{note}/edit")
    editor.get_by_label("Text").fill("Sixty days.")
    api.patch(note, {"space_id": there})
    press(editor, "Save")
    expect(changed(editor).locator("ins")).to_have_text("Handbook")
    press(editor, "Save")
    expect(editor.get_by_text("Page saved.")).to_be_visible()
    assert (api.get(note)["space_id"], api.get(note)["body"]) == (there, "Sixty days.")
    history = open_page(member, f"wiki/{note}/history")
    expect(history.locator("ins", has_text="Space: Handbook")).to_be_visible()


@pytest.mark.parametrize(
    ("path", "button", "status"), [("", "Activate", "active"), ("/delete", "Delete", "deleted")]
)
def test_a_button_on_an_old_page_shows_the_change_first(open_page, api, admin, rule, path, button, status):
    api.patch(rule, {"status": "inactive"})
    old = open_page(admin, rule + path)
    api.patch(rule, {"action": "Refund everybody twice."})
    press(old, button)
    expect(changed(old).locator("ins").last).to_have_text("Action: Refund everybody twice.")
    assert api.get(rule)["status"] == "inactive"
    press(old, button)
    expect(old.get_by_text("Rule deleted." if path else f"The rule is now {status}.")).to_be_visible()


@pytest.mark.parametrize("fate", ["deleted", "superseded"])
def test_a_rule_that_is_retired_during_an_edit_gives_one_message_and_keeps_the_text(
    open_page, api, member, rule, fate
):
    editor = open_page(member, f"{rule}/edit")
    api.delete(rule) if fate == "deleted" else api.post(f"{rule}/supersede", {"text": "Always be brief."})
    editor.get_by_label("Then").fill("Ask for the receipt.")
    expect(editor.locator("#editor-summary")).to_contain_text("Ask for the receipt.")
    press(editor, "Save and")
    expect(editor.locator(".banner:visible")).to_have_count(1)
    expect(editor.get_by_role("alert")).to_contain_text(f"{fate} this rule")
    expect(editor.get_by_label("Then")).to_have_value("Ask for the receipt.")
    press(editor, "Save and")
    expect(editor.get_by_text("Rule saved.")).to_be_visible()
    assert api.get("rules")["data"][0]["action"] == "Ask for the receipt."


@pytest.mark.parametrize("fate", ["deleted", "superseded"])
def test_so_does_a_note(open_page, api, member, fate):
    space = api.post("spaces", {"name": "Handbook"})["id"]
    note = f"pages/{api.post('pages', {'space_id': space, 'title': 'Returns', 'body': 'Thirty days.'})['id']}"
    editor = open_page(member, f"wiki/{note}/edit")
    editor.get_by_label("Text").fill("Sixty days.")
    api.delete(note) if fate == "deleted" else api.post(f"{note}/supersede", {"body": "Ten days."})
    press(editor, "Save")
    expect(editor.get_by_role("alert")).to_contain_text(fate)
    press(editor, "Create page")
    expect(editor.locator(".prose")).to_have_text("Sixty days.")
