"""A rule says who decides the calls that it holds."""

from datetime import timedelta

import pytest
import time_machine

from approvals.models import Approval
from approvals.services.decisions import approve, reject, reject_several
from naturali.core import clock
from naturali.core.errors import Forbidden
from naturali.projects.services.identities import move_account
from naturali.projects.services.keys import create_project_key
from naturali.projects.services.members import change_role, remove_member
from tests.support.api import ApiClient
from wiki.models import Signal
from wiki.services.rules import delete_rule, update_rule
from wiki.services.signals import review_project


def decide(person, item, verb="approve", expect=200, **body):
    return person.api.post(f"approvals/{item.id}/{verb}", body, expect=expect)


def mine(person):
    return [each["id"] for each in person.api.get("approvals?mine=true")["data"]]


@pytest.fixture
def key_api(actor):
    return ApiClient(create_project_key(actor=actor, name="Bot", role="admin")[1], actor.project_id)


def test_a_role_admits_itself_and_those_above(review, hold, reviewer, member, admin, owner):
    review(role="admin")
    first, second = hold(1), hold(2)
    for person in (reviewer, member):
        refusal = decide(person, first, expect=403)["error"]
        assert refusal["message"] == "This request is for an admin to decide."
        decide(person, first, "reject", 403, reason="No")
        assert mine(person) == []
    assert mine(admin) == [second.id, first.id]
    assert decide(admin, first)["status"] == decide(owner, second)["status"] == "approved"


@pytest.mark.parametrize("named_by", ["id", "email"])
def test_named_people_decide_and_no_role_overrules_them(review, hold, reviewer, owner, superadmin, named_by):
    review(members=[getattr(reviewer.user, named_by)])
    item = hold()
    decide(owner, item, expect=403)
    decide(superadmin, item, expect=403)
    assert decide(reviewer, item)["status"] == "approved"


def test_a_role_and_names_admit_either(review, hold, reviewer, member, admin):
    review(role="admin", members=[reviewer.user.email])
    waiting = admin.api.get(f"approvals/{hold().id}")["review"]
    assert waiting["waits_for"] == "Reviewer or an admin"
    assert member.user.id not in waiting["awaited_user_ids"]
    assert {reviewer.user.id, admin.user.id} <= set(waiting["awaited_user_ids"])


def test_rejecting_several_rejects_none_if_one_is_for_others(add_rule, hold, reviewer):
    add_rule("approve", when="args.amount > 100", review={"role": "admin"})
    ids = [hold(5).id, hold(500).id]
    with pytest.raises(Forbidden):
        reject_several(actor=reviewer.actor, approval_ids=ids, reason="No")
    assert Approval.objects.waiting().count() == 2


def test_a_project_key_has_a_role_but_is_nobody(review, hold, key_api, owner, admin):
    review(role="admin")
    assert key_api.post(f"approvals/{hold(1).id}/approve")["status"] == "approved"
    for amount, narrower in enumerate([{"members": [owner.user.id]}, {"approvals": 2}], start=2):
        review(**narrower)
        refusal = key_api.post(f"approvals/{hold(amount).id}/approve", expect=403)["error"]
        assert "A project key is not a person" in refusal["message"]


def test_each_rule_that_holds_a_call_is_satisfied(add_rule, review, hold, reviewer, member, admin):
    review(members=[reviewer.user.email, admin.user.email])
    add_rule("approve", when="args.amount > 100", review={"role": "admin"})
    item = hold(500)
    assert admin.api.get(f"approvals/{item.id}")["review"]["needed"] == 1  # the admin counts for both
    partly = decide(reviewer, item)
    assert (partly["status"], partly["review"]["waits_for"]) == ("pending", "an admin")
    assert (partly["review"]["given"], partly["review"]["needed"]) == (1, 2)
    decide(member, item, expect=403)
    assert decide(admin, item)["status"] == "approved"
    assert decide(admin, hold(600))["status"] == "approved"


def test_an_edit_cannot_slip_past_a_stricter_rule(add_rule, hold, reviewer, admin, agent_api):
    large = add_rule("approve", when="args.amount > 100", review={"role": "admin"})
    item = hold(50)
    edited = decide(reviewer, item, arguments={"order_id": "A1", "amount": 5000})
    assert edited["status"] == "pending" and large.id in edited["rule_ids"]
    agent_api.post(f"approvals/{item.id}/release", expect=409)
    assert decide(admin, item)["edited_arguments"]["amount"] == 5000


def test_an_edit_does_not_shake_off_a_rule_that_held_the_call(review, add_rule, hold, reviewer, admin):
    review(members=[reviewer.user.email])
    add_rule("approve", when="args.amount > 100", review={"role": "admin"})
    assert decide(reviewer, hold(500), arguments={"order_id": "A1", "amount": 5})["status"] == "pending"


def test_a_rule_made_since_the_hold_is_asked_too(add_rule, hold, reviewer, admin):
    approved_first, retried_first = hold(500), hold(600)
    add_rule("approve", when="args.amount > 100", review={"role": "admin"})
    assert decide(reviewer, approved_first)["status"] == "pending"
    assert hold(600) == retried_first
    assert mine(reviewer) == []


def test_waiting_calls_follow_a_change_of_reviewers_but_keep_two_approvals(
    review, hold, reviewer, member, admin
):
    plain = hold(1)
    review(members=[reviewer.user.email, member.user.email], approvals=2)
    item = hold(2)
    assert mine(admin) == [] and mine(reviewer) == [item.id, plain.id]
    review(role="admin")
    decide(reviewer, item, expect=403)
    assert decide(admin, item)["review"]["waits_for"] == "another admin"


@pytest.mark.parametrize("change", [{"status": "inactive"}, {"mode": "instruct"}, None])
def test_a_waiting_call_keeps_its_reviewers_when_its_rule_goes(review, hold, actor, reviewer, change):
    rule = review(role="admin")
    item = hold()
    if change:
        update_rule(actor=actor, rule_id=rule.id, fields=change)
    else:
        delete_rule(actor=actor, rule_id=rule.id)
    decide(reviewer, item, expect=403)


@pytest.mark.parametrize("leaves", ["removed", "made a viewer"])
def test_a_rule_whose_reviewers_have_left_falls_to_the_admins(
    review, hold, actor, reviewer, member, admin, leaves
):
    rule = review(members=[reviewer.user.email])
    item = hold()
    if leaves == "removed":
        remove_member(actor=actor, user_id=reviewer.user.id)
    else:
        change_role(actor=actor, user_id=reviewer.user.id, role="viewer")
    signal = Signal.objects.get(kind="too_few_reviewers", status="open")
    assert signal.rule_ids == [rule.id] and "the admins decide" in signal.summary
    assert "Choose who decides" in admin.client.get(f"/p/{actor.project_id}/signals/{signal.id}").text
    decide(member, item, expect=403)
    assert decide(admin, item)["status"] == "approved"

    review(members=[member.user.email])
    review_project(item.project_id)
    assert Signal.objects.get(kind="too_few_reviewers").status == "closed"


def test_an_admin_fills_only_the_empty_place(review, hold, actor, reviewer, member, admin, owner):
    review(members=[reviewer.user.email, member.user.email], approvals=2)
    item = hold()
    remove_member(actor=actor, user_id=member.user.id)
    assert decide(admin, item)["review"]["waits_for"] == "Reviewer"
    assert decide(owner, item, expect=409)["error"]["code"] == "APPROVAL_ALREADY_GIVEN"
    assert decide(reviewer, item)["status"] == "approved"


def test_two_approvals_never_become_one_for_want_of_people(review, hold, owner):
    assert "nothing can be approved" in review(approvals=2).warnings[0]
    item = hold()
    assert decide(owner, item)["review"] == {
        "given": 1,
        "needed": 2,
        "waits_for": "another admin",
        "awaited_user_ids": [],
    }
    decide(owner, item, expect=409)
    review_project(item.project_id)
    assert Signal.objects.filter(kind="too_few_reviewers", status="open").exists()


@pytest.mark.parametrize(
    ("waits", "expected"),
    [(["15m", None], 0.25), (["3d", None], 24), (["3d", "2d"], 48), ([3600, "2h"], 1)],
)
def test_a_call_waits_no_longer_than_any_of_its_rules_allows(review, add_rule, hold, waits, expected):
    review(expires_in=waits[0])
    add_rule("approve", when="args.amount > 1", review={"expires_in": waits[1]})
    item = hold()
    assert item.expires_at - item.created_at == timedelta(hours=expected)


def test_a_call_cannot_be_decided_after_its_wait(review, hold, reviewer):
    review(expires_in="15m")
    item = hold()
    with time_machine.travel(clock.now() + timedelta(minutes=16)):
        assert decide(reviewer, item, expect=409)["error"]["code"] == "APPROVAL_EXPIRED"


@pytest.mark.parametrize(
    ("wait", "approved_after", "time_to_run"),
    [
        ("15m", timedelta(minutes=14), timedelta(minutes=15)),
        ("7d", timedelta(days=7, minutes=-1), timedelta(hours=1)),
        ("7d", timedelta(hours=1), timedelta(hours=24)),
        (None, timedelta(hours=4), timedelta(hours=20)),
    ],
)
def test_an_approved_call_has_time_to_run_but_not_days(
    review, hold, actor, wait, approved_after, time_to_run
):
    review(expires_in=wait)
    item = hold()
    with time_machine.travel(item.created_at + approved_after, tick=False):
        assert approve(actor=actor, approval_id=item.id).expires_at - clock.now() == time_to_run


def test_mine_is_empty_for_a_viewer_and_has_no_decided_item(hold, viewer, reviewer):
    waiting, decided = hold(1), hold(2)
    reject(actor=reviewer.actor, approval_id=decided.id, reason="No")
    assert (mine(viewer), mine(reviewer)) == ([], [waiting.id])


def test_people_who_are_named_later_hear_of_what_waits(review, hold, reviewer, admin, mail, run_jobs):
    review(members=[reviewer.user.email])
    hold()
    run_jobs()
    review(members=[reviewer.user.email], expires_in="2d")
    run_jobs()
    assert mail.inboxes() == ["reviewer"]
    review(members=[admin.user.email])
    run_jobs()
    assert mail.inboxes() == ["admin", "reviewer"]


def test_a_call_that_a_changed_rule_leaves_satisfied_runs_on_one_more_yes(
    add_rule, review, hold, reviewer, admin
):
    review(members=[admin.user.email])
    add_rule("approve", when="args.amount > 1", review={"members": [reviewer.user.email]})
    item = hold()
    decide(reviewer, item)
    review(members=[reviewer.user.email])
    assert admin.api.get(f"approvals/{item.id}")["review"]["awaited_user_ids"] == [reviewer.user.id]
    assert decide(reviewer, item)["status"] == "approved"


def test_an_edit_keeps_its_editors_name_and_takes_the_new_rules_wait(
    add_rule, hold, reviewer, admin, project
):
    add_rule("approve", when="args.amount > 100", review={"role": "admin", "expires_in": "15m"})
    item = hold(50)
    edited = decide(reviewer, item, arguments={"order_id": "A1", "amount": 5000})
    assert (edited["approvals"], edited["edited_by_name"]) == ([], "Reviewer")
    item.refresh_from_db()
    assert item.expires_at - clock.now() <= timedelta(minutes=15)
    assert hold(5000) == item  # the agent asks for the edited call
    card = f"/p/{project.id}/approvals/{item.id}"
    assert "Reviewer</span> edited the arguments." in admin.client.get(card).text
    decide(admin, item)
    page = admin.client.get(card).text
    assert "Reviewer</span> edited the arguments." in page and "edited and approved" not in page


def test_waiting_calls_pass_to_a_successors_reviewers(review, hold, api, reviewer, member):
    rule = review(members=[reviewer.user.email])
    item = hold()
    fields = {"trigger": rule.trigger, "action": "Ask a member.", "review": {"members": [member.user.email]}}
    assert api.post(f"rules/{rule.id}/supersede", fields)["mode"] == "approve"
    decide(reviewer, item, expect=403)
    assert decide(member, item)["status"] == "approved"


def test_those_who_must_step_in_hear_of_the_call(
    review, hold, actor, reviewer, member, viewer, mail, run_jobs
):
    review(members=[reviewer.user.email])
    item = hold()
    remove_member(actor=actor, user_id=viewer.user.id)
    run_jobs()
    assert mail.inboxes() == ["reviewer"]
    remove_member(actor=actor, user_id=reviewer.user.id)
    run_jobs()
    assert any(item.id in message.get_content() for message in mail.to("owner"))


def test_a_rule_follows_its_reviewer_to_a_new_address(review, hold, reviewer):
    rule = review(members=[reviewer.user.email])
    item = hold()
    move_account(email=reviewer.user.email, new_email="renamed@example.com")
    rule.refresh_from_db()
    assert rule.review["members"] == ["renamed@example.com"]
    assert decide(reviewer, item)["status"] == "approved"


def test_a_reason_that_asks_for_two_admins_is_saved_as_such(hold, reviewer):
    item = hold(3000)
    decide(reviewer, item, "reject", reason="Anything over 1000 needs approval from two admins")
    saved = reviewer.api.post(f"approvals/{item.id}/save-as-rule")
    assert (saved["mode"], saved["review"]) == ("approve", {"role": "admin", "approvals": 2})
