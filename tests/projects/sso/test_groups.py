from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth import get_user
from django.utils import timezone

from naturali.projects.models import ApiKey, AuditEvent, Identity, Invitation, Membership
from naturali.projects.selectors.projects import user_actor
from naturali.projects.services.invitations import invite
from naturali.projects.services.keys import create_account_key, create_project_key
from naturali.projects.services.members import remove_member
from tests.support.api import ApiClient

LEADS = "cn=leads,ou=groups,dc=example"


@pytest.fixture(autouse=True)
def groups(sso, project):
    sso.set(
        OIDC_GROUPS=f"{LEADS}={project.id}:admin; support={project.id}:reviewer; owners={project.id}:owner"
    )


@pytest.fixture
def ana(sso):
    return sso.person(groups=["support", LEADS, "football"])


@pytest.fixture
def user(sso, ana):
    return sso.sign_in(ana).user


def sign_in_with(sso, person, *groups):
    person.change(groups=list(groups))
    return sso.sign_in(person)


def roles(user):
    return list(user.memberships.values_list("role", "group"))


def test_the_highest_group_gives_the_role_and_the_page_and_api_name_it(user, owner):
    assert roles(user) == [("admin", LEADS)]
    assert f"Role from the group {LEADS}" in owner.client.get(f"/p/{owner.project.id}/settings/people").text
    assert owner.api.get(f"members/{user.id}")["group"] == LEADS
    assert owner.api.get(f"members/{owner.user.id}")["group"] is None


def test_one_group_can_give_roles_in_several_projects_and_a_missing_one_is_logged(
    sso, ana, project, outsider, caplog
):
    sso.set(
        OIDC_GROUPS=f"support={project.id}:member;support={outsider.project.id}:viewer;support=proj_0:owner"
    )

    assert sorted(roles(sso.sign_in(ana).user)) == [("member", "support"), ("viewer", "support")]
    assert "proj_0, which does not exist" in caplog.text


def test_a_missing_project_is_logged_also_when_it_costs_someone_their_way_in(sso, caplog):
    sso.set(OIDC_GROUPS="nurses=proj_0:reviewer")

    assert sso.sign_in(sso.person("new@example.com", groups=["nurses"])).user is None
    assert "proj_0, which does not exist" in caplog.text


def test_a_lost_group_demotes_and_revokes_what_the_role_gave(sso, ana, user, owner, project):
    as_admin = user_actor(user, project.id)
    create_project_key(actor=as_admin, name="Script", role="admin")
    create_project_key(actor=as_admin, name="Shop", role="agent")
    invite(actor=as_admin, email="friend@example.org", role="admin")

    sign_in_with(sso, ana, "support")

    assert roles(user) == [("reviewer", "support")]
    assert [key.name for key in ApiKey.objects.filter(project=project)] == ["Shop"]
    assert not Invitation.objects.exists()
    event = AuditEvent.objects.get(action="member.updated")
    assert (event.actor_name, event.data) == (
        "Single sign-on",
        {"role": "reviewer", "group": "support", "lost_group": LEADS},
    )
    assert f"Lost group: {LEADS}" in owner.client.get(f"/p/{project.id}/settings/audit").text


def test_losing_every_group_removes_and_refuses_and_shuts_out_other_sessions_and_keys(sso, ana, project):
    earlier = sso.sign_in(ana)
    api = ApiClient(create_account_key(user=earlier.user, name="Laptop")[1], project.id)
    create_project_key(actor=user_actor(earlier.user, project.id), name="Script", role="viewer")

    reply = sign_in_with(sso, ana)

    assert (reply.status_code, reply.user, roles(earlier.user)) == (403, None, [])
    assert earlier.client.get(f"/p/{project.id}/approvals").status_code == 404
    api.get("members", expect=404)
    assert not ApiKey.objects.filter(project=project).exists()
    assert AuditEvent.objects.get(action="member.removed").data == {"lost_group": LEADS}


def test_signing_in_with_the_same_groups_logs_nothing(sso, ana, user):
    events = AuditEvent.objects.count()

    assert sso.sign_in(ana).user == user
    assert AuditEvent.objects.count() == events


def test_a_role_given_by_hand_is_what_a_lost_group_leaves(sso, member):
    person = sso.person(member.user.email)

    seen = [
        roles(sign_in_with(sso, person, *groups).user) for groups in (["support"], [LEADS], ["owners"], [])
    ]

    assert seen == [[("member", "")], [("admin", LEADS)], [("owner", "owners")], [("member", "")]]


def test_an_invitation_counts_as_given_by_hand(sso, ana, actor):
    invite(actor=actor, email="ana@example.com", role="viewer")

    assert roles(sso.sign_in(ana).user) == [("admin", LEADS)]
    assert roles(sign_in_with(sso, ana).user) == [("viewer", "")]


def test_a_groups_role_cannot_be_lowered_by_hand(user, owner, project):
    create_project_key(actor=user_actor(user, project.id), name="Script", role="admin")

    refusal = owner.api.patch(f"members/{user.id}", {"role": "viewer"}, expect=409)
    page = owner.client.post(f"/p/{project.id}/settings/people/{user.id}", {"role": "viewer"})

    assert "ROLE_FROM_GROUP" in str(refusal)
    assert (page.status_code, "take them out of the group" in page.text) == (409, True)
    assert roles(user) == [("admin", LEADS)]


def test_saving_the_same_role_does_not_make_it_outlive_the_group(sso, ana, user, api):
    api.patch(f"members/{user.id}", {"role": "admin"})
    sign_in_with(sso, ana)

    assert roles(user) == []


def test_a_role_that_is_raised_by_hand_stays(sso, ana, user, api):
    api.patch(f"members/{user.id}", {"role": "owner"})
    sign_in_with(sso, ana)

    assert roles(user) == [("owner", "")]


def test_removing_works_at_once_and_warns_that_the_group_brings_them_back(sso, ana, user, owner, project):
    path = f"/p/{project.id}/settings/people/{user.id}/remove"
    assert "signing in brings them back" in owner.client.get(path).text
    owner.client.post(path)

    assert roles(user) == []
    assert roles(sso.sign_in(ana).user) == [("admin", LEADS)]


def test_even_the_last_owner_loses_the_role_and_the_project_can_still_be_run(
    sso, ana, owner, admin, viewer, superadmin, caplog
):
    user = sign_in_with(sso, ana, "owners").user
    remove_member(actor=owner.actor, user_id=owner.user.id)

    sign_in_with(sso, ana, "support")

    assert roles(user) == [("reviewer", "support")]
    assert "has no owner" in caplog.text
    admin.api.delete(f"members/{viewer.user.id}")
    superadmin.api.patch(f"members/{admin.user.id}", {"role": "owner"})
    assert Membership.objects.get(role="owner").user == admin.user


def test_a_group_that_the_operator_takes_out_is_lost(sso, ana, user, project):
    sso.set(OIDC_GROUPS=f"support={project.id}:viewer")

    assert roles(sso.sign_in(ana).user) == [("viewer", "support")]


def test_with_no_groups_set_at_all_roles_stay_and_can_be_lowered(sso, ana, user, api):
    sso.set(OIDC_GROUPS="")

    assert roles(sign_in_with(sso, ana).user) == [("admin", LEADS)]
    assert api.patch(f"members/{user.id}", {"role": "viewer"})["group"] is None


def test_a_session_ends_after_its_hours_however_much_it_is_used(sso, ana):
    browser, start = sso.sign_in(ana).client, timezone.now()

    with time_machine.travel(start + timedelta(hours=11)):
        browser.get("/sso/start")  # saves the session
        assert get_user(browser).is_authenticated
    with time_machine.travel(start + timedelta(hours=12, seconds=1)):
        assert not get_user(browser).is_authenticated


def test_account_keys_pause_until_the_next_sign_in_and_other_keys_do_not(sso, ana, project, owner):
    sso.set(OIDC_KEY_DAYS="7")
    first = sso.sign_in(ana)
    api = ApiClient(create_account_key(user=first.user, name="Laptop")[1], project.id)
    token = create_project_key(actor=user_actor(first.user, project.id), name="CI", role="viewer")[1]
    assert "for 7 days" in first.client.get("/account/keys").text
    api.get("members")
    Identity.objects.update(confirmed_at=timezone.now() - timedelta(days=7))  # the provider's clock is real

    assert "paused until its holder signs in again" in str(api.get("members", expect=401))
    ApiClient(token, project.id).get("members")
    owner.api.get("members")
    sso.sign_in(ana)
    api.get("members")


def test_the_operator_can_let_account_keys_last(sso, user, project):
    sso.set(OIDC_KEY_DAYS="0")
    api = ApiClient(create_account_key(user=user, name="Laptop")[1], project.id)

    with time_machine.travel(timezone.now() + timedelta(days=400)):
        api.get("members")
