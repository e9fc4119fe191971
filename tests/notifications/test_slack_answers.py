import pytest

from naturali.notifications.models import Delivery
from naturali.notifications.slack.sending import take_turn
from tests.support.concurrency import race
from tests.support.http import Raw


def statuses():
    return list(Delivery.objects.order_by("created_at").values_list("status", flat=True))


def test_after_a_429_nothing_goes_before_its_time_and_only_what_still_waits(slack, api, hold, wait):
    slack.answer = Raw("rate_limited", status=429, headers={"Retry-After": "600"})
    hold(10)
    wait()
    slack.answer = Raw("ok")
    hold(20)
    decided = hold(30)
    wait(minutes=5)
    api.post(f"approvals/{decided.id}/approve")
    assert "Try again in" in api.post(f"slack-channels/{slack.id}/test", expect=409)["error"]["message"]
    assert len(slack.received) == 1
    wait(minutes=6)
    assert (statuses(), len(slack.received)) == (["delivered", "delivered", "skipped"], 3)


@pytest.mark.parametrize(
    ("status", "error"),
    [(403, "invalid_token"), (403, "action_prohibited"), (404, "no_service"), (410, "channel_is_archived")],
)
def test_an_address_that_is_dead_is_switched_off(slack, owner, hold, wait, status, error):
    slack.answer = Raw(error, status=status)
    hold(10), hold(20)
    wait()
    wait(hours=1)
    assert len(slack.received) == 1
    assert owner.api.get(f"slack-channels/{slack.id}")["enabled"] is False
    assert error in owner.client.get(f"/p/{owner.project.id}/settings/slack/{slack.id}").text


@pytest.mark.parametrize(("status", "body"), [(400, "invalid_blocks"), (403, "<h1>Proxy</h1>"), (302, "")])
def test_a_refused_message_is_not_sent_again_and_the_next_one_goes(slack, hold, wait, status, body):
    slack.answer = Raw(body, status=status)
    hold(10)
    wait()
    slack.answer = Raw("ok")
    hold(20)
    wait(hours=1)
    assert (statuses(), len(slack.received)) == (["failed", "delivered"], 2)


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_passing_fault_is_tried_again(slack, hold, wait, status):
    slack.answer = Raw("rollup_error", status=status)
    hold()
    wait()
    slack.answer = Raw("ok")
    wait(seconds=10)
    assert (statuses(), len(slack.received)) == (["delivered"], 2)


def test_after_a_short_burst_messages_go_one_a_second_and_none_is_lost(slack, hold, wait):
    for amount in range(1, 9):
        hold(amount)
    wait()
    sent = [len(slack.received)]
    for _ in range(3):
        wait(seconds=1)
        sent.append(len(slack.received))
    wait(seconds=30)
    assert sent[0] == 5
    assert all(count <= 5 + second for second, count in enumerate(sent))
    assert statuses() == ["delivered"] * 8


@pytest.mark.django_db(transaction=True)
def test_workers_share_one_pace(slack, wait):
    assert sum(race(*[lambda: take_turn(slack.id)] * 7)) == 5
