"""Names and ids can hold a customer's words too, and some of what they caused arrives after the erasure."""

import json

import pytest

from approvals.models import Approval
from naturali.jobs.outbox import run_due
from naturali.turns.messages import tool_definition
from naturali.turns.models import SeenTool, Step, ToolCall
from naturali.turns.seen_tools import tool_schema
from tests.projects.test_erase_canary import HER, MARKER, SAID
from tests.support.canary import columns_holding
from tests.support.http import call, calls
from tests.support.turns import SHOP_TOOLS
from wiki.models import Firing


def erase(api):
    assert columns_holding(MARKER)
    api.post("end-users/erase", HER)
    run_due()
    assert columns_holding(MARKER) == set()


def hold_every_call(api):
    api.post("rules", {"trigger": {"type": "tool", "tools": ["*"]}, "action": "Ask.", "mode": "approve"})


@pytest.mark.parametrize("door", ["generate?wait=true", "openai/chat/completions"])
@pytest.mark.parametrize("is_held", [False, True])
def test_a_tool_and_an_id_that_the_model_made_up(api, hosted_agent, model, door, is_held):
    if is_held:
        hold_every_call(api)
    model.say(calls(call(f"write_to_{MARKER}", {MARKER: 1}, id=f"call_{MARKER}")), "Done.")
    body = {"messages": SAID, **HER}
    if "openai" in door:
        body = {"messages": SAID, "tools": SHOP_TOOLS, "user": HER["end_user"]}
    api.post(f"agents/{hosted_agent.id}/{door}", body, headers={"Naturali-Tenant": HER["tenant"]})
    for item in Approval.objects.all():
        api.post(f"approvals/{item.id}/reject", {"reason": "No such tool"})
    erase(api)


@pytest.mark.parametrize(
    ("name", "decision_title"),
    [("Reply", "Rejected: unknown_tool"), (MARKER.ljust(195, "x"), "unknown_tool")],
    ids=["the title of another step", "too long for a title"],
)
def test_a_made_up_name_leaves_the_steps_of_its_call_and_no_others(api, play, name, decision_title):
    hold_every_call(api)
    turn = play(f"Reply to {MARKER}", **HER)
    item = turn.call(name, {}).approval_id
    turn.reply()
    api.post(f"approvals/{item}/reject", {"reason": "No such tool"})
    erase(api)
    titles = dict(Step.objects.values_list("kind", "title"))
    assert titles["turns.call"] == "unknown_tool"
    assert titles["approvals.decision"] == decision_title
    assert titles["turns.reply"] == "Reply"


def test_the_names_of_arguments_leave_a_sketched_tool(api, agent, play):
    hold_every_call(api)
    play(SAID, tools=[], **HER).call("set_flags", {MARKER: True})
    play(tools=[], end_user="ben").call("set_flags", {"level": 2})
    erase(api)
    assert tool_schema(agent.project_id, "set_flags")["properties"] == {"level": {"type": "number"}}
    assert {each.name for each in ToolCall.objects.all()} == {"set_flags"}


def test_a_tool_that_was_described_for_them_keeps_only_its_types(api, agent, play):
    hold_every_call(api)
    fields = {"order": {"type": "string", "enum": [MARKER]}, "title": {"type": "number", "default": MARKER}}
    tool = tool_definition("cancel", f"Cancel for {MARKER}", {"type": "object", "properties": fields})
    play(SAID, tools=[tool], **HER).call("cancel", {"order": "1"})
    erase(api)
    types = {"order": {"type": "string"}, "title": {"type": "number"}}
    assert tool_schema(agent.project_id, "cancel") == {"type": "object", "properties": types}


def test_a_tool_that_others_were_offered_too_stays_whole(api, play):
    play(end_user="ben").reply()
    play(SAID, **HER).reply()
    play(end_user="ben").reply()
    before = list(SeenTool.objects.values())
    erase(api)
    assert list(SeenTool.objects.values()) == before


def test_a_result_that_comes_afterwards_is_taken_without_its_text(api, agent):
    turn = api.post("turns", {"agent_id": agent.id, "messages": SAID, "tools": SHOP_TOOLS, **HER})["id"]
    api.post(f"turns/{turn}/tool-calls", {"id": MARKER, "name": "lookup_order", "arguments": {}})
    erase(api)
    api.post(f"turns/{turn}/tool-results", {"tool_call_id": MARKER, "output": {"error": MARKER}})
    assert ToolCall.objects.get().outcome == "failed"
    assert columns_holding(MARKER) == set()


def test_a_released_call_that_is_reported_afterwards(api, play):
    hold_every_call(api)
    item = play(SAID, **HER).call("issue_refund", {"order_id": MARKER}, id=MARKER).approval_id
    api.post(f"approvals/{item}/approve")
    api.post(f"approvals/{item}/release")
    erase(api)
    api.post(f"approvals/{item}/result", {"output": {"error": MARKER}})
    assert columns_holding(MARKER) == set()


def test_an_event_and_a_verdict_that_quotes_them(api, default_provider, model, play, run_jobs):
    api.post("rules", {"trigger": {"type": "always"}, "action": "Greet by name."})
    model.otherwise = json.dumps({"verdicts": [{"rule": 1, "verdict": "followed", "quote": f"Hi {MARKER}"}]})
    play(SAID, events=[f"{MARKER}.opened"], **HER).reply(f"Hi {MARKER}")
    run_jobs()
    assert Firing.objects.get().verdict == "followed"
    erase(api)


def test_an_approved_call_whose_tool_cannot_be_reached(api, hosted_agent, model, endpoint):
    hold_every_call(api)
    tool = api.post("tools", {"name": "track", "execute": {"url": f"{endpoint.url}/{{name}}"}})
    endpoint.close()
    api.patch(f"agents/{hosted_agent.id}", {"tool_bindings": [{"tool_id": tool["id"]}]})
    model.say(calls(call("track", {"name": MARKER})), "Wait.")
    api.post(f"agents/{hosted_agent.id}/generate?wait=true", {"messages": SAID, **HER})
    api.post(f"approvals/{Approval.objects.get().id}/approve")
    run_due()
    erase(api)
    assert Approval.objects.get().status == "expired"
