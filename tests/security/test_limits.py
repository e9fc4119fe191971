import json

import pytest

from naturali.api import rates
from naturali.projects.services.keys import create_project_key
from naturali.turns import messages
from naturali.turns.messages import tool_definition, tool_message
from naturali.turns.pipeline import gate
from tests.support.api import ApiClient
from tests.support.http import call, calls

HELLO = {"role": "user", "content": "Hello"}


def test_a_key_over_its_rate_is_told_when_to_return_and_slows_no_other(api, agent_api, settings, monkeypatch):
    settings.NATURALI_RATE_LIMIT = 3
    monkeypatch.setattr(rates, "monotonic", lambda: 1000)
    replies = [api.send("GET", "agents") for _ in range(5)]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429, 429]
    assert (replies[-1]["Retry-After"], replies[-1].json()["error"]["code"]) == ("20", "RATE_LIMITED")
    agent_api.get("/v1/projects")
    monkeypatch.setattr(rates, "monotonic", lambda: 1020)
    assert [api.send("GET", "agents").status_code for _ in range(2)] == [200, 429]
    settings.NATURALI_RATE_LIMIT = 0
    api.get("agents")


@pytest.fixture
def flood(api, client, settings, monkeypatch):
    """The statuses of a stranger's requests, one more than strangers are allowed."""
    settings.NATURALI_RATE_LIMIT = 30
    monkeypatch.setattr(rates, "_allowances", {})
    monkeypatch.setattr(rates, "monotonic", lambda: 1000)
    rates._key_hashes.cache_clear()
    keys = ["Bearer nat_sk_one", "", "Basic two", "Bearer nat_sk_three"]
    return [client.get("/v1/projects", headers={"Authorization": key}).status_code for key in keys]


def test_too_many_unknown_keys_are_refused_without_a_query(flood, django_assert_num_queries):
    assert flood == [401, 401, 401, 429]
    with django_assert_num_queries(0):
        reply = ApiClient("nat_sk_four", "").send("GET", "/v1/projects")
    assert (reply["Retry-After"], reply.json()["error"]["code"]) == ("20", "RATE_LIMITED")


def test_a_stranger_locks_out_no_key_at_the_same_address(flood, api, actor, monkeypatch):
    api.get("agents")
    _, token = create_project_key(actor=actor, name="Made meanwhile", role="viewer")
    monkeypatch.setattr(rates, "monotonic", lambda: 1001)
    ApiClient(token, actor.project_id).get("agents")
    ApiClient("nat_sk_four", actor.project_id).get("agents", expect=429)


def test_a_chunked_body_is_read_like_any_other(http):
    for name in ("First", "Second on that connection"):
        body = json.dumps({"name": name}).encode()
        assert http.post("agents", content=iter([body[:5], body[5:]])).json()["name"] == name


def test_a_server_that_cannot_read_chunks_refuses_them_and_does_not_see_an_empty_body(api):
    api.post("agents", expect=411, headers={"Transfer-Encoding": "chunked"})
    assert api.get("agents")["total"] == 0


@pytest.mark.parametrize("send", [b"".join, iter], ids=["whole", "chunked"])
def test_a_body_over_20_mb_is_refused_in_the_usual_shape(http, send):
    reply = http.post("agents", content=send([b" " * 2**20] * 25))
    assert reply.status_code == 413
    assert reply.json()["error"] == {
        "code": "PAYLOAD_TOO_LARGE",
        "message": "The request body is over 20 MB.",
    }
    assert http.get("agents").json()["total"] == 0


@pytest.mark.parametrize("depth", [70, 100_000])
def test_deep_nesting_is_refused_by_name(http, depth):
    reply = http.post("turns", content=f'{{"metadata": {"[" * depth}{"]" * depth}}}')
    assert (reply.status_code, "64 levels" in reply.text) == (400, True)


def test_a_rule_still_fires_on_the_last_words_of_a_megabyte(api, agent):
    rule = api.post("rules", {"trigger": {"type": "keyword", "phrases": ["refund"]}, "action": "Be kind."})
    api.post("rules", {"trigger": {"type": "semantic", "text": "asks about tax"}, "action": "Be exact."})
    message = {"role": "user", "content": "The parcel came late. " * 50_000 + "I want a refund."}
    turn = api.post("turns", {"agent_id": agent.id, "messages": [message]})
    assert [firing["rule_id"] for firing in turn["firings"]] == [rule["id"]]


def test_the_longest_history_counts_at_the_gate(api, agent):
    check = {"type": "called_before", "tools": ["lookup"], "same_args": ["order"]}
    trigger = {"type": "tool", "tools": ["refund"]}
    api.post("rules", {"trigger": trigger, "action": "Look first.", "check": check, "mode": "block"})
    history = [HELLO]
    for n in range(messages.MAX_MESSAGES // 2 - 1):
        history += [calls(call("lookup", {"order": n}, id=str(n))), tool_message(str(n), "ok")]
    turn = api.post("turns", {"agent_id": agent.id, "messages": [*history, HELLO]})
    asked = [{"id": f"r{n}", "name": "refund", "arguments": {"order": n}} for n in (0, -1)]
    answers = [api.post(f"turns/{turn['id']}/tool-calls", each)["decision"] for each in asked]
    assert answers == ["allow", "block"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"messages": [HELLO] * 10_001}, "10,001 messages are too many; the limit is 10,000."),
        ({"tools": [tool_definition("a", "", None)] * 1001}, "1,001 tools are too many; the limit is 1,000."),
    ],
)
def test_too_many_of_a_kind_are_refused_with_the_limit(api, agent, fields, message):
    refusal = api.post("turns", {"agent_id": agent.id, "messages": [HELLO], **fields}, expect=400)
    assert refusal["error"]["message"] == message


def test_a_turn_with_too_many_calls_is_refused_and_can_still_be_completed(api, agent, monkeypatch):
    path = "turns/" + api.post("turns", {"agent_id": agent.id, "messages": [HELLO]})["id"]
    flood = {"messages": [calls(*(call("lookup") for _ in range(1001)))]}
    assert "limit is 1,000" in api.post(f"{path}/complete", flood, expect=400)["error"]["message"]
    monkeypatch.setattr(gate, "MAX_TURN_CALLS", 1)
    for id, status in (("1", 200), ("2", 400), ("1", 200)):
        api.post(f"{path}/tool-calls", {"id": id, "name": "lookup", "arguments": {}}, expect=status)
    assert api.post(f"{path}/complete", {"messages": []})["status"] == "completed"


@pytest.mark.parametrize(
    "said",
    [[HELLO, calls(call("lookup"))] * 1001, [HELLO, calls(*[call("lookup")] * 1001)]],
    ids=["turns", "calls"],
)
def test_an_endless_conversation_is_refused_before_any_of_it_is_imported(api, agent, said):
    body = {"agent_id": agent.id, "conversations": [{"id": "1", "messages": said}]}
    assert "limit is 1,000" in api.post("conversations/import", body, expect=400)["error"]["message"]
    assert api.get("conversations")["total"] == 0
