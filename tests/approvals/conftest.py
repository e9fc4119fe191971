from itertools import count
from types import SimpleNamespace

import pytest

from approvals.models import Approval
from approvals.services.decisions import reject
from naturali.agents.services.agents import update_agent
from naturali.agents.services.tools import create_tool
from tests.support.reading import read, url  # noqa: F401
from tests.support.turns import SHOP_TOOLS
from wiki.services.rules import create_rule, update_rule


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


@pytest.fixture
def refund(play):
    """`refund(40, "pending")`: a turn that looks an order up and then refunds it. Returns the refund's call."""
    numbers = count(1001)

    def refund(amount, status="delivered", **options):
        order_id = f"A{next(numbers)}"
        turn = play("I want my money back", **{"end_user": "ben", "tenant": "north", **options})
        turn.call("lookup_order", {"order_id": order_id}, {"order_id": order_id, "status": status})
        call = turn.call("issue_refund", {"order_id": order_id, "amount": amount})
        turn.reply()
        return call

    return refund


@pytest.fixture
def past(refund):
    """Refunds that ran: many usual ones, and those that tell a limit from a status."""
    for amount in range(20, 100, 5):
        refund(amount)
    return SimpleNamespace(
        large=[refund(260, end_user="ana"), refund(280), refund(300, end_user="cy", tenant="south")],
        pending=[refund(30, "pending"), refund(45, "pending")],
    )


@pytest.fixture
def unclear(past, refund, add_rule, actor):
    """A rejection that may be about the amount or about the order's status."""
    add_rule("approve", title="Refunds need approval")
    call = refund(240, "pending", end_user="ana")
    return reject(
        actor=actor, approval_id=call.approval_id, reason="Never refund over $200, and it is pending"
    )


@pytest.fixture
def review(actor, ask_first):
    """`review(role="admin")`: says who decides the refunds that `hold` asks for."""

    def review(**fields):
        return update_rule(actor=actor, rule_id=ask_first.id, fields={"review": fields})

    return review
