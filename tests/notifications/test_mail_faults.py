import re
import ssl

import pytest
from django.test import Client

from naturali.jobs.models import OutboxEntry
from tests.support.certificates import make_certificate


@pytest.fixture
def tell(member, reviewer, hold, wait):
    def tell(end_user="ana"):
        hold(end_user=end_user)
        return wait()

    return tell


def test_a_mailbox_that_is_gone_is_tried_once_and_the_others_get_one_each(mail, tell, wait):
    mail.refusals["member@example.com"] = "550 No such user"
    assert tell() + wait(hours=1) == []
    assert mail.inboxes() == ["owner", "reviewer"]
    assert mail.offered.count("member@example.com") == 1


def test_a_greylisted_mailbox_is_tried_until_it_takes_its_one_email(mail, tell, wait):
    mail.refusals["member@example.com"] = "451 Try again later"
    tell()
    for _ in range(15):
        wait(minutes=1)
    mail.refusals.clear()
    wait(hours=1)
    assert mail.inboxes() == ["member", "owner", "reviewer"]


def test_someone_removed_meanwhile_gets_nothing(mail, tell, wait, member):
    mail.refusals["member@example.com"] = "451 Try again later"
    tell()
    mail.refusals.clear()
    member.user.memberships.all().delete()
    wait(hours=1)
    assert mail.inboxes() == ["owner", "reviewer"]


def test_erasing_an_end_user_drops_the_waiting_emails_about_them(mail, member, hold, api, wait):
    mail.refusals["member@example.com"] = "451 Try again later"
    erased, other = hold(end_user="ana-lima"), hold(end_user="bo-chen")
    wait()
    not_yet_sent = hold(order_id="A2", end_user="ana-lima")
    api.post("end-users/erase", {"end_user": "ana-lima"})
    waiting = str(list(OutboxEntry.objects.filter(name__startswith="notifications").values()))
    assert [item.id in waiting for item in (erased, not_yet_sent, other)] == [False, False, True]
    mail.refusals.clear()
    wait(minutes=1)
    assert [other.id in message.get_content() for message in mail.to("member")] == [True]


def test_an_email_that_was_held_up_is_dropped_once_its_item_is_decided(mail, member, hold, api, wait):
    mail.refusals["member@example.com"] = "451 Try again later"
    item = hold()
    wait()
    mail.refusals.clear()
    api.post(f"approvals/{item.id}/approve")
    assert wait(hours=1) == []
    assert mail.inboxes() == ["owner"]


def test_a_server_with_an_untrusted_certificate_gets_nothing(start_mail, tell, tmp_path):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*make_certificate(tmp_path))
    mail = start_mail(tls_context=tls)
    assert ["CERTIFICATE_VERIFY_FAILED" in entry.error for entry in tell()] == [True] * 3
    assert mail.offered == []


def test_whoever_reads_the_mailbox_can_stop_the_emails_without_an_account(mail, tell):
    tell()
    [body] = [message.get_content() for message in mail.received if message["To"] == "member@example.com"]
    link, stranger = re.search(r"/stop-emails/\S+", body)[0], Client()
    assert stranger.post(f"{link}x").status_code == 404
    assert "member@example.com" in stranger.get(link).text
    tell("bo")
    assert "Emails stopped" in stranger.post(link).text
    tell("cy")
    assert [mail.inboxes().count(name) for name in ("member", "owner")] == [2, 3]
