import re

import pytest
from django.test import Client


def error(api, *args, expect=400):
    return api.call(*args, expect=expect)["error"]


def test_a_missing_or_unknown_key_is_401(api):
    for headers in ({}, {"Authorization": "Bearer nat_sk_nope"}):
        reply = Client().get(f"{api.base}/agents", headers=headers)
        assert (reply.status_code, reply.json()["error"]["code"]) == (401, "UNAUTHORIZED")


def test_another_project_and_its_ids_do_not_exist(api, outsider, agent):
    assert error(outsider.api, "GET", f"{api.base}/agents", expect=404)["code"] == "RESOURCE_NOT_FOUND"
    assert error(outsider.api, "GET", f"agents/{agent.id}", expect=404)["code"] == "RESOURCE_NOT_FOUND"


def test_unknown_routes_and_methods_answer_in_the_error_shape(api):
    assert "trailing slash" in error(api, "GET", "agents/", expect=404)["message"]
    assert error(api, "DELETE", "agents", expect=405)["code"] == "METHOD_NOT_ALLOWED"


def test_ids_and_times_have_their_shapes(api):
    agent = api.post("agents", expect=201)
    assert re.fullmatch(r"agent_[A-Za-z0-9]{16}", agent["id"])
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", agent["created_at"])


def test_unknown_fields_are_named_at_every_fixed_level(api):
    body = {"id": "x", "knowledge_config": {"limt": 3}, "tool_bindings": [{"tool_id": "t", "extra": 1}]}
    refusal = error(api, "POST", "agents", body)
    assert refusal["code"] == "VALIDATION_FAILED"
    assert refusal["meta"] == {"unknownFields": ["id", "knowledge_config.limt", "tool_bindings.0.extra"]}
    assert error(api, "GET", "agents?nme=x")["meta"] == {"unknownFields": ["nme"]}


@pytest.mark.parametrize("body", [{}, {"name": None}, {"name": ""}, {"name": "  "}])
def test_an_absent_null_or_empty_required_field_is_missing(api, body):
    assert error(api, "POST", "secrets", body | {"value": "v"})["meta"] == {"missingFields": ["name"]}


@pytest.mark.parametrize("raw", ["{", "[1]", '{"name": NaN}', '{"name": 5}', "[" * 100_000, b"\xff\xfe\xfd"])
def test_a_body_that_is_not_a_usable_object_is_400(api, raw):
    headers = {"Authorization": f"Bearer {api.token}"}
    reply = Client().post(f"{api.base}/agents", raw, "application/json", headers=headers)
    assert (reply.status_code, reply.json()["error"]["code"]) == (400, "VALIDATION_FAILED")


def test_characters_that_cannot_be_stored_are_dropped(api):
    assert api.post("agents", {"name": "a\x00b\ud83dc😀"})["name"] == "abc😀"


def test_lists_are_newest_first_with_a_clamped_limit(api):
    for name in "abc":
        api.post("agents", {"name": name})
    page = api.get("agents?limit=0&offset=1")
    assert ([row["name"] for row in page.pop("data")], page) == (["b"], {"total": 3, "limit": 1, "offset": 1})
    assert api.get("agents?limit=999")["limit"] == 100


@pytest.mark.parametrize("method", ["PATCH", "PUT"])
def test_an_update_keeps_what_it_omits_and_clears_null(api, method):
    agent = api.post("agents", {"name": "a", "role": "sales", "model": "m", "knowledge_config": {"limit": 3}})
    changed = api.call(
        method, f"agents/{agent['id']}", {"role": None, "knowledge_config": {"min_score": 0.5}}
    )
    assert (changed["name"], changed["model"], changed["role"]) == ("a", "m", None)
    assert changed["knowledge_config"] == {"min_score": 0.5}


def test_an_object_in_an_update_must_be_whole(api):
    tool = api.post("tools", {"name": "t", "execute": {"url": "https://example.com", "method": "GET"}})
    assert error(api, "PATCH", f"tools/{tool['id']}", {"execute": {}})["meta"] == {
        "missingFields": ["execute.url"]
    }


def test_a_bad_id_in_a_body_names_its_kind(api):
    provider = {"name": "p", "provider": "openai", "default_model": "m", "secret_id": "sec_x"}
    assert error(api, "POST", "ai-providers", provider)["code"] == "SECRET_NOT_FOUND"
    assert error(api, "POST", "agents", {"ai_provider_id": "aip_x"})["code"] == "AI_PROVIDER_NOT_FOUND"
    assert error(api, "POST", "agents", {"tool_bindings": [{"tool_id": "x"}]})["code"] == "TOOL_NOT_FOUND"
    api.post("agents", {"knowledge_config": {"memory_store_ids": ["mstore_x"]}}, expect=404)
    assert api.get("agents")["total"] == 0


def test_a_name_is_unique_in_its_project_only(api, outsider):
    api.post("agents", {"name": "a"})
    outsider.api.post("agents", {"name": "a"})
    assert error(api, "POST", "agents", {"name": "a"}, expect=409)["code"] == "NAME_TAKEN"


@pytest.mark.parametrize(
    ("method", "path", "unknown"),
    [
        ("GET", "agents/{id}?expand=tools", "expand"),
        ("GET", "agents/{id}?limit=1", "limit"),
        ("POST", "agents?dry_run=true", "dry_run"),
        ("DELETE", "agents/{id}?dry_run=true", "dry_run"),
        ("POST", "agents/{id}/generate?wait=true&stream=true", "stream"),
    ],
)
def test_an_unknown_query_parameter_is_refused_before_anything_is_done(api, agent, method, path, unknown):
    assert error(api, method, path.format(id=agent.id))["meta"] == {"unknownFields": [unknown]}
    assert api.get("agents")["total"] == 1


def test_a_filter_with_two_values_is_refused_as_one_would_be_ignored(api):
    assert "takes one value" in error(api, "GET", "approvals?status=pending&status=approved")["message"]


def test_the_gateway_lets_openai_clients_add_their_query_parameters(api, hosted_agent, model):
    model.say("Hello.")
    body = {"messages": [{"role": "user", "content": "Hello"}]}

    assert api.post(f"agents/{hosted_agent.id}/openai/chat/completions?api-version=1", body)["choices"]
