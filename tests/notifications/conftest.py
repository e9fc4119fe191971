from datetime import timedelta

import pytest
import time_machine

from approvals.services.proposals import propose_rule
from naturali.core import clock
from naturali.jobs.outbox import enqueue, run_due
from tests.approvals.conftest import add_rule, ask_first, hold  # noqa: F401
from tests.support.http import Raw, Server


@pytest.fixture
def wait(db):
    """Move the clock on, then run the jobs that are due. Returns those that raised."""
    with time_machine.travel(clock.now(), tick=False) as traveller:

        def wait(**duration):
            traveller.shift(timedelta(**duration))
            return run_due()

        yield wait


@pytest.fixture
def remind(wait):
    """Move the clock on, then look for items that need their reminder, as the schedule does."""

    def remind(**duration):
        assert wait(**duration) == []
        enqueue("approvals.remind")
        assert wait() == []

    return remind


@pytest.fixture
def review(api, ask_first):  # noqa: F811
    """`review(role="admin")`: who decides the refunds that `hold` files."""
    return lambda **review: api.patch(f"rules/{ask_first.id}", {"review": review})


@pytest.fixture
def propose(actor):
    return lambda: propose_rule(
        actor=actor, fields={"trigger": {"type": "always"}, "action": "Greet people by name."}
    )


@pytest.fixture
def slack(api):
    """A loopback server in the place of an incoming webhook, which the project posts to."""
    server = Server(Raw("ok"))
    server.address = f"{server.url}/services/T1/B1/hush-hush"
    server.id = api.post("slack-channels", {"name": "#approvals", "url": server.address})["id"]
    yield server
    server.close()


def choose(person, emails):
    assert person.client.post("/account", {"theme": "system", "emails": emails}).status_code == 302
