from importlib import import_module

import pytest
from django.apps import apps

from naturali.projects.models import ApiKey, Membership
from tests.support.api import ApiClient


@pytest.fixture
def make_key(project):
    def make_key(maker, role):
        key = maker.post("api-keys", {"name": f"The {role} key", "role": role})
        return key["id"], ApiClient(key["token"], project.id)

    return make_key


def roles_left():
    return sorted(ApiKey.objects.exclude(project=None).values_list("role", flat=True))


def test_a_key_shows_its_maker(owner, admin, make_key):
    first_id, first = make_key(admin.api, "admin")
    make_key(first, "viewer")
    made = [(key["created_by"], key["created_by_name"]) for key in owner.api.get("api-keys")["data"]]
    assert made == [(first_id, "The admin key"), (admin.user.id, "Admin")]
    assert "Belongs to Admin" in owner.client.get(f"/p/{owner.project.id}/settings/keys").text


def test_removal_revokes_their_keys_and_those_keys_keys_but_not_an_agents(api, admin, make_key):
    first_id, first = make_key(admin.api, "admin")
    _, second = make_key(first, "admin")
    for role in ("agent", "viewer", "reviewer", "member"):
        make_key(second, role)
    second.delete(f"api-keys/{first_id}", expect=204)
    make_key(api, "owner")

    api.delete(f"members/{admin.user.id}", expect=204)
    second.get("agents", expect=401)
    assert roles_left() == ["agent", "owner"]


def test_a_lower_role_revokes_only_what_it_could_not_make(api, admin, make_key):
    member = f"members/{admin.user.id}"
    api.patch(member, {"role": "owner"})
    make_key(admin.api, "owner"), make_key(admin.api, "admin"), make_key(admin.api, "agent")
    api.patch(member, {"role": "admin"})
    assert roles_left() == ["admin", "agent"]
    api.patch(member, {"role": "member"})
    assert roles_left() == ["agent"]


def test_a_key_that_the_owner_keeps_becomes_theirs(api, owner, admin, make_key):
    kept_id, kept = make_key(admin.api, "member")
    make_key(admin.api, "admin")
    api.delete(f"members/{admin.user.id}?keep_key_ids=key_mistyped", expect=404)
    assert roles_left() == ["admin", "member"]

    api.delete(f"members/{admin.user.id}?keep_key_ids={kept_id}", expect=204)
    kept.get("agents", expect=200)
    (key,) = api.get("api-keys")["data"]
    assert (key["created_by_name"], key["keeper_id"]) == ("Admin", owner.user.id)


def test_only_another_owner_keeps_keys(api, admin, make_key):
    member, keep = f"members/{admin.user.id}", {"keep_key_ids": [make_key(admin.api, "admin")[0]]}
    admin.api.patch(member, {"role": "viewer", **keep}, expect=403)
    api.patch(member, {"role": "owner"})
    admin.api.patch(member, {"role": "viewer", **keep}, expect=403)
    api.patch(member, {"role": "viewer", **keep}, expect=200)
    assert roles_left() == ["admin"]


@pytest.mark.parametrize("demotes", [False, True])
def test_the_page_lists_the_keys_first_and_keeps_those_ticked(owner, admin, make_key, demotes):
    kept_id, _ = make_key(admin.api, "member")
    make_key(admin.api, "admin"), make_key(admin.api, "agent")
    url = f"/p/{owner.project.id}/settings/people/{admin.user.id}"
    url = owner.client.post(url, {"role": "viewer"}).url if demotes else f"{url}/remove"
    asked = owner.client.get(url).text
    assert "The admin key" in asked and "The agent key" not in asked
    assert "keep_key_ids" not in admin.client.get(url).text

    owner.client.post(url, {"keep_key_ids": [kept_id]})
    assert roles_left() == ["agent", "member"]
    assert not Membership.objects.filter(role="admin").exists()


def test_older_keys_get_their_maker_from_the_audit_log(owner, admin, make_key):
    first_id, first = make_key(admin.api, "admin")
    _, second = make_key(first, "admin")
    second.delete(f"api-keys/{first_id}", expect=204)
    ApiKey.objects.update(created_by="", created_by_name="", keeper=None)
    Membership.objects.filter(user=admin.user).delete()

    import_module("naturali.projects.migrations.0003_key_makers_from_audit_log").name_makers(apps, None)
    key = ApiKey.objects.get(role="admin")
    assert (key.created_by, key.created_by_name, key.keeper) == (first_id, "The admin key", admin.user)
    assert "Left the project" in owner.client.get(f"/p/{owner.project.id}/settings/keys").text
