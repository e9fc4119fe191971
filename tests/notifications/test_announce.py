from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone
from standardwebhooks.webhooks import Webhook

from naturali.notifications.models import Delivery
from naturali.notifications.services.announcing import announce
from tests.support.http import Raw


@pytest.fixture
def tell(project, run_jobs):
    def tell(event="approval.created"):
        announce(project_id=project.id, event=event, data={"id": "apr_1"}, path="/queue")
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


def test_each_event_links_to_its_page(owner, endpoint, hold, settings, run_jobs):
    events = ["approval.created", "approval.resolved", "generation.completed"]
    owner.api.post("webhooks", {"url": endpoint.url, "events": events})
    item = hold()
    owner.api.post(f"approvals/{item.id}/approve")
    run_jobs()
    links = {request.json["type"]: request.json["url"] for request in endpoint.received}
    pages = f"{settings.NATURALI_PUBLIC_URL}/p/{item.project_id}"
    assert links == {
        "approval.created": f"{pages}/approvals/{item.id}",
        "approval.resolved": f"{pages}/approvals/{item.id}",
        "generation.completed": f"{pages}/traces/{item.generation.trace_id}",
    }
    assert [owner.client.get(link).status_code for link in links.values()] == [200] * 3


def test_progress_and_the_reminder_go_only_to_webhooks_that_ask(api, admin, endpoint, review, hold, remind):
    api.post("webhooks", {"url": f"{endpoint.url}/usual"})
    api.post(
        "webhooks", {"url": f"{endpoint.url}/more", "events": ["approval.progressed", "approval.expiring"]}
    )
    review(approvals=2)
    admin.api.post(f"approvals/{hold().id}/approve")
    remind(hours=20)
    assert [(request.path, request.json["type"]) for request in endpoint.received] == [
        ("/usual", "approval.created"),
        ("/more", "approval.progressed"),
        ("/more", "approval.expiring"),
    ]


def test_an_admin_adds_and_tests_a_webhook_in_the_browser(admin, project, endpoint, run_jobs):
    form = {"url": "nonsense", "events": ["signal.opened"], "enabled": "on"}
    new = f"/p/{project.id}/settings/webhooks/new"
    assert admin.client.post(new, form).status_code == 422
    page = admin.client.post(new, form | {"url": endpoint.url}).url
    admin.client.post(f"{page}/test")
    run_jobs()
    assert endpoint.received[0].json["type"] == "webhook.test"
    assert "Delivered" in admin.client.get(page).text
