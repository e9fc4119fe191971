from datetime import timedelta

import pytest
from django.utils.http import http_date

from naturali.core import clock
from naturali.notifications.models import Delivery
from naturali.notifications.services.announcing import announce
from tests.support.http import Raw


@pytest.fixture
def hook(api, endpoint):
    return api.post("webhooks", {"url": endpoint.url})["id"]


@pytest.fixture
def tell(project, hook, wait):
    def tell():
        announce(project_id=project.id, event="approval.created", data={"id": "apr_1"}, path="/")
        assert wait() == []

    return tell


def test_a_receiver_that_is_gone_is_switched_off_and_the_page_says_why(owner, hook, endpoint, tell, wait):
    endpoint.answer = Raw(status=410)
    tell()
    tell()
    wait(days=1)
    assert len(endpoint.received) == 1
    assert owner.api.get(f"webhooks/{hook}")["enabled"] is False
    assert "wants no more events" in owner.client.get(f"/p/{owner.project.id}/settings/webhooks/{hook}").text


@pytest.mark.parametrize("as_date", [False, True])
def test_no_event_is_sent_before_retry_after_and_none_is_lost(endpoint, tell, wait, as_date):
    date = http_date((clock.now() + timedelta(minutes=10)).timestamp())
    endpoint.answer = Raw(status=429, headers={"Retry-After": date if as_date else "600"})
    tell()
    endpoint.answer = {}
    tell()
    wait(minutes=9)
    assert len(endpoint.received) == 1
    wait(minutes=2)
    assert [delivery.status for delivery in Delivery.objects.all()] == ["delivered"] * 2


@pytest.mark.parametrize(("asked", "hours"), [("soon", 1), ("-5", 1), ("", 1), ("9" * 400, 25)])
def test_an_odd_retry_after_does_not_end_the_retries(endpoint, tell, wait, asked, hours):
    endpoint.answer = Raw(status=503, headers={"Retry-After": asked})
    tell()
    endpoint.answer = {}
    wait(hours=hours)
    assert Delivery.objects.get().status == "delivered"


def test_a_new_address_does_not_wait_for_the_old_one(api, hook, endpoint, tell):
    endpoint.answer = Raw(status=503, headers={"Retry-After": "600"})
    tell()
    api.patch(f"webhooks/{hook}", {"url": f"{endpoint.url}/new"})
    tell()
    assert [request.path for request in endpoint.received] == ["/", "/new"]
