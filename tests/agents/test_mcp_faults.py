"""An MCP server of the session-based protocol that is slow, down, or answers a call badly."""

import gzip
import json
import threading
import time
from datetime import timedelta
from itertools import repeat

import pytest
import time_machine

from naturali.agents import listings
from naturali.agents.calling import ToolError
from naturali.agents.mcp import McpFailure, McpServer
from naturali.agents.services.agents import update_agent
from naturali.agents.services.tools import create_tool
from naturali.agents.toolbox import find_offer, offered_tools
from naturali.core import clock
from naturali.turns.hosted.runner import run_turn
from naturali.turns.services.hosted import start_turn
from tests.support.http import Raw

TEXT = {"type": "text", "text": "Found it."}
POLICY = {"type": "resource", "resource": {"uri": "file:///policy.md", "text": "Loans last 21 days."}}
LINK = {"type": "resource_link", "name": "Receipt", "uri": "https://library.example/r/7"}
SCAN = {"type": "resource", "resource": {"uri": "file:///scan.pdf", "blob": "AAAA"}}


class Library:
    def __init__(self):
        self.is_down = False
        self.operations = ["renew"]
        self.reply = {"result": {"content": [TEXT]}}
        self.before = lambda method: None

    def __call__(self, request):
        message = request.json if request.body else {"method": request.method}
        self.before(message["method"])
        if self.is_down:
            return Raw("", 503)
        if request.method != "POST":
            return Raw("", 405)
        if "id" not in message:
            return Raw("", 202)
        reply = self._reply(message["method"])
        if isinstance(reply, Raw):
            return reply
        return Raw({"jsonrpc": "2.0", "id": message["id"], **reply}, headers={"Mcp-Session-Id": "s1"})

    def _reply(self, method):
        hello = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "serverInfo": {"name": "", "version": ""},
        }
        tools = [{"name": name, "inputSchema": {"type": "object"}} for name in self.operations]
        replies = {"initialize": {"result": hello}, "tools/list": {"result": {"tools": tools}}}
        unknown = {"error": {"code": -32601, "message": "No such method"}}
        return (replies | {"tools/call": self.reply}).get(method, unknown)


@pytest.fixture
def library(endpoint):
    endpoint.answer = Library()
    return endpoint.answer


@pytest.fixture
def tool(actor, endpoint, library):
    return create_tool(actor=actor, fields={"name": "library", "type": "mcp", "mcp": {"url": endpoint.url}})


@pytest.fixture
def librarian(actor, hosted_agent, tool):
    return update_agent(actor=actor, agent_id=hosted_agent.id, fields={"tool_ids": [tool.id]})


def renew(tool, timeout_seconds=20):
    return McpServer(tool, timeout_seconds=timeout_seconds).call("renew", {})


def failure_of(tool):
    with pytest.raises(McpFailure) as raised:
        renew(tool)
    return raised.value.was_sent, raised.value.may_have_run


def test_a_slow_server_still_offers_its_tools(library, librarian):
    library.before = lambda method: time.sleep(3 * (method in ("initialize", "tools/list")))
    assert list(offered_tools(librarian)) == ["library_renew"]


def test_a_turn_does_not_wait_out_a_server_that_it_knows(library, librarian, monkeypatch):
    offered_tools(librarian)
    monkeypatch.setattr(listings, "PATIENCE_SECONDS", 0)
    may_answer = threading.Event()
    library.before, library.operations = lambda method: may_answer.wait(20), ["renew", "reserve"]
    with time_machine.travel(clock.now() + timedelta(minutes=2)):
        assert list(offered_tools(librarian)) == ["library_renew"]
        asking = next(thread for thread in threading.enumerate() if thread.name == "mcp-listing")
        may_answer.set()
        asking.join()
        assert list(offered_tools(librarian)) == ["library_renew", "library_reserve"]


def test_the_trace_says_why_tools_are_missing(owner, library, librarian, model):
    library.is_down = True
    model.say("I cannot renew it now.")
    messages = [{"role": "user", "content": "Renew my book"}]
    turn = run_turn(start_turn(actor=owner.actor, agent=librarian, messages=messages))
    page = owner.client.get(f"/p/{turn.project_id}/traces/{turn.trace_id}").text
    assert "Tools of library missing" in page
    assert "library answered 503" in page


def test_a_server_that_cannot_be_listed_is_not_a_tool_that_is_gone(library, librarian):
    library.is_down = True
    with pytest.raises(ToolError, match="library answered 503"):
        find_offer(librarian, "library_renew")
    assert find_offer(librarian, "send_email") is None
    library.is_down = False
    assert find_offer(librarian, "library_renew").action == "renew"
    assert find_offer(librarian, "library_burn") is None


def test_resources_and_links_keep_their_text_and_address(library, tool):
    library.reply = {"result": {"content": [TEXT, POLICY, LINK, SCAN]}}
    assert renew(tool).splitlines() == [
        "Found it.",
        "[resource file:///policy.md]",
        "Loans last 21 days.",
        "[link to Receipt: https://library.example/r/7]",
        "[resource file:///scan.pdf, which is not text]",
    ]


@pytest.mark.parametrize(
    "result",
    [
        {"content": [{"type": "text", "text": '{"days": 21}'}, LINK]},
        {"content": [TEXT, LINK], "structuredContent": {"days": 21}},
    ],
)
def test_an_object_keeps_its_fields_beside_a_link(library, tool, result):
    library.reply = {"result": result}
    assert renew(tool) == {"days": 21, "attachments": ["[link to Receipt: https://library.example/r/7]"]}


def test_a_call_that_fails_in_the_handshake_was_never_sent(library, tool):
    library.is_down = True
    assert failure_of(tool) == (False, False)


@pytest.mark.parametrize(
    "reply",
    [
        {"result": {"content": [TEXT], "isError": True}},
        {"error": {"code": -32602, "message": "No such loan"}},
        {"error": {"code": -32000, "message": "The loan is overdue"}},
        Raw("", 403),
    ],
)
def test_a_call_that_was_refused_did_not_run(library, tool, reply):
    library.reply = reply
    assert failure_of(tool) == (True, False)


@pytest.mark.parametrize(
    "reply",
    [Raw("", 504), Raw("", 500), Raw("", 408), Raw("", 202), Raw('{"jsonrpc": "2.'), Raw(events=[])],
    ids=["504", "500", "408", "202", "cut off", "hung up"],
)
def test_a_call_without_a_proper_answer_may_have_run(library, tool, reply):
    library.reply = reply
    assert failure_of(tool) == (True, True)


ZIPPED = {"Content-Encoding": "gzip"}
SPACES = b" " * 1024 * 1024


@pytest.mark.parametrize(
    "reply",
    [
        Raw(events=repeat(SPACES), headers={"Content-Type": "application/json"}),
        Raw(events=repeat(b":" + SPACES[:100_000] + b"\n\n")),
        Raw(gzip.compress(SPACES) * 1000, headers=ZIPPED),
        Raw(gzip.compress(SPACES) * 1000, 500, ZIPPED),
    ],
    ids=["plain", "streamed", "zipped", "error"],
)
def test_an_endless_answer_ends_at_a_limit(library, tool, reply):
    library.reply = reply
    with pytest.raises(McpFailure, match="over the limit of 16,777,216 bytes") as failure:
        renew(tool)
    assert failure.value.may_have_run


def test_a_zipped_answer_is_read(library, endpoint, tool):
    def zipped(request):
        raw = library(request)
        return Raw(gzip.compress(json.dumps(raw.body).encode()), raw.status, raw.headers | ZIPPED)

    endpoint.answer = zipped
    assert renew(tool) == "Found it."


def test_an_answer_stands_when_the_session_hangs_on_closing(library, tool):
    renew(tool)  # loads the SDK
    done = threading.Event()
    library.before = lambda method: method == "DELETE" and done.wait(20)
    assert renew(tool, timeout_seconds=2) == "Found it."
    done.set()
