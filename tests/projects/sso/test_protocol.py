"""The flow against a real provider, and each check that must really happen in it."""

import logging
import re
import socket
import threading
from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest
import time_machine
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone
from joserfc import jwt
from joserfc.jwk import OctKey, RSAKey

from naturali.jobs.outbox import enqueue
from naturali.projects.models import User
from naturali.projects.sso import provider
from tests.support.glewlwyd import CLIENT_SECRET
from tests.support.http import Raw
from tests.support.server import TLS, free_port
from tests.support.single_sign_on import come_back


@pytest.fixture
def ana(sso):
    sso.set(OIDC_DOMAINS="example.com")
    return sso.person()


def start(client):
    return client.get("/sso/start")["Location"]


def with_value(url, name, value):
    changed = re.sub(rf"\b{name}=[^&]*", f"{name}={value}", url)
    assert changed != url
    return changed


def assert_refused(reply, status, words):
    assert (reply.status_code, reply.user) == (status, None)
    assert words in reply.text
    assert not User.objects.exists()


def test_a_person_signs_in_and_gets_a_verified_account_without_powers_or_password(sso, ana):
    user = sso.sign_in(ana).user

    assert (user.email, user.name, user.is_verified) == ("ana@example.com", "Ana Lima", True)
    assert not user.is_superadmin  # though it is the first account
    assert not user.has_usable_password()
    assert sso.sign_in(ana).user == user


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [
        ("/p/proj_1/approvals?item=appr_1&tab=all", "/p/proj_1/approvals?item=appr_1&tab=all"),
        ("//example.org", "/"),
        ("/\\example.org", "/"),
        ("https://example.org", "/"),
        ("sign-out", "/"),
    ],
)
def test_signing_in_continues_only_to_our_own_pages(sso, ana, wanted, reached):
    assert sso.sign_in(ana, next=wanted)["Location"] == reached


def test_two_tabs_each_reach_their_own_page(client, ana):
    urls = [client.get("/sso/start", {"next": page})["Location"] for page in ("/account", "/projects")]

    assert [client.get(ana.authorize(url))["Location"] for url in urls] == ["/account", "/projects"]


@pytest.mark.parametrize("state", ["wrong", ""])
def test_a_wrong_state_is_refused(client, ana, state):
    back = with_value(ana.authorize(start(client)), "state", state)

    assert_refused(come_back(client, back), 400, "not started in this browser")


def test_an_answer_works_only_in_the_browser_that_asked_and_only_once(client, ana):
    back, other = ana.authorize(start(client)), Client()
    start(other)

    assert_refused(come_back(other, back), 400, "not started in this browser")
    assert come_back(client, back).user
    assert client.get(back).status_code == 400


@pytest.mark.parametrize(
    ("name", "logged"), [("nonce", "nonce"), ("code_challenge", "it answered invalid_code")]
)
def test_a_code_that_was_made_for_another_request_is_refused(client, ana, caplog, name, logged):
    back = ana.authorize(with_value(start(client), name, "A" * 43))

    assert_refused(come_back(client, back), 502, "could not be accepted")
    assert logged in caplog.text


def test_an_expired_id_token_is_refused(client, ana, caplog):
    back = ana.authorize(start(client))

    with time_machine.travel(timezone.now() + timedelta(minutes=30)):
        assert_refused(come_back(client, back), 502, "could not be accepted")
    assert "expired" in caplog.text


def test_a_sign_in_that_is_never_finished_is_forgotten(client, ana, owner, run_jobs):
    start(client)

    with time_machine.travel(timezone.now() + timedelta(days=15)):
        current = owner.client.session.session_key
        enqueue("site.forget_expired_sessions")
        run_jobs()

    assert Session.objects.get().pk == current


def test_a_cancelled_sign_in_says_so_and_shows_none_of_the_addresss_words(client, ana):
    state = dict(parse_qsl(urlsplit(start(client)).query))["state"]

    reply = come_back(client, f"/sso/callback?state={state}&error=access_denied&error_description=Call+555")

    assert_refused(reply, 403, "was cancelled")
    assert "Call 555" not in reply.text


class Relay:
    """Stands before the real provider, to change what it would never get wrong itself."""

    def __init__(self, glewlwyd, endpoint):
        self.key, self.algorithm, self.url = glewlwyd.key, "RS256", endpoint.url
        self.real, self.signed_with = glewlwyd.add_issuer(iss=endpoint.url), glewlwyd.key
        self.metadata, self.claims, self.answer, self.userinfo = {}, {}, {}, None
        endpoint.answer = self.respond

    def respond(self, request):
        if request.path == "/token":
            return self.token(request)
        if request.path == "/userinfo":
            return self.userinfo
        ours = {"token_endpoint": f"{self.url}/token"}
        if self.userinfo:
            ours["userinfo_endpoint"] = f"{self.url}/userinfo"
        return httpx2.get(self.real + request.path, verify=TLS).json() | ours | self.metadata

    def token(self, request):
        headers = {
            name: request.headers[name]
            for name in ("Authorization", "Content-Type")
            if name in request.headers
        }
        answer = httpx2.post(f"{self.real}/token", content=request.body, headers=headers, verify=TLS).json()
        token = jwt.decode(answer["id_token"], self.signed_with)
        claims = without_nulls(token.claims | self.claims)
        header = token.header | {"alg": self.algorithm}
        return without_nulls(answer | {"id_token": jwt.encode(header, claims, self.key)} | self.answer)


def without_nulls(values):
    return {name: value for name, value in values.items() if value is not None}


@pytest.fixture
def relay(sso, glewlwyd, endpoint):
    sso.set(OIDC_ISSUER=endpoint.url)
    return Relay(glewlwyd, endpoint)


@pytest.mark.parametrize(
    ("claims", "logged"),
    [
        ({"iss": "https://other.example"}, "iss"),
        ({"aud": "another-client"}, "aud"),
        ({"azp": "another-client"}, "azp"),
        ({"nonce": None}, "nonce"),
        ({"exp": None}, "exp"),
    ],
    ids=str,
)
def test_an_id_token_with_a_wrong_claim_is_refused(sso, ana, relay, caplog, claims, logged):
    relay.claims = claims

    assert_refused(sso.sign_in(ana), 502, "could not be accepted")
    assert f"'{logged}'" in caplog.text


@pytest.mark.parametrize("algorithm", ["RS256", "HS256"])
def test_an_id_token_that_another_key_signed_is_refused(sso, ana, relay, caplog, algorithm):
    relay.algorithm = algorithm
    relay.key = {"RS256": RSAKey.generate_key(2048), "HS256": OctKey.import_key(CLIENT_SECRET)}[algorithm]

    assert_refused(sso.sign_in(ana), 502, "could not be accepted")
    assert "InvalidIDTokenError" in caplog.text


def test_an_answer_without_an_id_token_is_refused(sso, ana, relay):
    relay.answer = {
        "id_token": None,
        "userinfo": {"sub": "1", "email": "ana@example.com", "email_verified": True},
    }

    assert_refused(sso.sign_in(ana), 502, "could not be accepted")


def test_what_the_id_token_leaves_out_is_read_from_userinfo(sso, ana, relay, project):
    sso.set(OIDC_GROUPS=f"support={project.id}:reviewer")
    ana.change(groups=["support"])
    relay.claims = dict.fromkeys(["email", "email_verified", "name", "groups"])

    user = sso.sign_in(ana).user

    assert (user.email, user.name, user.memberships.get().role) == ("ana@example.com", "Ana Lima", "reviewer")


def test_userinfo_about_another_subject_is_refused(sso, ana, relay):
    relay.claims = {"email_verified": None}
    relay.userinfo = {"sub": "another", "email": "ana@example.com", "email_verified": True}

    assert_refused(sso.sign_in(ana), 502, "could not be accepted")


def test_userinfo_that_fails_costs_nobody_their_groups(sso, ana, relay, project):
    sso.set(OIDC_GROUPS=f"support={project.id}:reviewer")
    ana.change(groups=["support"])
    user = sso.sign_in(ana).user
    relay.claims, relay.userinfo = {"groups": None}, Raw(status=503)

    assert sso.sign_in(ana).status_code == 502
    assert user.memberships.get().role == "reviewer"


def test_the_secret_goes_in_the_body_to_a_provider_that_takes_it_only_there(sso, ana, relay, endpoint):
    relay.metadata = {"token_endpoint_auth_methods_supported": ["client_secret_post"]}

    assert sso.sign_in(ana).user
    [sent] = [each for each in endpoint.received if each.path == "/token"]
    assert "Authorization" not in sent.headers


def test_the_secret_is_in_no_log_or_page_even_if_the_provider_repeats_it(sso, ana, relay, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "naturali")
    relay.answer = {"error": f"bad {CLIENT_SECRET}", "error_description": f"Not {CLIENT_SECRET}"}

    reply = sso.sign_in(ana)

    assert "it answered bad [hidden]" in caplog.text
    assert CLIENT_SECRET not in caplog.text + reply.text + repr(sso.settings.NATURALI_OIDC)


def test_a_wrong_secret_is_explained_in_the_log(sso, ana, caplog):
    sso.set(OIDC_CLIENT_SECRET="a-wrong-secret")

    assert_refused(sso.sign_in(ana), 502, "its log has the cause")
    assert "unauthorized_client" in caplog.text


def test_a_provider_that_goes_by_another_name_is_refused_and_the_log_gives_it(client, sso, glewlwyd, caplog):
    sso.set(OIDC_ISSUER=f"{glewlwyd.issuer}/")

    assert client.get("/sso/start").status_code == 502
    assert f"The issuer '{glewlwyd.issuer}' of the server metadata does not match" in caplog.text


@pytest.mark.parametrize("answer", [Raw("<html>"), Raw(status=404), ["a list"], {"issuer": 1}], ids=str)
def test_an_address_that_is_no_provider_gives_a_clear_page(client, sso, endpoint, answer):
    sso.set(OIDC_ISSUER=endpoint.url)
    endpoint.answer = answer

    assert_refused(come_back(client, "/sso/start"), 502, "could not be accepted")


def test_a_provider_that_is_down_gives_a_clear_page_that_keeps_the_destination(client, sso):
    sso.set(OIDC_ISSUER=f"http://127.0.0.1:{free_port()}")

    reply = come_back(client, "/sso/start?next=/account")

    assert_refused(reply, 502, "does not answer")
    assert "/sso/start?next=%2Faccount" in reply.text
    assert client.get("/sign-in").status_code == 200


def test_a_provider_that_hangs_is_given_up(client, sso, monkeypatch):
    monkeypatch.setattr(provider, "TIMEOUT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        sso.set(OIDC_ISSUER=f"http://127.0.0.1:{silent.getsockname()[1]}")

        assert_refused(come_back(client, "/sso/start"), 502, "does not answer")


def test_only_so_many_wait_for_the_provider_at_once(client, sso, endpoint, monkeypatch):
    monkeypatch.setattr(provider, "_places", threading.BoundedSemaphore(1))
    sso.set(OIDC_ISSUER=endpoint.url)
    meanwhile = []
    endpoint.answer = lambda request: (
        meanwhile.append(Client().get("/sso/start").status_code) or Raw(status=503)
    )

    assert [client.get("/sso/start").status_code for _ in range(2)] == [502, 502]
    assert meanwhile == [429, 429]


@pytest.mark.parametrize("path", ["/sso/start", "/sso/callback", "/sso/confirm"])
def test_without_a_provider_its_routes_are_not_found(client, db, path):
    assert client.get(path).status_code == 404
