"""A made-up shop: what its customers ask, and what is remembered of them."""

from itertools import product
from typing import Any

from naturali.turns.messages import tool_definition

_THINGS = "kettle lamp sofa bicycle tent camera jacket printer mattress guitar".split()  # noqa: SIM905
_COLOURS = "red blue green black white yellow grey brown pink orange".split()  # noqa: SIM905
_DEEDS = "return repair clean insure assemble replace rent recycle engrave collect".split()  # noqa: SIM905
_TOWNS = "Leeds Porto Ghent Lyon Graz Turku Cork Bergen Split Brno Malmo".split()  # noqa: SIM905

TOPICS = list(product(_DEEDS, _COLOURS, _THINGS))
END_USERS = 100
REPLY = "Thank you for asking. I have looked into it, and it will be done by Friday."
TOOLS: list[dict[str, Any]] = [
    tool_definition(name, "", {"type": "object", "properties": {"order_id": {"type": "string"}, **more}})
    for name, more in (("lookup_order", {}), ("issue_refund", {"amount": {"type": "number"}}))
]


def question(number: int) -> str:
    """No two are the same, so that nothing can be answered from a cache."""
    return "How do I {} my {} {} from order {}?".format(*_topic(number), number)


def long_question(number: int) -> str:
    return "Hello, this is customer {3}. I need to {0} the {1} {2} of order {3}. Can ticket {3} be done today?".format(
        *_topic(number), number
    )


def fact(number: int) -> str:
    town = _TOWNS[number % len(_TOWNS)]
    return "Ticket T{}: a customer in {} asked us to {} a {} {}.".format(number, town, *_topic(number))


def end_user(number: int) -> str:
    return f"customer-{number % END_USERS}"


def _topic(number: int) -> tuple[str, str, str]:
    return TOPICS[number * 7 % len(TOPICS)]
