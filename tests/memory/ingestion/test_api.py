import pytest

from memory.services.stores import create_store, delete_store
from naturali.agents.services.agents import create_agent, delete_agent
from naturali.agents.services.tools import create_tool, delete_tool
from naturali.core.errors import Conflict
from tests.support.http import Raw

COMPLETED, ON_MESSAGE = "agents.generation.completed", "conversations.message.generated"
UNSET = dict.fromkeys(
    ["agent_id", "tool_id", "action", "preset_parameters", "prompt", "ai_provider_id", "model"]
)


@pytest.fixture
def post(api, store):
    def post(expect=201, **fields):
        return api.post(
            "memory-rules", {"memory_store_id": store.id, "on": COMPLETED, **fields}, expect=expect
        )

    return post


def test_add_a_rule_read_the_stores_policy_and_turn_it_off(member, actor, store, agent, post):
    api = member.api
    post(memory_store_id=create_store(actor=actor, fields={"name": "Other"}).id)
    body = {"memory_store_id": store.id, "on": COMPLETED, "source_agent_ids": [agent.id]}
    rule = api.post("memory-rules", body, expect=201)
    generated = {name: rule[name] for name in ("id", "created_at", "updated_at")}
    assert rule == body | UNSET | generated | {"project_id": store.project_id, "enabled": True}
    assert rule["id"].startswith("mrule_")
    assert api.get(f"memory-rules?memory_store_id={store.id}")["data"] == [rule]
    off = api.patch(f"memory-rules/{rule['id']}", {"enabled": False})
    assert off == rule | {"enabled": False, "updated_at": off["updated_at"]}
    api.delete(f"memory-rules/{rule['id']}", expect=204)
    assert api.get("memory-rules")["total"] == 1


def test_fields_that_do_not_go_together_are_refused(actor, post, agent, tool, provider, store):
    client_tool = create_tool(actor=actor, fields={"name": "confirm", "type": "client"})
    for fields in [
        {"agent_id": agent.id, "tool_id": tool.id},
        {"action": "find"},
        {"agent_id": agent.id, "preset_parameters": {}},
        {"on": "agents.generation.started"},
        {"on": ON_MESSAGE},
        {"tool_id": tool.id, "prompt": "Find facts."},
        {"agent_id": agent.id, "model": "small"},
        {"agent_id": agent.id, "ai_provider_id": provider.id},
        {"tool_id": client_tool.id},
    ]:
        assert post(400, **fields)["error"]["code"] == "MEMORY_RULE_VALIDATION_FAILED", fields
    assert not store.rules.exists()


def test_a_bad_or_foreign_id_is_named(api, post, outsider):
    foreign = create_agent(actor=outsider.actor, fields={"name": "Theirs"}).id
    for fields, code in [
        ({"agent_id": foreign}, "AGENT_NOT_FOUND"),
        ({"source_agent_ids": [foreign]}, "AGENT_NOT_FOUND"),
        ({"tool_id": "tool_x"}, "TOOL_NOT_FOUND"),
        ({"ai_provider_id": "aip_x"}, "AI_PROVIDER_NOT_FOUND"),
    ]:
        assert post(400, **fields)["error"]["code"] == code
    theirs = create_store(actor=outsider.actor, fields={"name": "Theirs"})
    post(404, memory_store_id=theirs.id)
    api.get(f"memory-rules?memory_store_id={theirs.id}", expect=404)


def test_an_update_is_judged_as_the_rule_would_stand(api, post, tool, store):
    path = f"memory-rules/{post(prompt='Find facts.', source_agent_ids=[])['id']}"
    api.patch(path, {"tool_id": tool.id}, expect=400)
    rule = api.patch(path, {"tool_id": tool.id, "prompt": None, "on": ON_MESSAGE})
    assert (rule["prompt"], rule["source_agent_ids"]) == (None, [])
    api.patch(path, {"tool_id": None}, expect=400)
    assert api.patch(path, {"source_agent_ids": None})["source_agent_ids"] is None
    moved = api.patch(path, {"memory_store_id": store.id}, expect=400)
    assert moved["error"]["meta"] == {"unknownFields": ["memory_store_id"]}


def test_deleting_the_last_source_agent_does_not_widen_the_rule(api, actor, post, agent):
    rule = post(source_agent_ids=[agent.id])
    delete_agent(actor=actor, agent_id=agent.id)
    assert api.get(f"memory-rules/{rule['id']}")["source_agent_ids"] == []


def test_a_handler_cannot_be_deleted_until_its_store_takes_the_rule_away(
    api, actor, post, agent, tool, store
):
    post(agent_id=agent.id), post(tool_id=tool.id)
    with pytest.raises(Conflict, match="memory rule"):
        delete_agent(actor=actor, agent_id=agent.id)
    with pytest.raises(Conflict, match="memory rule"):
        delete_tool(actor=actor, tool_id=tool.id)
    delete_store(actor=actor, store_id=store.id)
    assert api.get("memory-rules")["data"] == []
    delete_tool(actor=actor, tool_id=tool.id)


def test_guests_read_and_outsiders_see_nothing(post, viewer, outsider):
    path = f"memory-rules/{post()['id']}"
    viewer.api.get(path)
    viewer.api.patch(path, {"enabled": False}, expect=403)
    viewer.api.post(f"{path}/retry", expect=403)
    outsider.api.get(path, expect=404)


def test_runs_are_listed_tried_and_retried(api, post, tool, endpoint, finish, run_jobs):
    path, endpoint.answer = f"memory-rules/{post(tool_id=tool.id)['id']}", Raw("Down", 503)
    turn = finish()
    [run] = api.get(f"{path}/runs?status=failed")["data"]
    assert (run["generation_id"], run["error"]) == (turn.id, "find_facts answered 503: Down")
    endpoint.answer = ["Prefers email"]
    [fact] = api.post(f"{path}/dry-run", {"generation_id": turn.id})["facts"]
    assert (fact["content"], fact["outcome"]) == ("Prefers email", "created")
    assert api.post(f"{path}/retry", expect=202) == {"queued": 1}
    run_jobs()
    [run] = api.get(f"{path}/runs")["data"]
    assert (run["status"], run["attempts"], run["created"], run["error"]) == ("succeeded", 2, 1, None)
