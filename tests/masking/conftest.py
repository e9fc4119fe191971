import pytest

from tests.monitoring.conftest import collector, export  # noqa: F401
from tests.support.upstreams.clients import MessagesClient
from tests.support.upstreams.server import upstream  # noqa: F401


@pytest.fixture
def rule(api):
    """`rule("block", check={…})`: a rule on every charge."""

    def rule(mode, action="Be careful with charges.", **more):
        trigger = {"type": "tool", "tools": ["charge"]}
        return api.post("rules", {"trigger": trigger, "action": action, "mode": mode, **more})["id"]

    return rule


@pytest.fixture
def charging_agent(api, hosted_agent, endpoint):
    """A hosted agent whose tool repeats what it is sent."""
    endpoint.answer = lambda request: {"charged": request.json}
    tool = api.post("tools", {"name": "charge", "execute": {"url": endpoint.url}})
    api.patch(f"agents/{hosted_agent.id}", {"tool_bindings": [{"tool_id": tool["id"]}]})
    return hosted_agent


@pytest.fixture
def connect(api, live_server, upstream):  # noqa: F811
    fields = {"name": "Strict", "provider": "custom", "default_model": "m", "base_url": upstream.url}
    agent = api.post("agents", {"name": "A", "ai_provider_id": api.post("ai-providers", fields)["id"]})["id"]

    def connect(way, **options):
        door = "anthropic" if way is MessagesClient else "openai"
        client = way(f"{live_server.url}{api.base}/agents/{agent}/{door}", api.token, **options)
        client.tools.append(
            client.tool({"name": "charge", "description": "Charge.", "parameters": {"type": "object"}})
        )
        return client

    return connect
