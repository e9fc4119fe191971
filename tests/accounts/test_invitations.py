from urllib.parse import urlsplit

from django.contrib.auth import get_user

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
