import pytest

from memory.models import MemoryStore
from naturali.agents.models import Agent
from naturali.agents.services.agents import create_agent, update_agent
from naturali.agents.services.tools import create_tool

MINIMAL = {"name": "Helper", "max_steps": "20", "rule_writing": "propose"}


@pytest.fixture
def url(project):
    return f"/p/{project.id}/agents"


def test_a_member_sets_up_a_hosted_agent_with_tools_and_memory(member, actor, provider, url):
    tool = create_tool(actor=actor, fields={"name": "lookup", "type": "client"})
    store = MemoryStore.objects.create(project=member.project, name="Customers")
    data = {
        "ai_provider_id": provider.id,
        "tool_ids": [tool.id],
        "memory_store_ids": [store.id],
        "min_score": "0",
    }

    page = member.client.post(
        f"{url}/new", MINIMAL | data | {"instructions": "Be kind.\r\nBe brief."}, follow=True
    )

    agent = Agent.objects.get()
    assert (agent.ai_provider, list(agent.tools.all())) == (provider, [tool])
    assert agent.instructions == "Be kind.\nBe brief."
    assert agent.knowledge_config == {"memory_store_ids": [store.id], "min_score": 0}
    assert "Customers" in page.text


def test_editing_keeps_what_only_the_api_can_set(owner, actor, agent, url):
    update_agent(
        actor=actor, agent_id=agent.id, fields={"knowledge_config": {"tags": {"a": "b"}, "limit": 3}}
    )

    owner.client.post(f"{url}/{agent.id}/edit", MINIMAL | {"include_documents": "False"})

    agent.refresh_from_db()
    assert (agent.name, agent.knowledge_config) == (
        "Helper",
        {"tags": {"a": "b"}, "include_documents": False},
    )


def test_a_taken_name_is_refused_and_the_input_is_kept(owner, agent, url):
    response = owner.client.post(
        f"{url}/new", MINIMAL | {"name": agent.name, "instructions": "A long prompt"}
    )

    assert (response.status_code, list(response.context["form"].errors)) == (409, ["name"])
    assert "A long prompt" in response.text


def test_another_projects_tool_cannot_be_chosen(owner, outsider, url):
    foreign = create_tool(actor=outsider.actor, fields={"name": "theirs", "type": "client"})

    assert owner.client.post(f"{url}/new", MINIMAL | {"tool_ids": [foreign.id]}).status_code == 422


def test_the_agent_page_shows_its_turns_to_a_viewer_who_cannot_change_it(viewer, agent, play, url):
    turn = play("Where is my tent?").reply()

    page = viewer.client.get(f"{url}/{agent.id}").text

    assert "Where is my tent?" in page
    assert turn.trace_id in page
    assert f"{agent.id}/edit" not in page
    assert viewer.client.post(f"{url}/{agent.id}/delete").status_code == 403


def test_an_agent_is_deleted_only_by_the_post(owner, agent, url):
    owner.client.get(f"{url}/{agent.id}/delete")
    assert Agent.objects.exists()

    owner.client.post(f"{url}/{agent.id}/delete")
    assert not Agent.objects.exists()


def test_the_list_takes_as_many_queries_for_50_agents_as_for_2(owner, actor, provider, url, count_queries):
    def add(count):
        for _ in range(count):
            create_agent(actor=actor, fields={"ai_provider_id": provider.id})
        return count_queries(owner, url)

    assert add(2) == add(48)
