import re
from datetime import timedelta

import pytest
from django.utils import timezone

from naturali.jobs.outbox import enqueue
from naturali.notifications import digests
from naturali.projects.models import Membership
from tests.notifications.conftest import choose
from tests.support.concurrency import race
from wiki.detectors import Finding
from wiki.models import Signal
from wiki.services.signals import sync_signals


@pytest.fixture
def at(wait, reviewer, settings):
    """`at(8)`: go on to the next time that it is 8 o'clock, and run the hourly job. It begins at noon."""
    settings.TIME_ZONE = "Asia/Tokyo"

    def at(hour):
        now = timezone.localtime()
        ahead = (now.replace(hour=hour, minute=0, second=1) - now) % timedelta(days=1)
        wait(seconds=ahead.total_seconds())
        enqueue("notifications.queue_digests")
        return wait()

    at(12)
    choose(reviewer, "digest")
    return at


def items_in(email):
    return re.findall(r"/approvals/(apr_\w+)", email.get_content())


def test_it_lists_only_what_still_waits_for_its_reader(mail, at, api, reviewer, review, hold, propose):
    later, decided = hold(order_id="A1"), hold(order_id="A2")
    api.post(f"approvals/{decided.id}/approve")
    review(approvals=2)
    reviewer.api.post(f"approvals/{hold(order_id='A3').id}/approve")
    review(expires_in="1h")
    hold(order_id="A4")
    review(expires_in="22h")
    sooner = hold(order_id="A5")
    propose()
    at(7)
    assert mail.to("reviewer") == []
    at(8)
    [digest] = mail.to("reviewer")
    assert "- Support wants to issue a refund of 90 for order A5" in digest.get_content()
    assert items_in(digest) == [sooner.id, later.id]
    assert digest["Subject"] == "Waiting for you on Naturali: 2 items"


def test_none_is_sent_when_nothing_waits_for_its_reader(mail, at, review, hold):
    review(role="admin")
    hold()
    at(8)
    assert mail.to("reviewer") == []


def test_one_a_day_even_if_the_server_was_down_that_morning(mail, at, review, hold):
    review(expires_in="30d")
    hold()
    for hour in (11, 12, 23, 7):
        at(hour)
    assert len(mail.to("reviewer")) == 1
    at(8)
    assert len(mail.to("reviewer")) == 2


def test_one_email_covers_all_projects_and_tells_of_a_signal_once(mail, at, reviewer, outsider, hold):
    Membership.objects.create(project=outsider.project, user=reviewer.user, role="reviewer")
    hold()
    sync_signals(outsider.project.id, Signal.Kind.NEVER_FIRES, [Finding("one", "This rule never fires.")])
    at(8)
    at(12)
    at(8)
    [digest] = mail.to("reviewer")
    assert re.findall(r"Waiting for you in (\w+)", digest.get_content()) == ["Shop", "Elsewhere"]
    assert "- This rule never fires." in digest.get_content()


def test_a_long_queue_is_cut_short_and_counted(mail, at, hold, monkeypatch):
    monkeypatch.setattr(digests, "SHOWN_PER_PROJECT", 2)
    for amount in (10, 20, 30):
        hold(amount)
    at(8)
    [digest] = mail.to("reviewer")
    assert (len(items_in(digest)), "And 1 more: http" in digest.get_content()) == (2, True)


def test_a_digest_that_was_held_up_leaves_out_an_erased_customer(mail, at, api, hold, wait):
    mail.refusals["reviewer@example.com"] = "451 Try again later"
    hold(end_user="ana")
    kept = hold(end_user="bo")
    assert len(at(8)) == 1
    api.post("end-users/erase", {"end_user": "ana"})
    mail.refusals.clear()
    wait(minutes=1)
    assert [items_in(digest) for digest in mail.to("reviewer")] == [[kept.id]]


@pytest.mark.django_db(transaction=True)
def test_two_workers_send_one(mail, at, hold, wait):
    hold()
    wait(hours=21)
    race(digests.queue_digests, digests.queue_digests)
    wait()
    assert len(mail.to("reviewer")) == 1
