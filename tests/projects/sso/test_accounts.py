"""Who gets an account, and which."""

from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth import get_user
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone

from naturali.projects.models import Identity, Invitation, User
from naturali.projects.services.accounts import ensure_user, set_password
from naturali.projects.services.invitations import invite, revoke_invitation
from naturali.projects.services.keys import create_account_key
from naturali.projects.services.members import add_member
from tests.support.api import ApiClient
from tests.support.concurrency import race

ANA = "ana@example.com"
PASSWORD = "correct horse battery"


def test_by_default_a_stranger_gets_no_account(sso, owner):
    reply = sso.sign_in(sso.person())

    assert (reply.status_code, reply.user) == (403, None)
    assert "ana@example.com has no access to any project" in reply.text
    assert "/sso/start?again=1" in reply.text
    assert list(User.objects.all()) == [owner.user]


@pytest.mark.parametrize(
    ("email", "is_admitted"),
    [("Ana@Example.COM", True), ("ana@sub.example.com", False), ("ana@notexample.com", False)],
)
def test_a_listed_domain_admits_exactly_its_own_addresses(sso, email, is_admitted):
    sso.set(OIDC_DOMAINS="example.org, Example.com")

    assert bool(sso.sign_in(sso.person(email)).user) == is_admitted


@pytest.mark.parametrize(("verified", "words"), [("no", "has not verified"), ("", "did not say whether")])
def test_an_unverified_address_opens_no_account(sso, owner, verified, words):
    sso.set(OIDC_DOMAINS="example.com")

    reply = sso.sign_in(sso.person(owner.user.email, verified=verified))

    assert (reply.status_code, reply.user) == (403, None)
    assert words in reply.text
    assert not Identity.objects.exists()


def test_a_known_person_whose_address_is_no_longer_verified_is_refused(sso, owner):
    person = sso.person(owner.user.email)
    assert sso.sign_in(person).user == owner.user

    person.change(email="boss@example.com", verified="no")

    assert sso.sign_in(person).user is None
    assert User.objects.get().email == "owner@example.com"


def test_a_superadmin_needs_no_project(sso, superadmin):
    assert sso.sign_in(sso.person(superadmin.user.email)).user == superadmin.user


def test_an_invited_person_joins_without_the_link(sso, actor):
    invite(actor=actor, email=ANA, role="reviewer")

    assert sso.sign_in(sso.person()).user.memberships.get().role == "reviewer"
    assert not Invitation.objects.exists()


@pytest.mark.parametrize("inviting", [invite, add_member])
def test_an_invitations_link_leads_through_the_provider_to_its_project(sso, actor, inviting):
    _, token = inviting(actor=actor, email=ANA, role="reviewer")

    reply = sso.sign_in(sso.person(), next=f"/invitations/{token}")

    assert reply.client.get(reply["Location"]).status_code == 200
    assert reply["Location"].startswith(f"/p/{actor.project_id}")


def test_an_invitation_is_of_no_use_to_another_address(sso, actor, outsider):
    sso.set(PASSWORDS="off")
    link = f"/invitations/{invite(actor=actor, email=ANA, role='admin')[1]}"

    reply = sso.sign_in(sso.person(outsider.user.email), next=link)

    assert "signed in as outsider@example.com, which is another" in reply.client.get(reply["Location"]).text
    assert reply.client.post(link).status_code == 403
    assert outsider.user.memberships.count() == 1


@pytest.mark.parametrize("ending", ["revoked", "expired"])
def test_an_invitation_that_has_ended_admits_nobody(sso, actor, ending):
    add_member(actor=actor, email=ANA, role="reviewer")
    if ending == "revoked":
        revoke_invitation(actor=actor, invitation_id=Invitation.objects.get().id)
    else:
        Invitation.objects.update(expires_at=timezone.now())

    assert sso.sign_in(sso.person()).status_code == 403
    assert not User.objects.get(email=ANA).is_verified


@pytest.fixture
def squatter(outsider):
    """The browser of someone who has opened an account under Ana's address."""
    browser = Client()
    token = invite(actor=outsider.actor, email=ANA, role="viewer")[1]
    browser.post(f"/invitations/{token}", {"name": "Not Ana", "password": PASSWORD})
    assert get_user(browser).email == ANA
    return browser


def test_whoever_opened_an_account_under_the_address_is_out(sso, squatter):
    user = sso.sign_in(sso.person()).user

    assert (user.name, user.is_verified, user.has_usable_password()) == ("Ana Lima", True, False)
    assert not get_user(squatter).is_authenticated


@pytest.mark.parametrize(("answer", "status"), [({}, 401), ({"keep_keys": "on"}, 200)])
def test_its_keys_end_too_unless_the_person_says_that_they_made_them(sso, squatter, answer, status):
    api = ApiClient(create_account_key(user=get_user(squatter), name="Laptop")[1], "")

    reply = sso.sign_in(sso.person(), next="/account")

    assert (reply.user, reply["Location"]) == (None, "/sso/confirm")
    assert "“Laptop”" in reply.client.get("/sso/confirm").text
    assert squatter.post("/sso/confirm", {"keep_keys": "on"}).status_code == 400
    assert reply.client.post("/sso/confirm", answer)["Location"] == "/account"
    assert get_user(reply.client).email == ANA
    assert not get_user(squatter).is_authenticated
    api.get("/v1/projects", expect=status)
    assert reply.client.post("/sso/confirm").status_code == 400


def test_the_question_about_keys_does_not_wait_for_ever(sso, squatter):
    create_account_key(user=get_user(squatter), name="Laptop")
    browser = sso.sign_in(sso.person()).client

    with time_machine.travel(timezone.now() + timedelta(minutes=11)):
        assert browser.post("/sso/confirm").status_code == 400


def test_an_account_that_the_operator_verified_keeps_its_keys_and_name(sso, owner):
    set_password(user=ensure_user(owner.user.email), password=PASSWORD)
    api = owner.api

    assert sso.sign_in(sso.person(owner.user.email)).user.name == "Owner"
    api.get("members")


def test_the_account_follows_a_changed_address(sso, owner):
    person = sso.person(owner.user.email)
    sso.sign_in(person)
    person.change(email="boss@example.org")

    user = sso.sign_in(person).user

    assert (user, user.email) == (owner.user, "boss@example.org")


def test_a_changed_address_never_opens_the_account_that_has_it(sso, owner, viewer, outsider):
    person = sso.person(viewer.user.email)
    sso.sign_in(person)
    invite(actor=outsider.actor, email=owner.user.email, role="admin")
    person.change(email=owner.user.email)

    reply = sso.sign_in(person)

    assert (reply.user, reply.user.email) == (viewer.user, "viewer@example.com")
    assert "Your address here is still viewer@example.com" in reply.client.get("/account").text
    assert viewer.user.memberships.count() == 1


@pytest.fixture
def successor(sso, owner):
    """Another of the provider's users, who has been given the owner's address."""
    sso.set(OIDC_DOMAINS="example.com")
    sso.sign_in(sso.person(owner.user.email))
    return sso.person(owner.user.email)


def test_a_reassigned_address_does_not_inherit_the_account(sso, successor):
    reply = sso.sign_in(successor)

    assert (reply.status_code, reply.user) == (403, None)
    assert "naturali relink-account" in reply.text


def test_the_operator_can_say_that_it_is_the_same_person(sso, successor, owner):
    call_command("relink_account", "--email", "Owner@example.com", "--same-person")

    assert sso.sign_in(successor).user == owner.user
    assert sso.sign_in(sso.person(owner.user.email)).user is None


def test_the_operator_can_free_the_address_for_a_new_account(sso, successor, owner):
    call_command("relink_account", "--email", owner.user.email, "--move-to", "left@example.com")

    user = sso.sign_in(successor).user

    assert user != owner.user
    assert not user.memberships.exists()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--email nobody@example.com --same-person", "no account for nobody@"),
        ("--email owner@example.com --same-person", "never used single sign-on"),
        ("--email owner@example.com --move-to viewer@example.com", "account for viewer@example.com already"),
        ("--email owner@example.com --move-to nonsense", "valid email"),
    ],
)
def test_relinking_explains_what_it_cannot_do(owner, viewer, line, words):
    with pytest.raises(CommandError, match=words):
        call_command("relink_account", *line.split())


def test_after_a_change_of_provider_the_address_finds_the_account(sso, glewlwyd, owner):
    sso.sign_in(sso.person(owner.user.email))
    sso.set(OIDC_ISSUER=glewlwyd.add_issuer())

    assert sso.sign_in(sso.person(owner.user.email)).user == owner.user


def test_two_first_sign_ins_at_once_make_one_account(transactional_db, sso, project):
    sso.set(OIDC_GROUPS=f"support={project.id}:reviewer")
    ana, browsers = sso.person(groups=["support"]), [Client(), Client()]
    answers = [ana.authorize(browser.get("/sso/start")["Location"]) for browser in browsers]

    race(lambda: browsers[0].get(answers[0]), lambda: browsers[1].get(answers[1]))

    assert [get_user(browser) for browser in browsers] == [User.objects.get(email=ANA)] * 2
