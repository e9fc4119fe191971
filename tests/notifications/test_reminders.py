from datetime import timedelta

import pytest

from approvals.services.reminders import remind_of_expiring
from naturali.core import clock
from tests.notifications.conftest import choose
from tests.support.concurrency import race


def reminded(mail):
    return sorted(each["To"].partition("@")[0] for each in mail.received if "Expires soon" in each["Subject"])


@pytest.mark.parametrize(
    ("expires_in", "after", "says"),
    [
        ("2m", timedelta(minutes=1), "1 minute"),
        ("10m", timedelta(minutes=5), "5 minutes"),
        ("1h", timedelta(minutes=45), "15 minutes"),
        ("24h", timedelta(hours=18), "6 hours"),
        ("30d", timedelta(days=27), "3 days"),
    ],
)
def test_one_reminder_comes_in_time_to_act(mail, slack, review, hold, remind, expires_in, after, says):
    review(expires_in=expires_in)
    item = hold()
    remind(seconds=(item.created_at + after - clock.now()).total_seconds() - 20)
    assert reminded(mail) == []
    remind(seconds=21)
    remind(seconds=10)
    assert reminded(mail) == ["owner"]
    assert f"Expires in {says} (" in mail.received[-1].get_content()
    assert ["Expires soon" in request.json["text"] for request in slack.received] == [False, True]


def test_it_reaches_digest_readers_but_nobody_who_wants_nothing_or_has_approved(
    mail, api, admin, member, reviewer, review, hold, remind
):
    choose(admin, "digest")
    choose(member, "never")
    review(approvals=2)
    api.post(f"approvals/{hold().id}/approve")
    remind(hours=19)
    assert reminded(mail) == ["admin", "reviewer"]
    assert len(mail.to("admin")) == 1


def test_a_digest_reader_who_is_needed_again_after_the_reminder_is_told(
    mail, api, admin, review, hold, remind
):
    choose(admin, "digest")
    review(approvals=2)
    item = hold()
    admin.api.post(f"approvals/{item.id}/approve")
    remind(hours=19)
    api.post(f"approvals/{item.id}/approve", {"arguments": {"order_id": "A1", "amount": 40}})
    remind()
    assert ["Still to decide" in email["Subject"] for email in mail.to("admin")] == [True]


def test_none_for_an_item_that_is_approved_or_already_overdue(mail, api, hold, remind):
    api.post(f"approvals/{hold().id}/approve")
    remind(hours=19)
    hold(order_id="A2")
    remind(hours=25)
    assert reminded(mail) == []


@pytest.mark.django_db(transaction=True)
def test_two_workers_send_one(mail, slack, hold, wait):
    hold()
    wait(hours=19)
    assert race(remind_of_expiring, remind_of_expiring) == [None, None]
    wait()
    assert reminded(mail) == ["owner"]
    assert len(slack.received) == 2
