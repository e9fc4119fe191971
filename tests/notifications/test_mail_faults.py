import re
import ssl
from contextlib import closing

import pytest
from django.test import Client

from naturali.jobs.models import OutboxEntry
from naturali.notifications.services import announce
from tests.support.certificates import make_certificate
from tests.support.mail import MailServer


@pytest.fixture
def mail(settings):
    with closing(MailServer()) as server:
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT, settings.EMAIL_USE_TLS = "127.0.0.1", server.port, False
        yield server


@pytest.fixture
def tell(project, member, reviewer, mail, wait):
    def tell(end_user="ana"):
        subject, data = f"Desk wants to rebook {end_user}", {"end_user": end_user, "tenant": None}
        announce(project_id=project.id, event="approval.created", data=data, subject=subject, path="/queue")
        return wait()

    return tell


def inboxes(mail):
    return sorted(message["To"].partition("@")[0] for message in mail.received)


def test_a_mailbox_that_is_gone_is_tried_once_and_the_others_get_one_each(mail, tell, wait):
    mail.refusals["member@example.com"] = "550 No such user"
    assert tell() + wait(hours=1) == []
    assert inboxes(mail) == ["owner", "reviewer"]
    assert mail.offered.count("member@example.com") == 1


def test_a_greylisted_mailbox_is_tried_until_it_takes_its_one_email(mail, tell, wait):
    mail.refusals["member@example.com"] = "451 Try again later"
    tell()
    for _ in range(15):
        wait(minutes=1)
    mail.refusals.clear()
    wait(hours=1)
    assert inboxes(mail) == ["member", "owner", "reviewer"]


def test_someone_removed_meanwhile_gets_nothing(mail, tell, wait, member):
    mail.refusals["member@example.com"] = "451 Try again later"
    tell()
    mail.refusals.clear()
    member.user.memberships.all().delete()
    wait(hours=1)
    assert inboxes(mail) == ["owner", "reviewer"]


def test_erasing_an_end_user_drops_the_waiting_emails_about_them(mail, tell, api):
    mail.refusals["member@example.com"] = "451 Try again later"
    tell("ana-lima")
    tell("bo-chen")
    api.post("end-users/erase", {"end_user": "ana-lima"})
    waiting = str(list(OutboxEntry.objects.values()))
    assert ("ana-lima" in waiting, "bo-chen" in waiting) == (False, True)


def test_a_server_with_an_untrusted_certificate_gets_nothing(mail, tell, settings, tmp_path):
    mail.tls, settings.EMAIL_USE_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), True
    mail.tls.load_cert_chain(*make_certificate(tmp_path))
    assert ["CERTIFICATE_VERIFY_FAILED" in entry.error for entry in tell()] == [True] * 3
    assert mail.offered == []


def test_whoever_reads_the_mailbox_can_stop_the_emails_without_an_account(mail, tell):
    tell()
    [body] = [message.get_content() for message in mail.received if message["To"] == "member@example.com"]
    link, stranger = re.search(r"/stop-emails/\S+", body)[0], Client()
    assert stranger.post(f"{link}x").status_code == 404
    assert "member@example.com" in stranger.get(link).text
    tell()
    assert "Emails stopped" in stranger.post(link).text
    tell()
    assert [inboxes(mail).count(name) for name in ("member", "owner")] == [2, 3]
