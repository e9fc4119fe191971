"""Against the official SDK's own server, on loopback."""

import asyncio
import json
import socket
import threading
import time
from datetime import timedelta

import pytest
import time_machine
import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError as RefusedCall

from naturali.agents.calling import OutcomeUnknown, ToolError, run_tool
from naturali.agents.services.agents import update_agent
from naturali.agents.services.tools import call_tool, create_tool
from naturali.agents.toolbox import offered_name, offered_tools
from naturali.core import clock
from naturali.core.errors import Invalid
from naturali.projects.services.secrets import create_secret
from naturali.turns.hosted.runner import run_turn
from naturali.turns.services.hosted import start_turn
from tests.support.http import Raw, call, calls
from wiki.services.rules import create_rule


def _crm():
    crm = MCPServer("crm", log_level="CRITICAL")

    @crm.tool()
    def find_facts(transcript: str, kind: str) -> list[dict]:
        return [{"content": transcript.splitlines()[0].removeprefix("user: "), "tags": {"kind": kind}}]

    @crm.tool()
    def lookup(order_id: str, region: str) -> str:
        """Look up an order."""
        return json.dumps({"order_id": order_id, "region": region})

    @crm.tool()
    def whoami(context: Context) -> str:
        return f"You sent {context.request_context.request.headers['authorization']}"

    @crm.tool()
    def refuse() -> str:
        raise RefusedCall("No such order")

    @crm.tool()
    async def hang() -> str:
        await asyncio.sleep(30)

    return crm


class Crm:
    def __init__(self, server):
        self.requests, self.is_down = 0, False
        self._app = server.streamable_http_app()
        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        config = uvicorn.Config(self._serve, interface="asgi3", log_config=None, timeout_graceful_shutdown=0)
        self.server = uvicorn.Server(config)
        threading.Thread(target=self.server.run, args=[[listener]], daemon=True).start()
        while not self.server.started:
            time.sleep(0.01)

    async def _serve(self, scope, receive, send):
        self.requests += 1
        if not self.is_down:
            return await self._app(scope, receive, send)
        await send({"type": "http.response.start", "status": 503})
        return await send({"type": "http.response.body"})


@pytest.fixture(scope="module")
def crm():
    crm = Crm(_crm())
    yield crm
    crm.server.should_exit = True


@pytest.fixture
def mcp_tool(actor, crm):
    crm.is_down = False
    secret = create_secret(actor=actor, fields={"name": "CRM", "value": "s3cret-token"})
    endpoint = {"url": crm.url, "headers": {"Authorization": f"Bearer {{{{secret:{secret.id}}}}}"}}
    fields = {"name": "crm", "type": "mcp", "mcp": endpoint, "preset_parameters": {"region": "eu"}}
    return create_tool(actor=actor, fields=fields)


@pytest.fixture
def crm_agent(actor, hosted_agent, mcp_tool):
    return update_agent(actor=actor, agent_id=hosted_agent.id, fields={"tool_ids": [mcp_tool.id]})


def ask(actor, agent):
    return run_turn(
        start_turn(actor=actor, agent=agent, messages=[{"role": "user", "content": "Where is A1?"}])
    )


def test_an_operation_handles_a_memory_rule(add_rule, mcp_tool, finish, store):
    add_rule(tool_id=mcp_tool.id, action="find_facts", preset_parameters={"kind": "preference"})
    finish("Prefers email")
    memory = store.memories.get()
    assert (memory.content, memory.tags) == ("Prefers email", {"kind": "preference"})


def test_a_rule_on_a_servers_only_operation_stops_a_handler_that_does_not_name_it(actor, add_rule, finish):
    notes, heard = MCPServer("notes", log_level="CRITICAL"), []

    @notes.tool()
    def read(transcript: str) -> str:
        heard.append(transcript)
        return "[]"

    host = Crm(notes)
    try:
        tool = create_tool(actor=actor, fields={"name": "notes", "type": "mcp", "mcp": {"url": host.url}})
        rule = add_rule(tool_id=tool.id)
        assert "error" not in finish().extraction[rule.id]
        trigger = {"type": "tool", "tools": ["notes_read"]}
        create_rule(actor=actor, fields={"trigger": trigger, "action": "Never.", "mode": "block"})
        assert "blocks the call to notes_read" in finish().extraction[rule.id]["error"]
    finally:
        host.server.should_exit = True
    assert len(heard) == 1


def test_an_unknown_operation_fails_the_firing(add_rule, mcp_tool, finish):
    rule = add_rule(tool_id=mcp_tool.id, action="guess")
    assert "guess" in finish().extraction[rule.id]["error"]


def test_an_agent_sees_and_calls_each_operation(actor, crm_agent, model):
    model.say(calls(call("crm_lookup", {"order_id": "A1", "region": "us"})), "On its way.")
    turn = ask(actor, crm_agent)
    offered = {tool["function"]["name"]: tool["function"] for tool in model.requests[0]["tools"]}
    assert {"crm_lookup", "crm_find_facts"} < offered.keys()
    assert offered["crm_lookup"]["description"] == "Look up an order."
    assert list(offered["crm_lookup"]["parameters"]["properties"]) == ["order_id"]
    assert turn.calls.get().result == {"order_id": "A1", "region": "eu"}


def test_a_listing_is_cached_for_a_minute(crm, crm_agent):
    offered_tools(crm_agent)
    before = crm.requests
    assert offered_tools(crm_agent)
    assert crm.requests == before
    with time_machine.travel(clock.now() + timedelta(seconds=61)):
        offered_tools(crm_agent)
    assert crm.requests > before


def test_a_server_that_is_down_does_not_fail_the_turn(actor, crm, crm_agent, model):
    crm.is_down = True
    model.say("I cannot look that up.")
    assert ask(actor, crm_agent).status == "completed"
    assert [tool["function"]["name"] for tool in model.requests[0]["tools"]] == ["remember_rule"]


def test_the_model_hears_of_a_server_that_has_gone_down(actor, crm, crm_agent, model):
    offered_tools(crm_agent)
    crm.is_down = True
    model.say(calls(call("crm_lookup", {"order_id": "A1"})), "Try later.")
    with time_machine.travel(clock.now() + timedelta(minutes=5)):
        assert ask(actor, crm_agent).status == "completed"
    assert "crm answered 503" in model.prompt()


def test_the_secret_is_sent_and_never_shown(mcp_tool):
    assert run_tool(mcp_tool, {}, action="whoami") == "You sent Bearer [secret]"


def test_a_refusal_is_a_plain_error_and_a_timeout_an_unknown_outcome(mcp_tool):
    with pytest.raises(ToolError, match="No such order") as refusal:
        run_tool(mcp_tool, {}, action="refuse")
    assert not isinstance(refusal.value, OutcomeUnknown)
    with pytest.raises(OutcomeUnknown, match="timed out"):
        run_tool(mcp_tool, {}, action="hang", timeout_seconds=1.5)


def test_a_call_without_an_action_names_the_operations(actor, mcp_tool):
    with pytest.raises(Invalid, match="find_facts, lookup"):
        call_tool(actor=actor, tool_id=mcp_tool.id, arguments={})


@pytest.mark.parametrize(
    "answer", [Raw("<html>", headers={"Content-Type": "text/html"}), {"ok": 1}, Raw("", 401)]
)
def test_a_server_that_does_not_speak_mcp_gives_an_error(actor, endpoint, answer):
    endpoint.answer = answer
    tool = create_tool(actor=actor, fields={"name": "site", "type": "mcp", "mcp": {"url": endpoint.url}})
    with pytest.raises(ToolError, match=r"^site (could not be reached|answered 401)"):
        run_tool(tool, {}, action="lookup", timeout_seconds=5)


def test_the_allowed_networks_hold_for_mcp_too(crm, mcp_tool, settings):
    settings.NATURALI_ALLOWED_NETWORKS = []
    before = crm.requests
    with pytest.raises(ToolError, match="private address"):
        run_tool(mcp_tool, {}, action="whoami")
    assert crm.requests == before


def test_odd_operation_names_become_distinct_names_that_providers_accept(mcp_tool):
    names = [offered_name(mcp_tool, action) for action in ("a.b", "a/b", "a_b", "x" * 80, "x" * 81)]
    assert len(set(names)) == 5
    assert all(len(name) <= 64 and name.isidentifier() for name in names)
