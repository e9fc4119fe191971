from datetime import timedelta
from urllib.parse import urlsplit

import pytest
import time_machine
from django.contrib.auth import get_user

from naturali.core import clock
from naturali.projects.models import Invitation
from naturali.projects.services.accounts import ensure_user
from tests.support.api import ApiClient

NEWCOMER = {"name": "Mei", "password": "correct horse battery"}


def invite(admin, email):
    response = admin.client.post(
        f"/p/{admin.project.id}/settings/people", {"email": email, "role": "reviewer"}
    )
    return urlsplit(response.context["link"]).path


def role_of(project, email):
    return project.memberships.filter(user__email=email).values_list("role", flat=True).first()


def test_a_newcomer_joins_with_a_name_and_a_password(client, admin, project):
    link = invite(admin, "mei@example.com")

    assert "Join Shop" in client.get(link).text
    assert client.post(link, NEWCOMER)["Location"] == f"/p/{project.id}/"
    assert (get_user(client).name, role_of(project, "mei@example.com")) == ("Mei", "reviewer")
    assert client.get(link).status_code == 404


def test_a_weak_password_keeps_the_invitation(client, admin):
    link = invite(admin, "mei@example.com")

    assert "too short" in client.post(link, NEWCOMER | {"password": "mei"}).text
    assert client.post(link, NEWCOMER).status_code == 302


def test_an_existing_account_must_sign_in_to_accept(client, admin, outsider, project):
    link = invite(admin, outsider.user.email)

    assert client.post(link, NEWCOMER)["Location"] == f"/sign-in?next={link}"
    assert role_of(project, outsider.user.email) is None
    outsider.client.post(link)
    assert role_of(project, outsider.user.email) == "reviewer"


def test_a_revoked_link_no_longer_works(client, admin, project):
    link = invite(admin, "mei@example.com")
    [invitation] = admin.client.get(f"/p/{project.id}/settings/people").context["invitations"]

    admin.client.post(f"/p/{project.id}/settings/invitations/{invitation.id}/revoke")

    assert client.get(link).status_code == 404


def add_pending(api, email, role="admin"):
    return urlsplit(api.post("members", {"email": email, "role": role})["invitation_url"]).path


@pytest.mark.parametrize(("method", "body"), [("DELETE", None), ("PATCH", {"role": "member"})])
def test_an_admins_invitations_end_with_their_right_to_invite(client, api, admin, project, method, body):
    theirs = [invite(admin, "mei@example.com"), add_pending(admin.api, "alias@example.com")]
    anothers = add_pending(api, "li@example.com")

    api.call(method, f"members/{admin.user.id}", body)

    assert [client.get(link).status_code for link in [*theirs, anothers]] == [404, 404, 200]
    assert role_of(project, "alias@example.com") is None


def test_an_owner_who_becomes_an_admin_keeps_the_invitations_that_an_admin_may_make(client, api, admin):
    api.patch(f"members/{admin.user.id}", {"role": "owner"})
    links = [add_pending(admin.api, f"new-{role}@example.com", role) for role in ("owner", "admin")]

    api.patch(f"members/{admin.user.id}", {"role": "admin"})

    assert [client.get(link).status_code for link in links] == [404, 200]


def test_a_keys_invitations_end_with_it(client, api, project):
    key = api.post("api-keys", {"name": "Leaked", "role": "admin"})
    link = add_pending(ApiClient(key["token"], project.id), "mei@example.com")

    api.delete(f"api-keys/{key['id']}")

    assert client.get(link).status_code == 404


def test_a_revoked_invitation_does_not_come_into_force_when_its_address_is_verified(api, admin, project):
    add_pending(api, "mei@example.com")
    admin.client.post(f"/p/{project.id}/settings/invitations/{Invitation.objects.get().id}/revoke")

    ensure_user("mei@example.com")

    assert role_of(project, "mei@example.com") is None


def test_an_admin_can_neither_replace_nor_revoke_an_owners_invitation(client, api, admin, project):
    link, settings = add_pending(api, "mei@example.com", "owner"), f"/p/{project.id}/settings"

    replaced = admin.client.post(f"{settings}/people", {"email": "mei@example.com", "role": "viewer"})
    revoked = admin.client.post(f"{settings}/invitations/{Invitation.objects.get().id}/revoke")

    assert (replaced.status_code, revoked.status_code) == (403, 403)
    assert "invited as owner" in client.get(link).text


def test_a_member_is_not_invited_again(admin, viewer, project):
    page = admin.client.post(
        f"/p/{project.id}/settings/people", {"email": viewer.user.email, "role": "admin"}
    )

    assert (page.status_code, "is already a member" in page.text) == (409, True)


def test_a_pending_member_is_listed_only_as_invited_also_once_the_link_has_expired(api, admin, project):
    add_pending(api, "mei@example.com")

    with time_machine.travel(clock.now() + timedelta(days=8)):
        page = admin.client.get(f"/p/{project.id}/settings/people").text

    members, _, invited = page.partition("Invited, not joined yet")
    assert "mei@example.com" not in members
    assert all(words in invited for words in ("mei@example.com", "Link expired", "New link"))


def test_a_link_lasts_a_week(client, admin):
    link = invite(admin, "mei@example.com")

    with time_machine.travel(clock.now() + timedelta(days=7, seconds=1)):
        assert client.post(link, NEWCOMER).status_code == 404
