"""The desk in real Chromium. The page's clock stands still unless a test moves it."""

import pytest
from playwright.sync_api import expect

from approvals.models import Approval
from approvals.services.decisions import reject
from approvals.services.proposals import propose_rule
from approvals.services.releases import release_approval
from wiki.models import ProceduralRule
from wiki.services.rules import update_rule

PHONE = {"width": 390, "height": 760, "has_touch": True}


def is_decision(request):
    """An open card also posts to say that it is open."""
    return request.method == "POST" and "/watch?" not in request.url


@pytest.fixture
def desk(open_page, reviewer):
    def desk(path="approvals", person=reviewer, **options):
        page = open_page(person, path, **options)
        page.clock.install(time=0)
        page.clock.pause_at(60_000)
        page.sent = []
        page.on("request", lambda request: is_decision(request) and page.sent.append(request.url))
        page.reload()
        look(page)
        return page

    return desk


def look(page, milliseconds=1300):
    page.clock.run_for(milliseconds)


def button(page, name):
    return page.locator(".button:visible", has_text=name).last


def middle(control):
    box = control.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def wait_for_card(page, text):
    expect(page.locator("#request-title")).to_contain_text(text)


def statuses():
    return list(Approval.objects.order_by("created_at").values_list("status", flat=True))


def test_a_second_tap_on_reject_decides_nothing(hold, desk):
    first, _ = hold(11), hold(9000)
    page = desk(f"approvals/{first.id}", **PHONE)
    button(page, "Reject").tap()
    page.get_by_label("Why not?").fill("Not ours")
    spot = middle(button(page, "Reject"))
    page.touchscreen.tap(*spot)
    wait_for_card(page, "9,000")
    for _ in range(3):
        look(page, 500)
        page.touchscreen.tap(*spot)
    assert len(page.sent) == 1 and statuses() == ["rejected", "pending"]


def test_a_second_tap_on_reject_does_not_open_the_next_requests_form(hold, desk):
    first, _ = hold(11), hold(9000)
    page = desk(f"approvals/{first.id}", **PHONE)
    button(page, "Reject").tap()
    page.get_by_label("Why not?").fill("Not ours")
    button(page, "Reject").tap()
    wait_for_card(page, "9,000")
    look(page, 500)
    page.touchscreen.tap(*middle(button(page, "Reject")))
    expect(page.get_by_label("Why not?")).to_be_hidden()
    look(page)
    button(page, "Reject").tap()
    expect(page.get_by_label("Why not?")).to_be_visible()


def test_a_press_that_comes_too_early_says_so(hold, desk):
    hold(11), hold(9000)
    page = desk()
    note = page.locator("#too-early")
    page.keyboard.press("a")
    wait_for_card(page, "9,000")
    expect(note).to_be_hidden()
    page.keyboard.press("a")
    expect(note).to_be_in_viewport(ratio=1)
    expect(button(page, "Approve")).to_be_disabled()
    look(page)
    page.keyboard.press("a")
    expect(page.get_by_text("All done")).to_be_visible()
    expect(note).to_be_hidden()


@pytest.mark.parametrize("way", ["mouse", "touch", "key"])
def test_no_burst_of_approvals_gets_past_the_first(way, hold, desk):
    first, _ = hold(11), hold(9000)
    page = desk(f"approvals/{first.id}", **(PHONE if way == "touch" else {}))
    approve = {
        "mouse": lambda: page.mouse.click(*middle(button(page, "Approve"))),
        "touch": lambda: page.touchscreen.tap(*middle(button(page, "Approve"))),
        "key": lambda: page.keyboard.press("a"),
    }[way]
    approve()
    wait_for_card(page, "9,000")
    for _ in range(4):
        look(page, 500)
        approve()
    assert len(page.sent) == 1 and statuses() == ["approved", "pending"]

    look(page)
    approve()
    expect(page.get_by_text("All done")).to_be_visible()


@pytest.mark.parametrize("width", [320, 390, 920, 1360])
def test_approve_never_lies_where_reject_or_a_way_out_does(width, hold, desk):
    first, _ = hold(11), hold(22)
    page = desk(f"approvals/{first.id}", width=width)
    approving, others = [], []
    for keys in ([], ["e"], ["Escape", "r"]):
        for key in keys:
            page.keyboard.press(key)
        for control in page.locator(".decision-buttons .button:visible").all():
            (approving if "Approve" in control.inner_text() else others).append(control.bounding_box())
    assert (len(approving), len(others)) == (2, 5)
    assert max(box["x"] + box["width"] for box in approving) < min(box["x"] for box in others)


def test_a_request_that_arrives_by_itself_waits_to_be_seen(hold, desk):
    page = desk()
    hold(9000)
    look(page, 2000)
    wait_for_card(page, "9,000")
    page.keyboard.press("a")
    assert not page.sent


def test_a_card_below_the_screen_is_brought_up_not_decided(hold, desk):
    first, _ = hold(240), hold(9000)
    page = desk(f"approvals/{first.id}", width=390, height=330)
    page.keyboard.press("r")
    page.keyboard.type("Never refund over $200")
    page.keyboard.press("Control+Enter")
    wait_for_card(page, "9,000")
    expect(button(page, "Save as rule")).to_be_visible()  # the readings come later, and push the card down
    page.keyboard.press("s")
    look(page, 50)
    page.evaluate("scrollTo(0, 0)")
    look(page, 2000)
    page.keyboard.press("a")
    assert len(page.sent) == 1
    expect(page.locator("#request-title")).to_be_in_viewport()


def test_rejecting_several_first_shows_which(hold, desk):
    hold(11), hold(9000, end_user="ben")
    page = desk()
    page.get_by_label("Select all").check()
    page.keyboard.press("R")
    page.keyboard.type("No")
    page.keyboard.press("Control+Enter")
    expect(page.locator("dialog[open] li").last).to_have_text("Issue a refund of 9,000 for order A1 (ben)")
    assert not page.sent

    hold(33)
    look(page, 3000)
    expect(page.locator("#queue h2")).to_have_text("3 waiting")
    page.keyboard.press("Control+Enter")
    wait_for_card(page, "33")
    assert statuses() == ["rejected", "rejected", "pending"]


def test_a_second_tap_does_not_record_the_next_calls_outcome(hold, actor, api, desk):
    for item in (hold(11), hold(22)):
        api.post(f"approvals/{item.id}/approve")
        release_approval(actor=actor, approval_id=item.id)
    Approval.objects.update(outcome="unknown")
    page = desk("approvals/follow-up")
    spot = middle(page.get_by_role("button", name="It went through").first)
    with page.expect_navigation():
        page.mouse.click(*spot)
    look(page, 500)
    page.mouse.click(*spot)
    assert len(page.sent) == 1


@pytest.mark.parametrize("keys", [["a"], ["e", "Control+Enter"]])
def test_a_call_is_not_approved_over_a_message_that_was_not_seen(keys, hold, play, desk):
    hold(conversation="chat")
    page = desk()
    play("Stop, I found the parcel", end_user="ana", conversation="chat").reply()
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("#desk")).to_contain_text("The customer has written again")
    expect(page.locator(".request")).to_contain_text("I found the parcel")
    assert statuses() == ["pending"]

    look(page)
    page.keyboard.press(keys[-1])
    expect(page.get_by_text("All done")).to_be_visible()


def test_a_change_is_not_accepted_over_an_edit_that_was_not_seen(ask_first, actor, reviewer, member, desk):
    propose_rule(actor=reviewer.actor, rule_id=ask_first.id, fields={"action": "Ask the till manager."})
    page = desk(person=member)
    update_rule(actor=actor, rule_id=ask_first.id, fields={"action": "Ask the head office."})
    page.keyboard.press("a")
    expect(page.locator("#desk .banner")).to_contain_text("has changed since you opened this")
    expect(page.locator("dt:text-is('Then') + dd del")).to_have_text("Ask the head office.")
    assert statuses() == ["pending"]

    look(page)
    page.keyboard.press("a")
    expect(page.get_by_text("All done")).to_be_visible()


def test_editing_a_proposal_does_not_undo_an_edit_made_meanwhile(ask_first, actor, reviewer, member, desk):
    propose_rule(actor=reviewer.actor, rule_id=ask_first.id, fields={"priority": "high"})
    page = desk(person=member)
    page.keyboard.press("e")
    page.get_by_label("Title").fill("Refunds wait")
    update_rule(actor=actor, rule_id=ask_first.id, fields={"action": "Ask the head office."})
    button(page, "Accept with changes").click()
    expect(page.get_by_label("What the agent is told")).to_have_value("Ask the head office.")
    assert statuses() == ["pending"]

    look(page)
    button(page, "Accept with changes").click()
    expect(page.get_by_text("All done")).to_be_visible()
    ask_first.refresh_from_db()
    assert (ask_first.title, ask_first.action, ask_first.priority) == (
        "Refunds wait",
        "Ask the head office.",
        "high",
    )


def test_a_rule_is_not_strengthened_in_a_way_that_was_not_shown(hold, add_rule, actor, member, desk):
    rule = add_rule("instruct", when="args.amount > 500", action="Avoid refunds over $500.")
    item = reject(actor=actor, approval_id=hold(240).id, reason="Never refund over $200")
    page = desk(f"approvals/{item.id}/readings", member)
    trigger = rule.trigger | {"when": "args.amount > 900"}
    update_rule(
        actor=actor, rule_id=rule.id, fields={"trigger": trigger, "action": "Avoid refunds over $900."}
    )
    button(page, "Strengthen").click()
    expect(page.locator(".offer .banner")).to_contain_text("nothing was saved")
    assert ProceduralRule.objects.get(pk=rule.id).trigger == trigger
