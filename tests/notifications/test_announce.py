from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone
from standardwebhooks.webhooks import Webhook

from naturali.notifications.models import Delivery
from naturali.notifications.services import announce
from tests.support.http import Raw


@pytest.fixture
def tell(project, run_jobs):
    def tell(event="approval.created", subject="Support wants to refund 240"):
        announce(project_id=project.id, event=event, data={"id": "apr_1"}, subject=subject, path="/queue")
        run_jobs()

    return tell


def test_a_webhook_gets_its_own_events_signed(api, endpoint, tell):
    hook = api.post("webhooks", {"url": endpoint.url, "events": ["approval.created"]})
    tell("signal.opened")
    tell()
    (request,) = endpoint.received
    event = Webhook(hook["secret"]).verify(request.body, dict(request.headers))
    assert (event["type"], event["data"]) == ("approval.created", {"id": "apr_1"})
    assert "secret" not in api.get(f"webhooks/{hook['id']}")


def test_a_refused_delivery_is_tried_again_under_the_same_id(api, endpoint, tell, run_jobs):
    api.post("webhooks", {"url": endpoint.url})
    endpoint.answer = Raw(status=503)
    tell()
    endpoint.answer = {}
    with time_machine.travel(timezone.now() + timedelta(seconds=10)):
        run_jobs()
    assert [request.headers["webhook-id"] for request in endpoint.received] == [Delivery.objects.get().id] * 2
    assert Delivery.objects.values_list("status", "data").get() == ("delivered", None)


def test_email_goes_to_those_who_review_and_want_it(
    settings, reviewer, viewer, owner, outsider, tell, mailoutbox
):
    settings.EMAIL_HOST = "mail.example.com"
    owner.user.emails_enabled = False
    owner.user.save()
    tell(subject="Refund <b>240</b>\nBcc: someone@example.com")
    (email,) = mailoutbox
    assert (email.to, email.subject) == (
        [reviewer.user.email],
        "[Shop] Refund <b>240</b> Bcc: someone@example.com",
    )
    assert f"{settings.NATURALI_PUBLIC_URL}/queue" in email.body


def test_an_admin_adds_and_tests_a_webhook_in_the_browser(admin, project, endpoint, run_jobs):
    form = {"url": "nonsense", "events": ["signal.opened"], "enabled": "on"}
    new = f"/p/{project.id}/settings/webhooks/new"
    assert admin.client.post(new, form).status_code == 422
    page = admin.client.post(new, form | {"url": endpoint.url}).url
    admin.client.post(f"{page}/test")
    run_jobs()
    assert endpoint.received[0].json["type"] == "webhook.test"
    assert "Delivered" in admin.client.get(page).text
