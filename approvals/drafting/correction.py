"""A rejected or edited call, as plain data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

from naturali.turns.facts import PastCall
from wiki.parsing.toolbox import Toolbox
from wiki.parsing.tools import Tool


@dataclass(frozen=True, slots=True)
class Correction:
    reason: str
    tool_name: str
    arguments: Mapping[str, Any]
    edited_arguments: Mapping[str, Any] | None = None
    schema: Mapping[str, Any] | None = None
    history: Sequence[PastCall] = ()  # the calls made before it, oldest first

    def toolbox(self, tools: Iterable[Tool]) -> Toolbox:
        """The project's tools. Where one has no schema, the calls that we saw show its arguments."""
        known = {tool.name: tool for tool in tools}
        calls = [(call.name, call.args, None) for call in self.history]
        for name, arguments, schema in [*calls, (self.tool_name, self.arguments, self.schema)]:
            tool = known.get(name, Tool(name))
            if schema and schema.get("properties"):
                known[name] = Tool(name, tool.description, schema)
            elif not tool.arguments:
                known[name] = Tool(name, tool.description, _schema_of(arguments))
        return Toolbox(known.values())

    @property
    def changes(self) -> dict[str, tuple[Any, Any]]:
        """(proposed, edited) for each argument that the reviewer changed."""
        before, after = self.arguments, self.edited_arguments
        if after is None:
            return {}
        changed = [name for name in {**before, **after} if before.get(name) != after.get(name)]
        return {name: (before.get(name), after.get(name)) for name in changed}


def is_number(value: object) -> bool:
    return type(value) in (int, float)  # which leaves out booleans


def as_number(value: object) -> Decimal | None:
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def _schema_of(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {"properties": {name: {"type": _json_type(value)} for name, value in arguments.items()}}


def _json_type(value: object) -> str:
    return "number" if is_number(value) else "string"
