from contextlib import ExitStack, suppress

import pytest

from naturali.api.slots import long_request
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
