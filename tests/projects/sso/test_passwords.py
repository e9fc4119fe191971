"""Every place that takes or sets a password, beside single sign-on and without passwords."""

from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth import get_user
from django.utils import timezone

from naturali.core.errors import Forbidden
from naturali.projects.models import User
from naturali.projects.services.accounts import create_sign_in_token, ensure_user, set_password
from naturali.projects.services.invitations import accept_invitation, invite

PASSWORD = "correct horse battery"


@pytest.fixture
def user(owner):
    user = ensure_user(owner.user.email)
    set_password(user=user, password=PASSWORD)
    return user


def use_password(client):
    return client.post("/sign-in", {"email": "owner@example.com", "password": PASSWORD})


def use_link(client, user):
    return client.post(f"/sign-in/{create_sign_in_token(user=user)}")


def test_passwords_work_beside_the_provider(sso, client, user):
    sso.set(OIDC_NAME="Acme ID")

    assert "Continue with Acme ID" in client.get("/sign-in").text
    use_password(client)
    assert client.get("/account/password").status_code == 200


def test_an_account_that_has_used_the_provider_has_no_way_round_it(sso, client, user):
    use_password(client)

    browser = sso.sign_in(sso.person(user.email)).client

    assert client.get("/account")["Location"].startswith("/sign-in?")
    assert "now uses single sign-on" in use_password(client).text
    assert not get_user(client).is_authenticated
    assert (
        browser.post("/account/password", {"current": PASSWORD, "password": PASSWORD * 2}).status_code == 403
    )
    assert "/account/password" not in browser.get("/account").text


def test_its_password_works_again_if_single_sign_on_is_given_up(sso, client, user, settings):
    sso.sign_in(sso.person(user.email))
    settings.NATURALI_OIDC = None

    use_password(client)

    assert get_user(client) == user


def test_switching_them_off_ends_their_sessions_and_refuses_them(sso, client, user):
    use_password(client)
    sso.set(PASSWORDS="off")

    assert client.get("/account")["Location"].startswith("/sign-in?")
    assert 'type="password"' not in client.get("/sign-in").text
    assert use_password(client).status_code == 403
    assert not get_user(client).is_authenticated


def test_the_operators_link_still_works_and_sets_no_password(sso, client, user):
    sso.set(PASSWORDS="off", OIDC_ISSUER="http://127.0.0.1:1")  # which is never asked

    assert use_link(client, user)["Location"] == "/"
    assert "/account/password" not in client.get("/account").content.decode()
    assert client.get("/account").status_code == 200
    assert client.post("/account/password", {"password": PASSWORD * 2}).status_code == 403
    with pytest.raises(Forbidden):
        set_password(user=user, password=PASSWORD * 2)


def test_the_links_session_is_as_short_as_the_providers_for_those_who_use_it(sso, client, user):
    sso.sign_in(sso.person(user.email))
    use_link(client, user)
    assert client.get("/account").status_code == 200

    with time_machine.travel(timezone.now() + timedelta(hours=12, seconds=1)):
        assert not get_user(client).is_authenticated


def test_an_invitation_opens_no_account_by_itself(sso, client, actor):
    sso.set(PASSWORDS="off")
    token = invite(actor=actor, email="ana@example.com", role="reviewer")[1]
    link, fields = f"/invitations/{token}", {"name": "Ana", "password": PASSWORD}

    page = client.get(link).text

    assert f"/sso/start?next=%2Finvitations%2F{token}" in page
    assert 'type="password"' not in page
    assert client.post(link, fields).status_code == 403
    with pytest.raises(Forbidden):
        accept_invitation(token=token, user=None, **fields)
    assert not User.objects.filter(email="ana@example.com").exists()


def test_someone_who_is_signed_in_accepts_an_invitation_as_before(sso, actor, outsider):
    sso.set(PASSWORDS="off")
    browser = sso.sign_in(sso.person(outsider.user.email)).client

    reply = browser.post(f"/invitations/{invite(actor=actor, email=outsider.user.email, role='viewer')[1]}")

    assert browser.get(reply["Location"]).status_code == 200


def test_a_password_that_has_ended_leads_to_the_provider(sso, client, user):
    user.is_verified = False
    user.save()
    sso.set(OIDC_NAME="Clinic ID", OIDC_DOMAINS=user.email.partition("@")[2])
    sso.sign_in(sso.person(user.email))

    assert "If you have ever signed in with Clinic ID" in use_password(client).text
