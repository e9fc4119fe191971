"""An outsider has opened an account under Mei's address, by inviting it to a project of their own."""

from urllib.parse import urlsplit

import pytest
from django.contrib.auth import get_user
from django.test import Client

from naturali.projects.services.accounts import create_sign_in_token, ensure_user, set_password
from naturali.projects.services.invitations import invite
from naturali.projects.services.keys import create_account_key
from tests.support.api import ApiClient

MEI = "mei@example.com"
NEWCOMER = {"name": "Mei", "password": "correct horse battery"}


def add(api, role="member"):
    return api.post("members", {"email": MEI, "role": role}, expect=201)


def link_of(member):
    return urlsplit(member["invitation_url"]).path


def enters(client, project):
    return client.get(f"/p/{project.id}/settings/people").status_code == 200


@pytest.fixture
def squatter(outsider, project):
    browser = Client()
    browser.post(f"/invitations/{invite(actor=outsider.actor, email=MEI, role='viewer')[1]}", NEWCOMER)
    browser.user = get_user(browser)
    browser.api = ApiClient(create_account_key(user=browser.user, name="Kept")[1], project.id)
    return browser


def test_adding_the_address_does_not_let_its_squatter_in(api, project, squatter, outsider):
    member = add(api)

    assert not enters(squatter, project)
    squatter.api.get("agents", expect=404)
    assert [each["id"] for each in squatter.api.get("/v1/projects")["data"]] == [outsider.project.id]
    listed = api.get(f"members/{member['id']}")
    assert listed["is_pending"] and "invitation_url" not in listed


def test_a_sign_in_link_hands_the_account_to_the_owner_of_the_address(api, project, squatter, client):
    add(api)
    link = f"/sign-in/{create_sign_in_token(user=squatter.user)}"

    assert "ends the account" in client.get(link).text
    client.post(link)

    assert enters(client, project) and not enters(squatter, project)
    squatter.api.get("agents", expect=401)
    assert Client().post("/sign-in", {"email": MEI, "password": NEWCOMER["password"]}).status_code == 422


def test_one_projects_link_opens_no_other_that_added_the_address(api, project, outsider, client):
    ours, theirs = add(api), add(outsider.api)

    client.post(link_of(theirs), NEWCOMER)
    assert enters(client, outsider.project) and not enters(client, project)

    client.post(link_of(ours))
    assert enters(client, project)


def test_a_verified_account_is_added_at_once_and_keeps_its_keys(api, project):
    mei = ApiClient(create_account_key(user=ensure_user(MEI), name="Mine")[1], project.id)

    member = add(api)
    Client().post(f"/sign-in/{create_sign_in_token(user=ensure_user(MEI))}")

    assert (member["is_pending"], member["invitation_url"]) == (False, None)
    mei.get("agents")


def test_no_invitation_opens_a_verified_account(outsider, client):
    ensure_user(MEI)
    client.post(f"/invitations/{invite(actor=outsider.actor, email=MEI, role='viewer')[1]}", NEWCOMER)

    assert not get_user(client).is_authenticated


def test_a_pending_owner_does_not_count_as_the_last_one(api, owner):
    add(api, "owner")

    assert api.delete(f"members/{owner.user.id}", expect=409)["error"]["code"] == "LAST_OWNER"


def test_a_pending_member_joins_with_the_role_last_given(api, actor, client):
    member = add(api, "admin")
    api.patch(f"members/{member['id']}", {"role": "reviewer"})
    assert "invited as reviewer" in client.get(link_of(member)).text

    client.post(f"/invitations/{invite(actor=actor, email=MEI, role='viewer')[1]}", NEWCOMER)

    joined = api.get(f"members/{member['id']}")
    assert (joined["role"], joined["is_pending"]) == ("viewer", False)


def test_someone_who_only_lost_their_password_may_keep_their_keys_and_is_led_to_a_new_one(viewer, client):
    set_password(user=viewer.user, password="the one that was lost")
    script, link = viewer.api, f"/sign-in/{create_sign_in_token(user=viewer.user)}"
    assert f"ends in {script.token[-4:]}" in client.get(link).text

    assert client.post(link, {"keep_keys": "on"})["Location"] == "/account/password"

    script.get("agents")
