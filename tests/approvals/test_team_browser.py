"""Three people at the desk, each in a browser of their own."""

import re
from datetime import timedelta

import time_machine
from playwright.sync_api import expect

from approvals.models import Approval, Presence
from approvals.services.reminders import remind_of_expiring
from wiki.models import ProceduralRule

PHONE = {"width": 375, "height": 700}


def click(page, name):
    """Once the card has been on screen long enough."""
    expect(page.locator(".request[data-unseen]")).to_have_count(0)
    page.locator(".request").get_by_role("button", name=name).filter(visible=True).first.click()


def edit_amount(page, amount):
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Amount").fill(amount)
    click(page, "Approve with changes")


def test_an_admin_routes_a_rule_and_each_person_sees_their_own(
    ask_first, hold, admin, member, reviewer, open_page
):
    editor = open_page(admin, f"rules/{ask_first.id}/edit")
    editor.get_by_label("Decided by").select_option(label="Only the people I choose")
    editor.get_by_label("reviewer@example.com").check()
    editor.get_by_label("admin@example.com").check()
    editor.get_by_label("Approvals needed").select_option(label="Two different people")
    editor.get_by_label("Waits for at most").fill("4 hours")
    editor.get_by_role("button", name="Save").first.click()
    expect(editor.get_by_label("About this rule")).to_contain_text("Admin and Reviewer, within 4 hours")
    assert ProceduralRule.objects.get().review["expires_in"] == "4h"

    hold(240)
    expect(open_page(reviewer, "approvals").locator(".queue")).to_contain_text("0 of 2")
    other = open_page(member, "approvals")
    expect(other.get_by_text("Nothing waits for you")).to_be_visible()
    other.get_by_role("link", name="All 1").click()
    expect(other.locator(".request")).to_contain_text("This is for Admin and Reviewer to decide.")
    expect(other.get_by_role("button", name="Approve")).to_have_count(0)


def test_an_edit_between_two_approvals_is_read_before_it_is_approved(
    review, hold, reviewer, member, admin, open_page
):
    review(approvals=2)
    item = hold(240)
    first, second = (open_page(person, f"approvals/{item.id}") for person in (reviewer, member))
    third = open_page(admin, f"approvals/{item.id}", **PHONE)
    expect(third.locator("#card-news")).to_contain_text(
        "Member and Reviewer have this open too.", timeout=15_000
    )

    click(first, "Approve")
    expect(first.locator(".receipt")).to_contain_text("1 of 2 approvals, and it waits for another reviewer")
    edit_amount(second, "120")
    expect(second.locator(".receipt")).to_contain_text("1 of 2 approvals")
    expect(third.locator("#card-news")).to_contain_text("Member edited the arguments.", timeout=15_000)

    click(third, "Approve")  # on the card that still shows 240
    expect(third.locator("#desk").get_by_text("A colleague has edited the arguments")).to_be_visible()
    expect(third.locator("#request-title")).to_contain_text("refund of 120")
    assert [each["name"] for each in Approval.objects.get().sign_offs] == ["Member"]
    assert third.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    expect(first.locator(".queue")).to_contain_text("refund of 120", timeout=15_000)  # theirs again

    click(third, "Approve")
    expect(third.locator(".receipt").first).to_contain_text("Approved with changes")
    item.refresh_from_db()
    assert (item.resolved_by_name, item.edited_arguments["amount"]) == ("Member and Admin", 120)


def test_of_two_who_give_the_second_approval_one_is_told(review, hold, reviewer, member, admin, open_page):
    review(approvals=2)
    item = hold()
    reviewer.api.post(f"approvals/{item.id}/approve")
    pages = [open_page(person, f"approvals/{item.id}") for person in (member, admin)]
    for page in pages:
        expect(page.locator(".request[data-unseen]")).to_have_count(0)
        expect(page.locator(".request")).to_contain_text("1 of 2 approvals")
    moment = pages[0].evaluate("Date.now() + 500")
    for page in pages:
        page.evaluate(
            "at => setTimeout(() => document.querySelector('[data-key=a]').click(), at - Date.now())", moment
        )
    answers = [page.locator("#desk [data-announce]").first.inner_text() for page in pages]
    assert sorted("have already approved" in answer for answer in answers) == [False, True]
    assert len(Approval.objects.get().sign_offs) == 2


def test_a_typed_note_is_kept_by_approve_and_read_by_the_next(review, hold, reviewer, member, open_page):
    review(approvals=2)
    item = hold()
    first, second = (open_page(person, f"approvals/{item.id}") for person in (reviewer, member))
    first.get_by_text("Leave a note").click()
    first.get_by_label("Note for the next reviewer").fill("I rang her: <b>it is right</b>")
    click(first, "Approve")
    expect(first.locator(".receipt")).to_be_visible()

    click(second, "Approve")
    expect(second.locator("#desk").get_by_text("A colleague has left a note")).to_be_visible()
    expect(second.get_by_text("I rang her: <b>it is right</b>")).to_be_visible()
    second.get_by_text("Leave a note").click()
    second.get_by_label("Note for the next reviewer").fill("Thanks")
    click(second, "Save the note")
    expect(second.get_by_text("Note from Member")).to_be_visible()
    click(second, "Approve")
    expect(second.locator(".receipt").first).to_contain_text("Approved")


def test_the_card_behind_a_phones_queue_is_not_open(hold, reviewer, open_page):
    hold()
    page = open_page(reviewer, "approvals", **PHONE)
    with page.expect_response("**/approvals/poll*"):
        pass
    assert not Presence.objects.exists()
    with page.expect_response("**/watch*"):
        page.locator(".queue-list a").click()
    assert Presence.objects.get().user == reviewer.user


def test_a_reminder_leads_to_the_card_which_says_when_it_has_expired(
    review, hold, reviewer, member, admin, mail, run_jobs, open_page
):
    review(members=[reviewer.user.email, admin.user.email], approvals=2, expires_in="20m")
    item = hold()
    run_jobs()
    assert mail.inboxes() == ["admin", "reviewer"]
    first = open_page(reviewer, "approvals")
    click(first, "Approve")
    expect(first.locator(".receipt")).to_contain_text("it waits for Admin")
    run_jobs()
    mail.received.clear()

    with time_machine.travel(item.created_at + timedelta(minutes=16)) as traveller:
        for _ in range(2):
            remind_of_expiring()
            run_jobs()
        [reminder] = mail.received
        assert (reminder["To"], "Expires soon" in reminder["Subject"]) == (admin.user.email, True)
        second = open_page(admin, re.search(r"/p/\S+", reminder.get_content())[0], **PHONE)
        expect(second.locator(".request")).to_contain_text("1 of 2 approvals")

        traveller.shift(timedelta(minutes=5))
        expect(second.locator("#card-news")).to_contain_text("This request has expired.", timeout=15_000)
        click(second, "Approve")
        expect(second.locator("#desk")).to_contain_text("Your decision was not recorded.")
        expect(open_page(member, "approvals/history").locator("table")).to_contain_text("Expired")
