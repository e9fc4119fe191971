import pytest

from approvals.models import Approval
from naturali.agents.services.agents import update_agent
from naturali.agents.services.tools import create_tool
from tests.support.turns import SHOP_TOOLS
from wiki.services.rules import create_rule


@pytest.fixture
def add_rule(actor):
    def add_rule(mode, *, when=None, tool="issue_refund", action="A person checks refunds.", **fields):
        trigger = {"type": "tool", "tools": [tool], "when": when}
        return create_rule(actor=actor, fields={"trigger": trigger, "action": action, "mode": mode, **fields})

    return add_rule


@pytest.fixture
def ask_first(add_rule):
    return add_rule("approve", title="Refunds need approval")


@pytest.fixture
def hold(play, ask_first):
    """`hold(240)`: a finished turn of the external agent whose refund waits. Returns the item."""

    def hold(amount=90, order_id="A1", **options):
        turn = play("I want my money back", **{"end_user": "ana", **options})
        attempt = turn.call("issue_refund", {"order_id": order_id, "amount": amount})
        turn.reply("I have asked a colleague.")
        return Approval.objects.get(pk=attempt.approval_id)

    return hold


@pytest.fixture
def equip(actor, hosted_agent, endpoint):
    """Gives the hosted agent the shop's tools, served by `endpoint` unless their type is client."""

    def equip(type="http", **fields):
        tools = [
            create_tool(
                actor=actor,
                fields={**tool["function"], "type": type, **fields}
                | (
                    {"execute": {"url": f"{endpoint.url}/{tool['function']['name']}"}}
                    if type == "http"
                    else {}
                ),
            )
            for tool in SHOP_TOOLS
        ]

        return update_agent(
            actor=actor, agent_id=hosted_agent.id, fields={"tool_ids": [tool.id for tool in tools]}
        )

    return equip
