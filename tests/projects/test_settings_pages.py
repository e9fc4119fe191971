import pytest
from django.utils.html import strip_tags

from naturali.agents.models import Provider
from naturali.agents.selectors import default_provider
from naturali.agents.services.providers import create_provider
from naturali.core.crypto import decrypt
from naturali.projects.models import ApiKey, Project, Secret
from naturali.projects.services.invitations import invite
from naturali.projects.services.keys import create_project_key
from naturali.projects.services.members import add_member
from naturali.projects.services.secrets import create_secret
from tests.support.http import failure

GENERAL = {"name": "Renamed", "judge_sample_rate": "12.5", "trace_retention_days": "30"}
PROVIDER = {
    "name": "Local",
    "provider": "custom",
    "default_model": "small",
    "secret_id": "new",
    "api_key": "sk-hush",
}


@pytest.fixture
def url(project):
    return f"/p/{project.id}/settings"


def test_an_admin_saves_the_general_settings(admin, project, provider, url):
    admin.client.post(url, GENERAL | {"default_ai_provider_id": provider.id, "synthesis_adds_rules": "on"})

    project.refresh_from_db()
    assert (project.name, project.judge_sample_rate, project.trace_retention_days) == ("Renamed", 0.125, 30)
    assert project.synthesis_adds_rules
    assert default_provider(project.id) == provider
    assert 'value="12.5"' in admin.client.get(url).text


@pytest.mark.parametrize(
    ("path", "data"), [("", GENERAL), ("/people", {"email": "a@example.com", "role": "viewer"})]
)
def test_a_member_reads_settings_but_cannot_post_them(member, url, path, data):
    assert member.client.get(url + path).status_code == 200
    assert member.client.post(url + path, data).status_code == 403


def test_deleting_a_project_takes_its_owner_and_its_name(owner, admin, project, url):
    assert admin.client.post(f"{url}/delete", {"name": "Shop"}).status_code == 403
    assert owner.client.post(f"{url}/delete", {"name": "Shoe"}).status_code == 422
    assert owner.client.post(f"{url}/delete", {"name": "Shop"}, follow=True).status_code == 200
    assert not Project.objects.filter(pk=project.id).exists()


def test_roles_change_and_people_leave_but_the_last_owner_stays(owner, viewer, project, url):
    owner.client.post(f"{url}/people/{viewer.user.id}", {"role": "admin"})
    assert viewer.client.get(f"{url}/keys").status_code == 200

    owner.client.post(f"{url}/people/{viewer.user.id}/remove")
    assert viewer.client.get(url).status_code == 404

    refusal = owner.client.post(f"{url}/people/{owner.user.id}/remove")
    assert (refusal.status_code, project.memberships.count()) == (409, 1)
    assert "needs an owner" in refusal.text


def test_an_admin_cannot_make_an_owner_key(admin, url):
    assert admin.client.post(f"{url}/keys", {"name": "Mine", "role": "owner"}).status_code == 422
    assert not ApiKey.objects.exists()


def test_renaming_a_secret_keeps_its_value_and_no_page_shows_it(admin, url):
    admin.client.post(f"{url}/secrets/new", {"name": "Token", "value": "hush-hush"})
    clash = admin.client.post(f"{url}/secrets/new", {"name": "Token", "value": "hush-hush"})
    edit = f"{url}/secrets/{Secret.objects.get().id}"
    listing = admin.client.post(edit, {"name": "Shop token", "value": ""}, follow=True)

    assert (clash.status_code, list(clash.context["form"].errors)) == (409, ["name"])
    assert decrypt(Secret.objects.get(name="Shop token").encrypted_value) == "hush-hush"
    assert "hush-hush" not in clash.text + listing.text + admin.client.get(edit).text


def test_a_provider_is_added_with_a_pasted_key_and_tested(admin, project, model, url):
    admin.client.post(f"{url}/providers/new", PROVIDER | {"base_url": model.url, "make_default": "on"})
    test = f"{url}/providers/{default_provider(project.id).id}/test"
    model.say("Hello", failure(401, "Incorrect API key"))

    assert "The model answered “Hello”" in admin.client.post(test).text
    assert model.received[0].headers["Authorization"] == "Bearer sk-hush"
    assert "Incorrect API key" in admin.client.post(test).text


def test_a_refused_provider_leaves_no_secret_behind(admin, url):
    response = admin.client.post(f"{url}/providers/new", PROVIDER | {"base_url": "localhost:8080"})

    assert (response.status_code, list(response.context["form"].errors)) == (422, ["base_url"])
    assert not Secret.objects.exists()


def test_a_provider_in_use_names_its_agent_and_stays(admin, hosted_agent, provider, url):
    response = admin.client.post(f"{url}/providers/{provider.id}/delete")

    assert (response.status_code, Provider.objects.count()) == (409, 1)
    assert "still used by the agent “Hosted”" in response.text


def test_the_audit_log_reads_as_sentences_and_can_be_searched(owner, actor, url):
    invite(actor=actor, email="mei@example.com", role="viewer")
    create_project_key(actor=actor, name="Web shop", role="agent")

    def read(query):
        return " ".join(strip_tags(owner.client.get(f"{url}/audit?q={query}").text).split())

    assert "Owner created the API key Web shop Role: agent" in read("")
    assert "Owner invited mei@example.com" in read("mei")
    assert "Web shop" not in read("mei")


@pytest.mark.parametrize("path", ["people", "keys", "secrets", "providers", "audit"])
def test_a_list_takes_as_many_queries_for_50_rows_as_for_2(owner, actor, url, count_queries, path):
    def add(numbers):
        for name in map("n{}".format, numbers):
            if path == "people":
                add_member(actor=actor, email=f"{name}@example.com", role="viewer")
            elif path == "keys":
                create_project_key(actor=actor, name=name, role="agent")
            elif path == "providers":
                create_provider(
                    actor=actor, fields={"name": name, "provider": "ollama", "default_model": "m"}
                )
            else:
                create_secret(actor=actor, fields={"name": name, "value": "v"})
        return count_queries(owner, f"{url}/{path}")

    assert add(range(2)) == add(range(2, 50))
