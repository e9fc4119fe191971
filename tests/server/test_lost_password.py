from datetime import timedelta

import pytest
import time_machine

from naturali.core import clock
from naturali.projects.services.accounts import create_sign_in_token, ensure_user, set_password


@pytest.fixture
def choose(client, owner):
    """Signs in by a link. `choose(password)` is whether it could be set without the old one."""
    set_password(user=ensure_user(owner.user.email), password="the forgotten one")
    client.post(f"/sign-in/{create_sign_in_token(user=owner.user)}")

    def choose(password):
        client.post("/account/password", {"password": password})
        owner.user.refresh_from_db()
        return owner.user.check_password(password)

    return choose


def test_a_link_lets_one_new_password_be_set_without_the_old(choose):
    assert choose("a brand new phrase")
    assert not choose("yet another phrase")


def test_later_the_old_password_is_needed_again(choose):
    with time_machine.travel(clock.now() + timedelta(minutes=16)):
        assert not choose("a brand new phrase")
