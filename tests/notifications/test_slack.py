"""Setting a channel up, and what it is told."""

import pytest

from naturali.core.errors import Invalid
from naturali.notifications.models import Delivery
from naturali.notifications.slack.addresses import check_address
from tests.notifications.test_customer_words import texts_in
from tests.projects.test_erase_canary import columns_holding
from tests.support.http import Raw


def test_a_message_says_what_is_asked_and_who_may_decide(slack, admin, reviewer, review, hold, wait):
    review(role="admin", approvals=2)
    item = hold(240)
    wait()
    admin.api.post(f"approvals/{item.id}/approve")
    wait()
    first, second = ([each["text"] for each in texts_in(request.json)] for request in slack.received)
    assert first[:2] == ["Support wants to issue a refund of 240 for order A1", "Project: Shop"]
    assert first[2].startswith("Waits for two admins. Has 0 of 2 approvals. Expires in 24 hours")
    assert second[2].startswith("Waits for another admin. Has 1 of 2 approvals.")
    assert (first[3], second[3]) == ("May decide: Admin, Owner", "May decide: Owner")


def test_a_channel_gets_only_its_own_events_of_its_own_project(slack, api, outsider, endpoint, hold, remind):
    outsider.api.post("slack-channels", {"url": endpoint.url})
    api.patch(f"slack-channels/{slack.id}", {"events": ["approval.expiring"]})
    hold()
    remind(hours=19)
    assert ["Expires soon" in request.json["text"] for request in slack.received] == [True]
    assert endpoint.received == []


def test_an_admin_connects_a_channel_and_sees_how_the_test_went(admin, project, endpoint):
    form = {"url": "nonsense", "name": "#refunds", "events": ["approval.created"]}
    new = f"/p/{project.id}/settings/slack/new"
    assert admin.client.post(new, form).status_code == 422
    page = admin.client.post(new, form | {"url": f" {endpoint.url}/one "}, follow=True)
    assert "Slack took the test message" in page.text
    path = page.request["PATH_INFO"]
    admin.client.post(path, form | {"url": "", "name": "#returns", "enabled": "on"})
    endpoint.answer = Raw("channel_is_archived", status=410)
    page = admin.client.post(f"{path}/test", follow=True)
    assert "not posted. Slack answered channel_is_archived: the channel was archived" in page.text
    assert ("#returns" in page.text, "Nothing is posted until" in page.text) == (True, True)
    assert [request.path for request in endpoint.received] == ["/one", "/one"]
    assert "This is a test" in endpoint.received[0].json["text"]


def test_the_api_tests_a_channel_once_and_gives_slacks_reason(slack, api, wait):
    api.post(f"slack-channels/{slack.id}/test", expect=204)
    slack.answer = Raw("rollup_error", status=500)
    refusal = api.post(f"slack-channels/{slack.id}/test", expect=502)
    wait(days=1)
    assert (refusal["error"]["message"], len(slack.received)) == ("Slack answered 500.", 2)


def test_the_address_is_never_shown_or_stored_in_the_clear(slack, owner, hold, wait, caplog):
    slack.answer = Raw(f"Cannot POST {slack.address}", status=404)
    hold()
    wait()
    pages = f"/p/{owner.project.id}/settings"
    shown = [
        owner.api.get("slack-channels"),
        owner.api.patch(f"slack-channels/{slack.id}", {"url": slack.address}),
        owner.api.post(f"slack-channels/{slack.id}/test", expect=502),
        owner.client.post(f"{pages}/slack/{slack.id}", {"url": slack.address}).text,
        *(owner.client.get(f"{pages}/{path}").text for path in ("slack", f"slack/{slack.id}", "audit")),
    ]
    assert "hush-hush" not in f"{shown} {caplog.text}"
    assert columns_holding("hush-hush") == set()


@pytest.mark.parametrize(
    ("body", "says"),
    [
        ({"url": ""}, "url is required"),
        ({"url": "#approvals"}, "must start with"),
        ({"url": "http://127.0.0.1/a b"}, "not a whole address"),
        ({"url": "http://127.0.0.1/" + "a" * 2000}, "not a whole address"),
        ({"events": []}, "events lists one or more"),
        ({"events": ["generation.completed"]}, "not a valid choice"),
    ],
)
def test_bad_input_is_refused(slack, api, body, says):
    assert says in api.patch(f"slack-channels/{slack.id}", body, expect=400)["error"]["message"]


@pytest.mark.parametrize(
    "url",
    [
        "https://acme.slack.com/archives/C024BE7LR",
        "https://hooks.slack.com/triggers/T1/2/abc",
        "http://hooks.slack.com/services/T1/B1/abc",
    ],
)
def test_of_slacks_own_addresses_only_an_incoming_webhooks_is_taken(url):
    assert check_address("https://hooks.slack.com/services/T1/B1/abc")
    with pytest.raises(Invalid, match="not an incoming webhook"):
        check_address(url)


def test_a_private_address_is_not_called_unless_the_operator_allows_it(slack, api, settings):
    settings.NATURALI_ALLOWED_NETWORKS = []
    assert "private address" in api.post(f"slack-channels/{slack.id}/test", expect=502)["error"]["message"]
    assert slack.received == []


def test_saving_moves_the_address_to_a_new_key_and_a_lost_key_is_explained(slack, owner, settings):
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "a new key", [settings.SECRET_KEY]
    owner.api.patch(f"slack-channels/{slack.id}", {"enabled": True})
    settings.SECRET_KEY_FALLBACKS = []
    owner.api.post(f"slack-channels/{slack.id}/test")
    settings.SECRET_KEY = "a third key"
    assert "has lost the key" in owner.client.get(f"/p/{owner.project.id}/settings/slack/{slack.id}").text
    owner.api.patch(f"slack-channels/{slack.id}", {"url": slack.address})
    owner.api.post(f"slack-channels/{slack.id}/test")
    assert len(slack.received) == 2


def test_erasing_an_end_user_withdraws_their_unsent_messages(slack, api, hold, wait):
    hold(order_id="HERS", end_user="ana")
    hold(order_id="HIS", end_user="bo")
    api.post("end-users/erase", {"end_user": "ana"})
    assert Delivery.objects.count() == 1
    wait()
    assert [request.json["text"][-3:] for request in slack.received] == ["HIS"]
