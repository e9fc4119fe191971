"""The tools that a rule names, held against those that the project knows."""

import difflib
from collections.abc import Collection

from naturali.core.tool_names import name_for_people
from wiki.engine.spec import Fields, places_holding, value_at
from wiki.engine.tool_names import names_tool
from wiki.kinds.fields import Holds


def tools_named_by(rule: Fields) -> list[str]:
    """Names and patterns, the trigger's first."""
    places = places_holding(rule, Holds.TOOLS, Holds.SPARED_TOOLS)
    return list(dict.fromkeys(name for place in places for name in value_at(rule, place) or ()))


def warn_of_unknown_tools(rule: Fields, known: Collection[str]) -> list[str]:
    """A sentence for each name or pattern in a rule's fields that means none of the known tools."""
    unknown = [each for each in tools_named_by(rule) if not any(names_tool([each], name) for name in known)]
    return [_warn_of(pattern, known) for pattern in unknown if pattern != "*"]


def _warn_of(pattern: str, known: Collection[str]) -> str:
    if closest := difflib.get_close_matches(pattern, map(name_for_people, known), n=1):
        return f"No tool called {pattern} has been seen in this project. Did you mean {closest[0]}?"
    if "*" in pattern:  # as the parser writes "the refund tool", so there may be no spelling to check
        return (
            f"No tool whose name fits {pattern} has been seen in this project yet. A * stands for any text."
        )
    return f"No tool called {pattern} has been seen in this project. Check the spelling."
