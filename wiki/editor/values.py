"""A rule's nested fields as the flat values of a form, and back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wiki.editor.controls import CHECK_THAT, WHEN, Values
from wiki.editor.reviewers import read_review, show_review
from wiki.engine.conditions.terms import ARGS
from wiki.engine.spec import SCOPE_FILTERS, Fields
from wiki.engine.tool_names import names_tool
from wiki.kinds.fields import Holds
from wiki.parsing.tools import Tool
from wiki.triggers import TRIGGERS

_DEFAULTS = {
    "title": "",
    "action": "",
    "mode": "instruct",
    "priority": "normal",
    "kind": "pitfall",
    "tier": "normal",
    "status": "active",
    "space_id": "",
    "conflicts_with": [],
    "compatible_with": [],
}


@dataclass(frozen=True, slots=True)
class Translator:
    tools: Sequence[Tool]

    def flatten(self, rule: Fields) -> dict[str, Any]:
        scope = rule.get("scope") or {}
        return {
            **{name: rule.get(name) or default for name, default in _DEFAULTS.items()},
            **{name: scope.get(name, "") for name in SCOPE_FILTERS},
            "is_global": bool(scope.get("global")),
            **self.flatten_kinds(rule),
            **show_review(rule.get("review")),
        }

    def flatten_kinds(self, rule: Fields) -> dict[str, Any]:
        """The trigger and the check."""
        text_paths = self._text_paths(TRIGGERS.items_in(rule.get("trigger"), Holds.TOOLS))
        return WHEN.show(rule.get("trigger"), text_paths) | CHECK_THAT.show(rule.get("check"), text_paths)

    def assemble(self, values: Values) -> dict[str, Any]:
        """Unvalidated fields in the API's shape. Raises `Invalid` for a half-written condition."""
        text_paths = self._text_paths(watched_tools(values))
        trigger = WHEN.read(values, text_paths)
        check = CHECK_THAT.read(values, text_paths) if values["check_type"] else None
        return settings_of(values) | {"trigger": trigger, "check": check, "review": read_review(values)}

    def tools_named(self, names: Iterable[str]) -> list[Tool]:
        wanted = set(names)
        return [tool for tool in self.tools if names_tool(wanted, tool.name)]

    def arguments(self, names: Iterable[str]) -> dict[str, Mapping[str, Any]]:
        return {name: schema for tool in self.tools_named(names) for name, schema in tool.arguments.items()}

    def _text_paths(self, tools: Iterable[str]) -> set[str]:
        arguments = self.arguments(tools)
        return {(ARGS / name).cel for name, schema in arguments.items() if schema.get("type") == "string"}


def watched_tools(values: Values) -> list[str]:
    """The tools that are named under When."""
    controls = [control for control in WHEN.controls_of(WHEN.chosen(values)) if control.mark is Holds.TOOLS]
    return [name for control in controls for name in control.input.read(values[control.name])]


def settings_of(values: Values) -> dict[str, Any]:
    """Everything but the trigger, the check and the review."""
    scope = {name: values[name] for name in SCOPE_FILTERS if values[name]}
    if values["is_global"]:
        scope["global"] = True
    return {name: values[name] for name in _DEFAULTS} | {"scope": scope}
