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
    deed, colour, thing = _topic(number)
    return f"How do I {deed} my {colour} {thing} from order {number}?"


def long_question(number: int) -> str:
    deed, colour, thing = _topic(number)
    return (
        f"Hello, this is customer {number}. I need to {deed} the {colour} {thing} of order {number}. "
        f"Can ticket {number} be done today?"
    )


def email(number: int) -> str:
    """20 KB, with the request at its end. No sentence is sent twice."""
    story = " ".join(
        f"On day {day} of case {number} I tried to {deed} the {colour} {thing}, but nobody came."
        for day, (deed, colour, thing) in enumerate(map(_topic, range(number, number + 260)))
    )
    return f"{story} {question(number)}"


def fact(number: int) -> str:
    town = _TOWNS[number % len(_TOWNS)]
    deed, colour, thing = _topic(number)
    return f"Ticket T{number}: a customer in {town} asked us to {deed} a {colour} {thing}."


def end_user(number: int) -> str:
    return f"customer-{number % END_USERS}"


def _topic(number: int) -> tuple[str, str, str]:
    return TOPICS[number * 7 % len(TOPICS)]
