"""Two means two different people, who approved the same arguments."""

import pytest

from approvals.models import Approval
from approvals.services.decisions import AlreadyDecided, approve
from naturali.projects.models import AuditEvent
from naturali.projects.services.keys import (
    create_account_key,
    create_project_key,
    delete_account_key,
    delete_project_key,
)
from naturali.projects.services.members import remove_member
from tests.support.api import ApiClient
from tests.support.concurrency import race

SMALLER = {"order_id": "A1", "amount": 40}


@pytest.fixture
def item(review, hold, reviewer, member, admin):
    review(approvals=2)
    return hold(90)


def approve_as(person, item, expect=200, **body):
    return person.api.post(f"approvals/{item.id}/approve", body, expect=expect)


def names(reply):
    return [each["name"] for each in reply["approvals"]]


def test_the_call_runs_only_after_the_second(item, reviewer, member, agent_api, hold):
    first = approve_as(reviewer, item)
    assert (first["status"], first["resolved_at"], names(first)) == ("pending", None, ["Reviewer"])
    assert reviewer.user.id not in first["review"]["awaited_user_ids"]
    assert hold(90).status == "pending"  # the agent's retry
    agent_api.post(f"approvals/{item.id}/release", expect=409)

    second = approve_as(member, item)
    assert (second["status"], second["review"], names(second)) == ("approved", None, ["Reviewer", "Member"])
    assert agent_api.post(f"approvals/{item.id}/release")["arguments"]["amount"] == 90
    logged = AuditEvent.objects.filter(target_id=item.id).order_by("pk").values_list("actor_name", "action")
    assert list(logged) == [("Reviewer", "approval.partly_approved"), ("Member", "approval.approved")]


def test_one_person_is_not_two_with_another_key(item, reviewer, project):
    approve_as(reviewer, item)
    other_key = ApiClient(create_account_key(user=reviewer.user, name="Other")[1], project.id)
    refusal = other_key.post(f"approvals/{item.id}/approve", expect=409)["error"]
    assert refusal["message"] == "You have already approved this request. It waits for another reviewer."


def test_an_approval_goes_with_the_account_key_that_gave_it(item, reviewer, member, project, agent_api):
    key, token = create_account_key(user=reviewer.user, name="Leaked")
    ApiClient(token, project.id).post(f"approvals/{item.id}/approve")
    delete_account_key(user=reviewer.user, key_id=key.id)

    second = approve_as(member, item)
    assert (second["status"], names(second)) == ("pending", ["Member"])
    agent_api.post(f"approvals/{item.id}/release", expect=409)
    assert names(approve_as(reviewer, item)) == ["Member", "Reviewer"]


def test_an_approval_goes_with_the_project_key_that_gave_it(add_rule, review, hold, actor, reviewer, admin):
    review(members=[reviewer.user.email])
    add_rule("approve", when="args.amount > 100", review={"role": "admin"})
    item = hold(500)
    key, token = create_project_key(actor=actor, name="Leaked", role="admin")
    assert names(ApiClient(token, actor.project_id).post(f"approvals/{item.id}/approve")) == ["Leaked"]
    delete_project_key(actor=actor, key_id=key.id)

    second = approve_as(reviewer, item)
    assert (second["status"], second["review"]["waits_for"]) == ("pending", "an admin")
    assert names(approve_as(admin, item)) == ["Reviewer", "Admin"]


def test_an_edit_starts_again(item, reviewer, member, agent_api):
    approve_as(reviewer, item)
    edited = approve_as(member, item, arguments=SMALLER, reason="Half was used")
    assert (edited["status"], names(edited)) == ("pending", ["Member"])
    assert (edited["pending_arguments"], edited["edited_arguments"]) == (SMALLER, None)

    done = approve_as(reviewer, item)
    assert (done["edited_arguments"], done["pending_arguments"]) == (SMALLER, None)
    assert done["resolution_reason"] == "Half was used"
    assert agent_api.post(f"approvals/{item.id}/release")["arguments"] == SMALLER


def test_sending_the_same_arguments_is_no_edit(item, reviewer, member):
    approve_as(reviewer, item, arguments=SMALLER)
    approve_as(reviewer, item, 409, arguments=SMALLER)
    assert approve_as(member, item, arguments=dict(reversed(SMALLER.items())))["status"] == "approved"


def test_going_back_to_the_agents_arguments_is_an_edit_too(item, reviewer, member, admin):
    approve_as(reviewer, item, arguments=SMALLER)
    assert names(approve_as(member, item, arguments=item.arguments)) == ["Member"]
    done = approve_as(admin, item)
    assert (done["status"], done["edited_arguments"]) == ("approved", None)


def test_editing_again_and_again_makes_one_approval(item, reviewer):
    for amount in (40, 41, 40):
        reply = approve_as(reviewer, item, arguments=SMALLER | {"amount": amount})
    assert (reply["status"], names(reply)) == ("pending", ["Reviewer"])


def test_a_refused_edit_leaves_the_first_approval(item, reviewer, member, add_rule):
    add_rule("block", when="args.amount > 1000")
    approve_as(reviewer, item)
    approve_as(member, item, 400, arguments=SMALLER | {"amount": 5000})
    approve_as(member, item, 400, arguments={"amount": "much"})
    assert names(approve_as(member, item)) == ["Reviewer", "Member"]


def test_arguments_that_were_read_before_an_edit_are_not_approved(item, reviewer, member):
    approve_as(reviewer, item, arguments=SMALLER)
    assert (
        approve_as(member, item, 409, expected_arguments=item.arguments)["error"]["code"]
        == "APPROVAL_CHANGED"
    )
    assert approve_as(member, item, expected_arguments=SMALLER)["status"] == "approved"


@pytest.mark.parametrize("rejecter", ["reviewer", "member"])
def test_one_rejection_ends_it_and_no_edit_is_left_to_teach(item, reviewer, admin, rejecter, request):
    approve_as(reviewer, item, arguments=SMALLER)
    rejected = request.getfixturevalue(rejecter).api.post(f"approvals/{item.id}/reject", {"reason": "No"})
    assert (rejected["status"], rejected["edited_arguments"]) == ("rejected", None)
    approve_as(admin, item, 409)


def test_an_approval_lapses_when_its_giver_leaves(item, actor, reviewer, member, admin):
    approve_as(reviewer, item)
    remove_member(actor=actor, user_id=reviewer.user.id)
    assert approve_as(member, item)["review"]["given"] == 1
    assert names(approve_as(admin, item)) == ["Member", "Admin"]


def test_a_superadmin_is_one_of_the_two(item, superadmin, reviewer):
    approve_as(superadmin, item)
    assert approve_as(reviewer, item)["status"] == "approved"


@pytest.mark.django_db(transaction=True)
def test_of_two_who_race_for_the_second_approval_one_is_told_who_won(item, reviewer, member, admin):
    approve(actor=reviewer.actor, approval_id=item.id)
    results = race(
        *(lambda each=each: approve(actor=each.actor, approval_id=item.id) for each in (member, admin))
    )
    [late] = [each for each in results if isinstance(each, AlreadyDecided)]
    item.refresh_from_db()
    assert len(item.sign_offs) == 2
    assert late.message == f"{item.resolved_by_name} have already approved this request."


@pytest.mark.django_db(transaction=True)
def test_two_first_approvals_at_once_both_count(item, reviewer, member):
    race(*(lambda each=each: approve(actor=each.actor, approval_id=item.id) for each in (reviewer, member)))
    assert Approval.objects.get().status == "approved"


def test_notes_are_for_reviewers_and_never_reach_the_agent(item, reviewer, member, admin, play):
    for _ in range(2):
        noted = admin.api.post(f"approvals/{item.id}/notes", {"text": "She has done this before"})
    assert [(each["name"], each["text"]) for each in noted["notes"]] == [
        ("Admin", "She has done this before")
    ]
    admin.api.post(f"approvals/{item.id}/notes", {"text": "x" * 2001}, expect=400)
    approve_as(reviewer, item)
    approve_as(member, item)
    admin.api.post(f"approvals/{item.id}/notes", {"text": "Too late"}, expect=409)
    transcript = play("Any news?", end_user="ana").turn.transcript
    told = transcript.instructions + transcript.context
    assert "approved" in told and "done this before" not in told


def test_erasing_takes_the_edit_the_reasons_and_the_notes(item, reviewer, api):
    approve_as(reviewer, item, arguments=SMALLER | {"order_id": "canary"}, reason="canary")
    api.post(f"approvals/{item.id}/notes", {"text": "canary"})
    api.post("end-users/erase", {"end_user": "ana"})
    assert "canary" not in str(Approval.objects.values().get())
    assert names(api.get(f"approvals/{item.id}")) == ["Reviewer"]
