"""A rule's nested fields as the flat values of a form, and back."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wiki.editor.builder import Builder, Condition
from wiki.engine.events import EVENTS
from wiki.engine.periods import PERIOD, describe_period
from wiki.engine.spec import AtMost
from wiki.engine.tool_names import names_tool
from wiki.parsing import Tool
from wiki.parsing.counts import read_period

Values = Mapping[str, Any]
CONDITIONS = ("when", "result", "cel")
OWN_EVENT = "own"
SCOPE_FILTERS = ("agent_id", "role", "tenant", "end_user")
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

    def flatten(self, rule: Mapping[str, Any]) -> dict[str, Any]:
        trigger, check, scope = (rule.get(part) or {} for part in ("trigger", "check", "scope"))
        tools = trigger.get("tools", [])
        sources = {"when": trigger.get("when"), "result": check.get("result"), "cel": check.get("cel")}
        return {
            **{name: rule.get(name) or default for name, default in _DEFAULTS.items()},
            **{name: scope.get(name, "") for name in SCOPE_FILTERS},
            "is_global": bool(scope.get("global")),
            **_flatten_trigger(trigger),
            **_flatten_check(check),
            **{name: self._builder(name, tools).read(source) for name, source in sources.items()},
        }

    def assemble(self, values: Values) -> dict[str, Any]:
        """Unvalidated fields in the API's shape. Raises `Invalid` for a half-written condition."""
        return settings_of(values) | {"trigger": self._trigger(values), "check": self._check(values)}

    def arguments(self, names: Iterable[str]) -> dict[str, Mapping[str, Any]]:
        """The arguments of these tools; of every tool, if a name is a pattern."""
        wanted = set(names)
        has_pattern = any("*" in name for name in wanted)
        chosen = [tool for tool in self.tools if has_pattern or names_tool(wanted, tool.name)]
        return {name: schema for tool in chosen for name, schema in tool.arguments.items()}

    def _builder(self, name: str, tools: Iterable[str]) -> Builder:
        texts = {
            f"args.{key}" for key, schema in self.arguments(tools).items() if schema.get("type") == "string"
        }
        return Builder("result" if name == "result" else "args", texts)

    def _condition(self, name: str, values: Values) -> str | None:
        condition: Condition = values[name]
        return self._builder(name, split_names(values["tools"])).write(condition)

    def _trigger(self, values: Values) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        match values["trigger_type"]:
            case "keyword":
                fields = {"phrases": _lines(values["phrases"])}
            case "semantic":
                fields = {name: _lines(values[name]) for name in ("examples", "counter_examples")}
                fields["text"] = values["topic"]
            case "tool":
                fields = {name: split_names(values[name]) for name in ("tools", "except_tools")}
                fields["when"] = self._condition("when", values)
            case "event":
                fields = {"name": values["own_event"] if values["event"] == OWN_EVENT else values["event"]}
        return {"type": values["trigger_type"], **fields}

    def _check(self, values: Values) -> dict[str, Any] | None:
        fields: dict[str, Any] = {}
        match values["check_type"]:
            case "":
                return None
            case "called_before":
                fields = {
                    "tools": split_names(values["check_tools"]),
                    "same_args": _argument_pairs(values["same_args"]),
                    "must_succeed": values["must_succeed"],
                    "result": self._condition("result", values),
                }
            case "user_says" | "says" | "never_says":
                fields = {"phrases": _lines(values["check_phrases"])}
            case "at_most":
                count = values["count"]
                fields = {
                    "count": int(count) if re.fullmatch("[0-9]{1,9}", count) else count,
                    "per": split_names(values["per"]),
                    "count_failed": values["count_failed"],
                    "within": values["count_within"],
                    "period": read_period(values["period"]) or values["period"],
                }
            case "expression":
                fields = {"cel": self._condition("cel", values)}
            case "calls":
                fields = {"tools": split_names(values["check_tools"]), "within": values["within"]}
        return {"type": values["check_type"], **fields}


def settings_of(values: Values) -> dict[str, Any]:
    """Everything but the trigger and the check."""
    filters = {name: values[name] for name in SCOPE_FILTERS if values[name]}
    scope = filters | ({"global": True} if values["is_global"] else {})
    return {name: values[name] for name in _DEFAULTS} | {"scope": scope}


def split_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _flatten_trigger(trigger: Mapping[str, Any]) -> dict[str, Any]:
    event = trigger.get("name", "conversation.started")
    return {
        "trigger_type": trigger.get("type", "semantic"),
        "topic": " ".join(trigger.get("text", "").split()),
        **{name: _join_lines(trigger.get(name, [])) for name in ("phrases", "examples", "counter_examples")},
        **{name: ", ".join(trigger.get(name, [])) for name in ("tools", "except_tools")},
        "event": event if event in EVENTS else OWN_EVENT,
        "own_event": "" if event in EVENTS else event,
    }


def _flatten_check(check: Mapping[str, Any]) -> dict[str, Any]:
    same = check.get("same_args") or []
    pairs = same.items() if isinstance(same, Mapping) else zip(same, same, strict=True)
    per = check.get("per") or []
    period = check.get("period") or ""
    return {
        "check_type": check.get("type", ""),
        "check_tools": ", ".join(check.get("tools", [])),
        "same_args": ", ".join(ours if ours == theirs else f"{ours} = {theirs}" for ours, theirs in pairs),
        "must_succeed": check.get("must_succeed", True),
        "check_phrases": _join_lines(check.get("phrases", [])),
        "count": str(check.get("count", 1)),
        "per": per if isinstance(per, str) else ", ".join(per),
        "count_failed": check.get("count_failed", False),
        "count_within": _count_within(check),
        "period": describe_period(period) if PERIOD.fullmatch(period) else period,
        "within": check.get("within", "conversation") if check.get("type") == "calls" else "conversation",
    }


def _count_within(check: Mapping[str, Any]) -> str:
    """A new limit starts from the widest count, which a second conversation cannot get round."""
    if check.get("type") != "at_most":
        return "tenant"
    return AtMost(1, per=check.get("per") or (), within=check.get("within") or "").within


def _argument_pairs(text: str) -> dict[str, str] | list[str]:
    pairs = (name.partition("=") for name in split_names(text))
    mapped = {ours.strip(): theirs.strip() or ours.strip() for ours, _, theirs in pairs}
    return mapped if "=" in text else list(mapped)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _join_lines(items: Iterable[str]) -> str:
    return "\n".join(" ".join(item.split()) for item in items)
