"""A caller that stops waiting for a hosted turn."""

import threading

import httpx2
import pytest

from tests.doors.test_gateway import USER, generations
from tests.doors.test_gateway_safety import ONCE, refund
from tests.support.server import eventually
from tests.support.turns import SHOP_TOOLS


@pytest.mark.parametrize(("options", "turns"), [({}, 2), ({"idempotency_key": "k1"}, 1)])
def test_its_retry_gets_the_client_tools_call_once(http, model, options, turns):
    provider = {"name": "Scripted", "provider": "custom", "default_model": "m", "base_url": model.url}
    tool = http.post("tools", json=SHOP_TOOLS[1]["function"] | {"type": "client"}).json()
    fields = {"ai_provider_id": http.post("ai-providers", json=provider).json()["id"]}
    agent = http.post("agents", json=fields | {"tool_bindings": [{"tool_id": tool["id"]}]}).json()
    http.post("rules", json=ONCE)
    path, body = f"agents/{agent['id']}/generate?wait=true", {"messages": [USER], **options}
    go_on = threading.Event()

    def finish_abandoned_try():
        go_on.set()
        eventually(lambda: generations(http)[-1]["status"] != "in_progress")

    model.say(
        lambda request: (go_on.wait(30), refund())[1], lambda request: (finish_abandoned_try(), refund())[1]
    )
    with pytest.raises(httpx2.ReadTimeout):
        http.post(path, json=body, timeout=0.5)
    eventually(lambda: model.requests)
    if options:
        finish_abandoned_try()
    assert http.post(path, json=body).json()["status"] == "requires_action"
    statuses = [each["status"] for each in generations(http)]
    assert (len(statuses), statuses.count("requires_action")) == (turns, 1)
