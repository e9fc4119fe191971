"""A small shop's tools, and the shapes that rules about them take."""

from wiki.engine.spec import read_rule
from wiki.parsing.rules import parse_rule
from wiki.parsing.tools import Tool


def tool(name, description="", **arguments):
    properties = {key: {"type": kind} if isinstance(kind, str) else kind for key, kind in arguments.items()}
    return Tool(name, description, {"type": "object", "properties": properties})


TOOLS = [
    tool("lookup_order", "Look up an order's status, items and total.", order_id="string"),
    tool(
        "issue_refund",
        "Refund an order.",
        order_id="string",
        amount="number",
        method={"enum": ["card", "store_credit"]},
    ),
    tool("cancel_order", "Cancel an order.", order_id="string"),
    tool("get_customer", "A customer's profile and tier.", customer_id="string"),
    tool("apply_discount", order_id="string", percent="integer"),
    tool("update_address", order_id="string", address="string"),
]
NEVER = {"type": "never"}


def understood(text, tools=TOOLS):
    """The validated rule, with what the parser said about it."""
    parsed = parse_rule(text, tools)
    return read_rule(parsed.fields).to_json() | {
        "warnings": parsed.warnings,
        "suggested": parsed.suggested_mode,
    }


def on(*tools, when=None, but=()):
    return {"type": "tool", "tools": list(tools), "except_tools": list(but), "when": when}


def about(text):
    return {"type": "semantic", "text": text, "examples": [], "counter_examples": []}


def looked_up(result=None):
    check = {"type": "called_before", "tools": ["lookup_order"], "same_args": ["order_id"]}
    return check | {"must_succeed": True, "result": result}


def per_order(count):
    return limited(count, "order_id")


def limited(count, *per, within="tenant", period=None):
    check = {"type": "at_most", "count": count, "per": list(per), "count_failed": False}
    return check | {"within": within, "period": period}
