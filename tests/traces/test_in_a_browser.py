from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from approvals.services.signals import refresh_all_signals


def serious_faults(page):
    violations = Axe().run(page).response["violations"]
    return [(v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")]


def test_a_reviewer_follows_a_signal_to_its_traces(open_page, project, reviewer, tax_rule, quote_price):
    for mark in "++--------":
        quote_price(mark == "+")
    refresh_all_signals(project.id)

    page = open_page(reviewer, color_scheme="dark")
    assert serious_faults(page) == []
    page.get_by_role("link", name="was ignored in 8 of its last 10").click()
    assert serious_faults(page) == []
    page.get_by_role("link", name="All in 30 days").click()
    expect(page.locator("tbody tr")).to_have_count(8)

    page.get_by_role("link", name="What is the price?").first.click()
    firing = page.get_by_role("article")
    expect(firing).to_contain_text("Say that prices are before tax.")
    firing.get_by_text("Correct the verdict").click()
    assert serious_faults(page) == []
    firing.get_by_label("Followed").check()
    firing.get_by_role("button", name="Save verdict").click()
    expect(firing).to_contain_text("Decided by Reviewer")

    page.keyboard.press("j")
    expect(page.get_by_role("heading", name="Reply")).to_be_visible()
    assert page.url.endswith("?step=2")


def test_a_replay_shows_a_newly_saved_rule_at_work(open_page, reviewer, add_lookup_rule, play):
    turn = play("Refund me")
    turn.call("issue_refund", {"order_id": "A1", "amount": 240})
    page = open_page(reviewer, f"traces/{turn.reply().trace_id}", width=390)
    expect(page.get_by_text("No rule fired on this turn.")).to_be_visible()

    add_lookup_rule()
    page.get_by_role("link", name="Replay with today’s rules").click()
    assert serious_faults(page) == []
    page.get_by_role("button", name="Replay").click()
    expect(page.get_by_role("region", name="What changed")).to_contain_text(
        "would be blocked; it was allowed"
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 390
