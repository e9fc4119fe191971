"""Who gets an email, and what it says."""

import pytest

from naturali.projects.models import User
from tests.notifications.conftest import choose
from wiki.detectors import Finding
from wiki.models import Signal
from wiki.services.signals import sync_signals

pytestmark = pytest.mark.usefixtures("admin", "member", "reviewer", "viewer", "outsider")


def test_an_email_has_the_request_as_a_sentence_and_its_link(mail, hold, wait, settings):
    item = hold(240)
    wait()
    assert mail.inboxes() == ["admin", "member", "owner", "reviewer"]
    [email] = mail.to("reviewer")
    sentence, _, standing, _, link, *_ = email.get_content().splitlines()
    assert email["Subject"] == "[Shop] Support wants to issue a refund of 240 for order A1"
    assert sentence == "Support wants to issue a refund of 240 for order A1"
    assert standing.startswith("Waits for any reviewer. Expires in 24 hours (")
    assert link == f"Open it: {settings.NATURALI_PUBLIC_URL}/p/{item.project_id}/approvals/{item.id}"


@pytest.mark.parametrize(
    ("who", "told"),
    [({"role": "admin"}, ["admin", "owner"]), ({"members": ["reviewer@example.com"]}, ["reviewer"])],
)
def test_only_those_whom_the_rule_names_are_told(mail, review, hold, wait, who, told):
    review(**who)
    hold()
    wait()
    assert mail.inboxes() == told


def test_a_proposal_goes_to_members_and_not_to_reviewers(mail, propose, wait):
    propose()
    wait()
    assert mail.inboxes() == ["admin", "member", "owner"]
    assert "proposes a new rule: Greet people by name" in mail.received[0]["Subject"]


def test_each_person_chooses(mail, admin, member, hold, wait):
    choose(admin, "digest")
    choose(member, "never")
    hold()
    wait()
    assert mail.inboxes() == ["owner", "reviewer"]


def test_an_unknown_choice_is_refused_and_none_changes_nothing(admin):
    choose(admin, "digest")
    assert admin.client.post("/account", {"theme": "dark", "emails": "hourly"}).status_code == 422
    assert admin.client.post("/account", {"theme": "dark"}).status_code == 302
    assert User.objects.get(pk=admin.user.pk).emails == "digest"


@pytest.mark.parametrize("ending", ["approve", "reject", "cancel", None])
def test_nobody_hears_of_an_item_that_ended_before_the_job_ran(mail, slack, api, hold, wait, ending):
    item = hold()
    if ending:
        api.post(f"approvals/{item.id}/{ending}", {"reason": "Because."})
    assert wait(hours=1 if ending else 25) == []
    assert (mail.offered, slack.received) == ([], [])


def test_after_a_first_approval_the_others_are_told(mail, admin, review, hold, wait):
    review(role="admin", approvals=2)
    item = hold()
    wait()
    mail.received.clear()
    admin.api.post(f"approvals/{item.id}/approve")
    wait()
    [email] = mail.received
    assert email["To"] == "owner@example.com"
    assert email["Subject"] == "[Shop] Still to decide: Support wants to issue a refund of 90 for order A1"
    assert "Waits for another admin. Has 1 of 2 approvals." in email.get_content()


def test_after_an_edit_the_first_approver_hears_of_the_new_arguments(mail, admin, api, review, hold, wait):
    review(role="admin", approvals=2)
    item = hold(240)
    admin.api.post(f"approvals/{item.id}/approve")
    wait()
    mail.received.clear()
    api.post(f"approvals/{item.id}/approve", {"arguments": {"order_id": "A1", "amount": 40}})
    wait()
    [email] = mail.received
    assert email["To"] == "admin@example.com"
    assert "a refund of 40 for order A1 (as edited by a reviewer)" in email["Subject"]


def test_an_open_signal_is_told_and_one_that_has_closed_is_not(mail, slack, owner, wait):
    findings = [Finding("one", "This rule never fires."), Finding("two", "Nor does this.")]
    sync_signals(owner.project.id, Signal.Kind.NEVER_FIRES, findings)
    sync_signals(owner.project.id, Signal.Kind.NEVER_FIRES, findings[:1])
    wait()
    assert mail.inboxes() == ["admin", "member", "owner", "reviewer"]
    assert [request.json["text"] for request in slack.received] == ["[Shop] This rule never fires."]
    assert f"/signals/{Signal.objects.get(key='one').id}" in mail.received[0].get_content()
