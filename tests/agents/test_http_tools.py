import pytest

from tests.support.http import Raw


@pytest.fixture
def tool(api, endpoint):
    def tool(path="", name="t", presets=None, **execute):
        body = {
            "name": name,
            "execute": {"url": endpoint.url + path, **execute},
            "preset_parameters": presets,
        }
        return f"tools/{api.post('tools', body)['id']}"

    return tool


def test_arguments_fill_the_address_and_the_rest_is_the_body(api, endpoint, tool):
    path = tool("/orders/{id}", presets={"shop": "ours"})
    assert api.post(f"{path}/call", {"input": {"id": "a/b?c", "n": 2, "shop": "theirs"}}) == {"ok": True}
    assert (endpoint.received[0].path, endpoint.received[0].json) == (
        "/orders/a%2Fb%3Fc",
        {"n": 2, "shop": "ours"},
    )


def test_get_sends_a_query_and_cannot_override_the_fixed_part(api, endpoint, tool):
    api.post(
        f"{tool('/find?shop=ours', method='GET')}/call", {"input": {"q": "a b", "all": True, "shop": "x"}}
    )
    assert endpoint.received[0].path == "/find?shop=ours&q=a+b&all=true"


def test_an_argument_cannot_climb_the_path_or_choose_the_host(api, endpoint, tool):
    api.post(f"{tool('/orders/{id}/items')}/call", {"input": {"id": ".."}}, expect=502)
    assert endpoint.received == []
    api.post("tools", {"name": "u", "execute": {"url": "https://{host}/x"}}, expect=400)


def test_a_secret_is_sent_but_never_comes_back_or_moves(api, member, endpoint, tool):
    secret = api.post("secrets", {"name": "Token", "value": "s3cr3t-value"})["id"]
    path = tool(headers={"X-Token": f"{{{{secret:{secret}}}}}"})
    endpoint.answer = lambda request: Raw(f"Bad token {request.headers['X-Token']}", 401)
    refusal = api.post(f"{path}/call", expect=502)["error"]
    assert endpoint.received[0].headers["X-Token"] == "s3cr3t-value"
    assert (refusal["code"], refusal["message"]) == ("TOOL_HTTP_ERROR", "t answered 401: Bad token [secret]")
    member.api.patch(path, {"execute": {"url": "https://example.com"}}, expect=403)
    api.delete(f"secrets/{secret}", expect=409)


def test_a_private_address_is_refused_unless_the_operator_allows_it(api, endpoint, tool, settings):
    settings.NATURALI_ALLOWED_NETWORKS = []
    assert "private address" in api.post(f"{tool()}/call", expect=502)["error"]["message"]
    assert endpoint.received == []


def test_a_tool_in_use_cannot_be_deleted(api, tool):
    path = tool()
    api.post("agents", {"name": "Support", "tool_bindings": [{"tool_id": path.split("/")[1]}]})
    assert "the agent “Support”" in api.delete(path, expect=409)["error"]["message"]


def test_a_secret_named_with_a_pasted_no_break_space_is_still_filled_in(api, endpoint, tool):
    secret = api.post("secrets", {"name": "Token", "value": "s3cr3t-value"})["id"]
    path = tool(f"/find?key={{{{secret:\u00a0{secret}}}}}")
    api.post(f"{path}/call")
    assert endpoint.received[0].path == "/find?key=s3cr3t-value"


def test_an_action_is_refused_as_only_an_mcp_tool_has_any(api, endpoint, tool):
    api.post(f"{tool()}/call", {"action": "refund"}, expect=400)
    assert endpoint.received == []
