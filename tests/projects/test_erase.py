from functools import partial

import pytest
from django.apps import apps

from tests.support.http import call, calls

ASK = {
    "trigger": {"type": "tool", "tools": ["issue_refund"]},
    "action": "Refunds need approval.",
    "mode": "approve",
}


def tables_holding(word):
    return sorted(
        model._meta.label for model in apps.get_models() if word in str(list(model._base_manager.values()))
    )


@pytest.fixture
def visit(api, agent, play, endpoint):
    """A customer who leaves their name in every kind of record."""
    store = api.post("memory-stores", {"name": "Customers"})["id"]
    handler = api.post("tools", {"name": "extract", "execute": {"url": endpoint.url}})["id"]
    api.post(
        "memory-rules", {"memory_store_id": store, "on": "agents.generation.completed", "tool_id": handler}
    )
    api.patch(f"agents/{agent.id}", {"knowledge_config": {"memory_store_ids": [store]}})
    agent.refresh_from_db()
    api.post("rules", ASK)
    api.post("webhooks", {"url": endpoint.url})
    endpoint.answer = lambda request: {"facts": request.json.get("transcript", "").splitlines()[:1]}

    def visit(name, **owner):
        history = [
            calls(call("lookup_order", {"order_id": name})),
            {"role": "user", "content": f"I am {name}"},
        ]
        turn = play(
            history, end_user=name, metadata={"who": name}, conversation=f"c{len(name)}{owner}", **owner
        )
        turn.call("lookup_order", {"order_id": name}, {"owner": name})
        turn.call("remember_rule", {"text": f"Always call me {name}"})
        turn.call("issue_refund", {"order_id": name, "amount": 5})
        return turn.reply(f"Hello {name}")

    return visit


def test_nothing_of_hers_is_left_or_comes_back_and_others_are_intact(api, visit, run_jobs):
    visit("anastasia"), visit("benedikt")
    run_jobs()
    queued = visit("anastasia")
    assert {"memory.Memory", "approvals.Approval", "wiki.ProceduralRule"} <= set(tables_holding("anastasia"))
    his = tables_holding("benedikt")
    erased = api.post("end-users/erase", {"end_user": "anastasia"}, expect=202)
    run_jobs()
    assert (erased["turns"], erased["memories"], erased["warning"]) == (2, 1, None)
    assert tables_holding("anastasia") == []
    assert tables_holding("benedikt") == his
    assert api.get(f"traces/{queued.trace_id}")["step_count"] > 0


def test_the_same_name_in_another_tenant_is_someone_else(api, visit, run_jobs):
    theirs = visit("anastasia", tenant="acme")
    run_jobs()
    before = tables_holding("anastasia")
    erased = api.post("end-users/erase", {"end_user": "anastasia"})
    assert erased["other_tenants"] == ["acme"]
    assert all(words in erased["warning"] for words in ("Nothing was stored", "still has data"))
    assert tables_holding("anastasia") == before
    assert api.get(f"generations/{theirs.id}")["output"]["content"] == "Hello anastasia"


def test_the_page_asks_an_admin_first(admin, member, project, visit):
    turn = visit("anastasia")
    url, form = f"/p/{project.id}/settings/erase", {"end_user": "anastasia"}
    assert member.client.post(url, form | {"confirm": ""}).status_code == 403
    assert "has 1 turn " in admin.client.post(url, form).text
    assert admin.api.get(f"generations/{turn.id}")["end_user"] == "anastasia"
    admin.client.post(url, form | {"confirm": ""})
    assert admin.api.get(f"generations/{turn.id}")["end_user"] is None


def test_the_page_never_reports_a_clean_slate_while_the_name_has_data(admin, api, project):
    for tenant in ("acme", "globex"):
        api.post("rules", {"text": "Always be brief.", "scope": {"end_user": "ana", "tenant": tenant}})
    send = partial(admin.client.post, f"/p/{project.id}/settings/erase", follow=True)
    found = send({"end_user": "ana"}).text
    assert all(words in found for words in ("Nothing is stored for ana without a tenant", "ana of acme"))
    assert 'name="confirm"' not in found
    left = send({"end_user": "ana", "tenant": "acme", "confirm": ""}).text
    assert all(words in left for words in ("Only ana of acme was erased", "ana of globex"))
    assert "The customer was erased" in send({"end_user": "ana", "tenant": "globex", "confirm": ""}).text
    assert "Nothing is stored for ana." in send({"end_user": "ana"}).text


def test_a_rule_that_the_team_saved_from_her_request_stays_and_is_pointed_out(admin, api, project, visit):
    item = visit("anastasia").calls.get(name="issue_refund").approval_id
    api.post(f"approvals/{item}/reject", {"reason": "Refunds over $2 need a receipt"})
    rule = api.post(f"approvals/{item}/save-as-rule")
    page = admin.client.post(f"/p/{project.id}/settings/erase", {"end_user": "anastasia", "confirm": ""}).text
    assert all(words in page for words in ("was erased", "Rules to check", rule["id"]))
    assert api.get(f"rules/{rule['id']}")["status"] == "active"


def test_her_conversation_is_not_imported_again(api, agent):
    messages = [{"role": "user", "content": "I am anastasia"}, {"role": "assistant", "content": "Hello"}]
    log = {"agent_id": agent.id, "conversations": [{"id": "+4712", "end_user": "ana", "messages": messages}]}
    api.post("conversations/import", log)
    api.post("end-users/erase", {"end_user": "ana"})
    assert api.post("conversations/import", log)["skipped"] == 1
    assert tables_holding("anastasia") == tables_holding("+4712") == []


def test_her_conversation_cannot_go_on_without_an_owner(api, agent, visit):
    conversation_id = visit("anastasia").conversation_id
    api.post("end-users/erase", {"end_user": "anastasia"})
    body = {
        "agent_id": agent.id,
        "conversation_id": conversation_id,
        "messages": [{"role": "user", "content": "Hi"}],
    }
    assert api.post("turns", body, expect=409)["error"]["code"] == "CONVERSATION_CLOSED"
