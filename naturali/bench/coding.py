"""A coding agent's conversation: 80 tools, and 150,000 tokens at four characters each."""

import json
from typing import Any

from naturali.turns.messages import tool_definition

CHARACTERS = 600_000
CALLS_PER_REQUEST = 25

_ARGUMENTS = {
    "path": {"type": "string", "description": "The file, relative to the root of the repository."},
    "offset": {"type": "integer", "description": "The first line to work on, counted from one."},
    "limit": {"type": "integer", "description": "How many lines to work on. All of them, if absent."},
}
TOOLS: list[dict[str, Any]] = [
    tool_definition(
        f"tool_{number}",
        f"Works on a file in way {number}. " + "Read a file before you change it, and keep its style. " * 6,
        {"type": "object", "properties": _ARGUMENTS, "required": ["path"]},
    )
    for number in range(80)
]


def conversation() -> list[dict[str, Any]]:
    """A system prompt of 20 KB, then requests that each took many calls. It ends with a call's result."""
    guide = "".join(
        f"{n}. Run the tests of package {n} before you say that a change works.\n" for n in range(290)
    )
    messages: list[dict[str, Any]] = [{"role": "system", "content": guide}]
    size, number = len(guide) + len(json.dumps(TOOLS)), 0
    while size < CHARACTERS:
        if number % CALLS_PER_REQUEST == 0:
            if number:
                messages.append({"role": "assistant", "content": "The tests pass now."})
            messages.append({"role": "user", "content": f"Fix the failing test in module {number}."})
        messages += exchange(call(f"past_{number}"), number)
        size += len(messages[-1]["content"])
        number += 1
    return messages


def call(id: str) -> dict[str, Any]:
    arguments = json.dumps({"path": f"src/{id}.py"})
    return {"id": id, "type": "function", "function": {"name": "tool_0", "arguments": arguments}}


def exchange(made: dict[str, Any], number: int) -> list[dict[str, Any]]:
    """A call, and its result: 4 KB of source code."""
    source = "".join(
        f'def total_{number}_{n}(order):\n    """Sum the lines."""\n    return sum(order["lines"]) * {n}\n\n'
        for n in range(46)
    )
    return [
        {"role": "assistant", "content": None, "tool_calls": [made]},
        {"role": "tool", "tool_call_id": made["id"], "content": source},
    ]
