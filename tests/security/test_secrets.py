import json
import logging

import pytest
from django.apps import apps

from tests.support.http import Raw, call, calls, failure

VALUE = "s3cr3t/k+y&z"


@pytest.fixture
def secret(api):
    return api.post("secrets", {"name": "Shop key", "value": VALUE})["id"]


@pytest.fixture
def keyed(secret, endpoint):
    placeholder = f"{{{{secret:{secret}}}}}"
    return {"url": f"{endpoint.url}/?key={placeholder}", "headers": {"X-Key": placeholder}}


@pytest.fixture
def tool(api, keyed):
    return api.post("tools", {"name": "lookup", "execute": keyed})["id"]


def everything_stored():
    return "".join(str(list(model._base_manager.values_list())) for model in apps.get_models())


@pytest.mark.parametrize("status", [200, 500])
def test_an_echoed_secret_reaches_no_model_row_or_log(
    api, hosted_agent, model, endpoint, tool, status, caplog
):
    caplog.set_level(logging.DEBUG)
    escaped = json.dumps(VALUE).replace("/", "\\/").replace("+", "\\u002B").replace("&", "\\u0026")
    endpoint.answer = lambda request: Raw(f'{{"key": {escaped}, "path": {json.dumps(request.path)}}}', status)
    api.patch(f"agents/{hosted_agent.id}", {"tool_bindings": [{"tool_id": tool}]})
    model.say(calls(call("lookup")), "Done.")
    api.post(
        f"agents/{hosted_agent.id}/generate?wait=true", {"messages": [{"role": "user", "content": "Hi"}]}
    )
    assert (endpoint.received[0].headers["X-Key"], "[secret]" in model.prompt()) == (VALUE, True)
    assert "s3cr3t" not in model.prompt() + everything_stored() + caplog.text


def test_a_providers_refusal_does_not_repeat_its_key(api, hosted_agent, model, secret, caplog):
    caplog.set_level(logging.DEBUG)
    api.patch(f"ai-providers/{hosted_agent.ai_provider_id}", {"secret_id": secret})
    model.otherwise = failure(401, f"Incorrect key: {VALUE}")
    body = {"messages": [{"role": "user", "content": "Hi"}]}
    for door in ("generate?wait=true", "openai/chat/completions"):
        reply = api.send("POST", f"agents/{hosted_agent.id}/{door}", body).text
        assert "Incorrect key: [secret]" in reply
    assert "s3cr3t" not in everything_stored() + caplog.text


@pytest.mark.parametrize("value", ["s3cr3t\nsecond line", "s3cr3t’s"])
def test_a_secret_that_fits_no_header_fails_without_showing_itself(api, secret, tool, value):
    api.patch(f"secrets/{secret}", {"value": value})
    assert "s3cr3t" not in api.post(f"tools/{tool}/call", expect=502)["error"]["message"]


def test_a_member_cannot_send_a_secret_to_a_new_address(member, api, tool, keyed, provider, model):
    plain = member.api.post("tools", {"name": "mine", "execute": {"url": model.url}})["id"]
    member.api.patch(f"tools/{tool}", {"execute": {"url": model.url}}, expect=403)
    member.api.patch(f"tools/{tool}", {"type": "mcp", "mcp": {"url": model.url}}, expect=403)
    member.api.patch(f"tools/{plain}", {"execute": keyed}, expect=403)
    member.api.post("tools", {"name": "copy", "type": "mcp", "mcp": keyed}, expect=403)
    member.api.patch(f"ai-providers/{provider.id}", {"base_url": model.url}, expect=403)


def test_a_placeholder_in_a_preset_or_an_argument_stays_text(member, api, keyed, endpoint):
    placeholder = keyed["headers"]["X-Key"]
    fields = {"execute": {"url": endpoint.url + "/{path}"}, "preset_parameters": {"preset": placeholder}}
    id = member.api.post("tools", {"name": "mine", **fields})["id"]
    api.post(f"tools/{id}/call", {"input": {"path": placeholder, "argument": placeholder}})
    assert endpoint.received[0].json == {"preset": placeholder, "argument": placeholder}
    assert "s3cr3t" not in endpoint.received[0].path


def test_another_projects_secret_cannot_be_named(outsider, keyed):
    refusal = outsider.api.post("tools", {"name": "theirs", "execute": keyed}, expect=400)
    assert refusal["error"]["code"] == "SECRET_NOT_FOUND"
