from contextlib import ExitStack, suppress

import pytest

from approvals.api import waiting
from naturali.api.slots import approval_wait, long_request
from naturali.core.errors import Busy


@pytest.fixture
def full(settings):
    """Every place for a stream or a wait is taken."""
    with ExitStack() as held:
        with suppress(Busy):
            for _ in range(settings.NATURALI_THREADS):
                held.enter_context(long_request())
        yield


def test_a_full_server_asks_a_waiting_request_to_come_back_and_answers_others(api, hosted_agent, full):
    body = {"messages": [{"role": "user", "content": "Hello"}]}

    reply = api.send("POST", f"agents/{hosted_agent.id}/generate?wait=true", body)

    assert (reply.status_code, reply["Retry-After"]) == (429, "1")
    api.post(f"agents/{hosted_agent.id}/generate", body, expect=202)


def test_a_page_says_that_the_server_is_full(owner, project, play, full):
    page = owner.client.post(f"/p/{project.id}/playground/turns/{play().turn.id}/outputs")

    assert (page.status_code, "Try again in a moment" in page.text) == (429, True)


def take_all(held, slot):
    """How many it got, and the refusal."""
    taken = 0
    while True:
        try:
            held.enter_context(slot())
        except Busy as refusal:
            return taken, refusal.message
        taken += 1


def test_neither_one_provider_nor_the_waits_take_every_place(settings):
    settings.NATURALI_THREADS = 128
    with ExitStack() as held:
        hanging, refusal = take_all(held, lambda: long_request("aip_hangs"))
        assert (hanging, "waiting for the AI provider aip_hangs" in refusal) == (72, True)
        waits, refusal = take_all(held, approval_wait)
        assert (waits, "waiting for approvals" in refusal) == (12, True)
        assert take_all(held, lambda: long_request("aip_works"))[0] == 9
    with ExitStack() as held:
        assert take_all(held, approval_wait)[0] == 48


def test_many_waits_share_their_queries(db, django_assert_num_queries, monkeypatch):
    monkeypatch.setattr(waiting, "POLL_SECONDS", 1000)
    lookout = waiting._Lookout()

    with django_assert_num_queries(1):
        ended = [lookout.may_have_ended(f"apr_{number}") for number in range(200)]

    assert ended == [True] + [False] * 199  # the others are looked for in the next round
