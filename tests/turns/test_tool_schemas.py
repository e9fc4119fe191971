"""Arguments are read by the types that the calling agent's own tool declares."""

from naturali.agents.services.agents import create_agent
from naturali.agents.services.tools import create_tool
from naturali.turns.messages import tool_definition
from tests.support.turns import Play

A_WHOLE_NUMBER = {"type": "tool", "tools": ["refund"], "when": "type(args.amount) == int"}


def schema(kind):
    return {"type": "object", "properties": {"amount": {"type": kind}}}


def test_two_agents_with_one_tool_name_are_each_judged_by_their_own_schema(actor, api):
    create_tool(actor=actor, fields={"name": "refund", "type": "client", "parameters": schema("string")})
    rule = api.post("rules", {"trigger": A_WHOLE_NUMBER, "action": "No.", "check": {"type": "never"}})
    turns = [
        Play(actor, create_agent(actor=actor, fields={}), tools=[tool_definition("refund", "", schema(kind))])
        for kind in ("number", "string")
    ]
    for turn in turns:
        turn.call("refund", {"amount": "240"})
        turn.reply()

    by_number, by_text = (turn.generation for turn in turns)
    assert by_number.firings.exists() and not by_text.firings.exists()
    findings = api.post("rules/backtest", {"rule_id": rule["id"]})["findings"]
    assert [finding["generation_id"] for finding in findings] == [by_number.id]
