import pytest
from django.db.models.signals import post_delete

from naturali.core.errors import Forbidden, NotFound
from naturali.projects.models import ApiKey, Project, Secret
from naturali.projects.services import invitations
from naturali.turns.models import Generation
from tests.support.api import ApiClient


def test_a_key_is_shown_once_stored_hashed_and_dies_with_its_row(api, project):
    key = api.post("api-keys", {"name": "Reader", "role": "viewer"}, expect=201)
    assert key["token"].startswith("nat_sk_")
    assert "token" not in api.get("api-keys")["data"][0]
    assert key["token"] not in str(list(ApiKey.objects.values()))
    reader = ApiClient(key["token"], project.id)
    assert [each["id"] for each in reader.get("/v1/projects")["data"]] == [project.id]
    reader.post("agents", expect=403)
    reader.post("/v1/projects", {"name": "Mine"}, expect=403)
    api.delete(f"api-keys/{key['id']}", expect=204)
    reader.get("agents", expect=401)


def test_nobody_grants_or_touches_a_role_above_their_own(admin, owner, member):
    admin.api.post("api-keys", {"name": "k", "role": "owner"}, expect=403)
    admin.api.post("members", {"email": "new@example.com", "role": "owner"}, expect=403)
    admin.api.delete(f"members/{owner.user.id}", expect=403)
    member.api.post("members", {"email": "new@example.com", "role": "viewer"}, expect=403)
    assert admin.api.patch(f"members/{member.user.id}", {"role": "admin"})["role"] == "admin"


def test_the_last_owner_stays(api, owner):
    assert (
        api.patch(f"members/{owner.user.id}", {"role": "admin"}, expect=409)["error"]["code"] == "LAST_OWNER"
    )
    assert api.get(f"members/{owner.user.id}")["role"] == "owner"


def test_an_invitation_cannot_take_over_an_account_that_reaches_another_project(actor, outsider):
    _, token = invitations.invite(actor=actor, email=outsider.user.email, role="viewer")
    with pytest.raises(Forbidden):
        invitations.accept_invitation(token=token, user=None, password="a long new password")
    invitations.accept_invitation(token=token, user=outsider.user)
    with pytest.raises(NotFound):
        invitations.accept_invitation(token=token, user=outsider.user)


def test_a_secret_is_encrypted_never_returned_and_kept_while_in_use(api):
    secret = api.post("secrets", {"name": "Key", "value": "hunter2-hunter2"})
    assert secret["has_value"] and "value" not in secret
    assert "hunter2" not in Secret.objects.get().encrypted_value
    api.post(
        "ai-providers", {"name": "p", "provider": "openai", "default_model": "m", "secret_id": secret["id"]}
    )
    assert api.delete(f"secrets/{secret['id']}", expect=409)["error"]["code"] == "SECRET_HAS_DEPENDENTS"


def test_only_the_owner_deletes_a_project_with_all_that_it_holds(api, admin, hosted_agent, provider, play):
    assert (
        api.patch(api.base, {"default_ai_provider_id": provider.id})["default_ai_provider_id"] == provider.id
    )
    play().call("lookup_order", {"order_id": "A"})
    admin.api.delete(api.base, expect=403)
    api.delete(api.base, expect=204)
    assert api.get("/v1/projects")["total"] == 0


@pytest.mark.django_db(transaction=True)
def test_a_project_that_gains_a_turn_while_it_is_deleted_stays_whole_and_says_why(api, agent):
    def begin_a_turn(**_):
        Generation.objects.create(project_id=agent.project_id, agent_id=agent.id, trace_id="late")

    post_delete.connect(begin_a_turn, sender=Project)
    try:
        refusal = api.delete(api.base, expect=409)
    finally:
        post_delete.disconnect(begin_a_turn, sender=Project)
    assert "in use" in refusal["error"]["message"]
    assert api.get(f"agents/{agent.id}")["name"] == agent.name
