from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth import get_user
from django.utils import timezone

from naturali.projects.services.accounts import create_sign_in_token, set_password
from naturali.web.throttle import MAX_ATTEMPTS, WINDOW_MINUTES

PASSWORD = "correct horse battery"


@pytest.fixture
def user(owner):
    set_password(user=owner.user, password=PASSWORD)
    return owner.user


def sign_in(client, password=PASSWORD, email="owner@example.com", query=""):
    return client.post(f"/sign-in{query}", {"email": email, "password": password})


def test_the_right_password_signs_in_however_the_email_is_typed(client, user):
    sign_in(client, email=" Owner@Example.com ")

    assert get_user(client) == user


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/account", "/account"), ("//example.org", "/"), ("https://example.org", "/"), ("sign-out", "/")],
)
def test_signing_in_continues_only_to_our_own_pages(client, user, wanted, reached):
    assert sign_in(client, query=f"?next={wanted}")["Location"] == reached


@pytest.mark.parametrize("email", ["owner@example.com", "nobody@example.com"])
def test_guessing_is_stopped_alike_for_known_and_unknown_emails(client, user, email):
    statuses = [sign_in(client, "wrong", email).status_code for _ in range(MAX_ATTEMPTS + 1)]

    assert statuses == [422] * MAX_ATTEMPTS + [429]


def test_a_locked_account_refuses_the_right_password_until_the_wait_is_over(client, user):
    for _ in range(MAX_ATTEMPTS):
        sign_in(client, "wrong")
    assert sign_in(client).status_code == 429

    with time_machine.travel(timezone.now() + timedelta(minutes=WINDOW_MINUTES, seconds=1)):
        assert sign_in(client).status_code == 302


def test_signing_in_often_does_not_lock_the_account(client, user):
    assert {sign_in(client).status_code for _ in range(MAX_ATTEMPTS + 1)} == {302}


def test_a_link_survives_being_opened_and_works_once(client, user):
    link = f"/sign-in/{create_sign_in_token(user=user)}"

    assert user.email in client.get(link).text
    assert not get_user(client).is_authenticated
    client.post(link)
    assert get_user(client) == user

    client.post("/sign-out")
    assert "already used" in client.post(link).text
    assert not get_user(client).is_authenticated


def test_a_link_lasts_a_day(client, user):
    link = f"/sign-in/{create_sign_in_token(user=user)}"

    with time_machine.travel(timezone.now() + timedelta(days=1, seconds=1)):
        assert client.post(link).status_code == 404


def test_a_form_that_is_sent_after_the_session_ended_leads_back_to_its_page(client, db):
    reply = client.post("/account/keys/key_1/delete", headers={"Referer": "http://testserver/account/keys"})

    assert reply["Location"] == "/sign-in?next=/account/keys"
