"""The template's short lines: title, priority, mode, kind, tier, status and scope."""

import re
from collections.abc import Mapping
from typing import Any

from naturali.core.text import shorten
from wiki.parsing.quoting import find, split
from wiki.parsing.reading import Parsed

# Each value, with the other words that people use for it.
_CHOICES = {
    "priority": {
        "low": "lowest|minor",
        "normal": "medium|med|default|standard",
        "high": "highest|urgent|critical|important|top",
    },
    "mode": {
        "observe": "watch|monitor",
        "instruct": "instruction",
        "approve": "approval|needs approval|require approval|hold",
        "block": "blocking|deny",
    },
    "kind": {"pitfall": "pitfalls", "decision": "decisions", "preference": "preferences"},
    "tier": {"normal": "default", "core": "core"},
    "status": {"active": "on|enabled", "inactive": "off|disabled"},
}
_SCOPE_KEYS = {"agent": "agent_id", "role": "role", "tenant": "tenant", "user": "end_user"}


def read_options(parsed: Parsed, values: Mapping[str, str]) -> None:
    if values.get("title"):
        parsed.fields["title"] = " ".join(values["title"].split())
    for name, choices in _CHOICES.items():
        said = values.get(name, "").strip(" .!*_`\"'“”").lower()
        chosen = [value for value, others in choices.items() if re.fullmatch(f"{value}|{others}", said)]
        if chosen:
            parsed.fields[name] = chosen[0]
        elif said:
            parsed.warnings.append(
                f"“{shorten(said, 70)}” is not a {name}. Use one of: {', '.join(choices)}."
            )
    if said := values.get("scope", ""):
        # An unknown scope goes to the validator as it is: dropping it would widen the rule to everyone.
        scope = _read_scope(" ".join(said.split()).rstrip("."))
        parsed.fields["scope"] = said if scope is None else scope
        if scope is None:
            parsed.warnings.append(
                f"“{shorten(said, 70)}” is not a scope. Write “project” or, say, “tenant acme, user ana”."
            )


def _read_scope(text: str) -> dict[str, Any] | None:
    if text.lower() in ("project", "whole project", "everyone", "all"):
        return {}
    if text.lower() == "global":
        return {"global": True}
    pattern = r"^(?:per[- ])?(?:end[-_ ])?(?P<key>agent|role|tenant|user)(?:_id)?(?: ?[:=] ?| )(?P<value>.+)"
    scope = {}
    for part in split("[,;]", text):
        if not (found := find(pattern, part)):
            return None
        scope[_SCOPE_KEYS[found["key"].lower()]] = found["value"].strip("\"'“”`")
    return scope or None
