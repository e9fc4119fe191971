"""The two sides of a plan: the rules that a file wants, and those that a project holds.

Both are compared in their portable form, which has names and keys in place of ids. An export writes it.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from naturali.core.text import tidy
from wiki.cases.shape import Case
from wiki.engine.examples import LISTS
from wiki.engine.spec import RuleSpec

Json = dict[str, Any]

ACTIVE, INACTIVE, DELETED = "active", "inactive", "deleted"
LINKS = ("conflicts_with", "compatible_with")


@dataclass(frozen=True, slots=True)
class Version:
    """A rule as one edit left it."""

    fields: Json
    change: str
    by: str
    at: datetime


@dataclass(frozen=True, slots=True)
class HeldCase:
    id: int
    case: Case | None  # as a file holds it. None if no file can.
    is_from_a_file: bool
    is_taught: bool
    failure_with: Callable[[RuleSpec], str]  # why this rule fails it, if it does


@dataclass(frozen=True, slots=True)
class Held:
    id: str
    key: str
    origin: str
    spec: RuleSpec
    fields: Json
    fingerprint: str
    own_origins: Sequence[str]  # that of its own id, and of each rule that it superseded
    is_applied: bool  # a file has been applied to it
    is_exported: bool
    may_quote_a_customer: bool  # it was worded from a conversation, and no file has held it
    stays: str  # why pruning leaves it, if it does
    cases: Sequence[HeldCase]
    masks: Mapping[str, str]  # its texts that hold a customer's particulars → what a file has in their place
    history: Callable[[], Sequence[Version]]  # oldest first: from the last apply on, or else all of it

    @property
    def status(self) -> str:
        return str(self.fields["status"])

    @property
    def origins(self) -> list[str]:
        """Each that a file may have for it."""
        return list(dict.fromkeys([self.origin, *self.own_origins]))


@dataclass(slots=True)
class Wanted:
    line: int
    key: str  # empty if the file gives none
    origin: str
    spec: RuleSpec
    fields: Json  # its `space` is None if the file does not say
    fingerprint: str
    cases: Sequence[Case] | None  # None: the file does not speak of cases
    file_id: str = ""  # what links call it in a file from before keys
    warnings: list[str] = field(default_factory=list)


def portable(spec: RuleSpec, *, status: str, space: str | None, agent: str | None) -> Json:
    """In the order of an export. The action is late, so that a file which ends too early lacks it."""
    # As they would be after a trip through a file.
    fields = json.loads(tidy(json.dumps(spec.to_json(), ensure_ascii=False)))
    fields["scope"].pop("agent_id", None)
    fields |= {"space": space, "agent": agent, "status": status}
    order = ("title", "space", "agent", "scope", "status", "mode", "review", "priority", "kind", "tier")
    return {name: fields[name] for name in (*order, "trigger", "check", "action", *LINKS)}


def masked(fields: Json, masks: Mapping[str, str]) -> Json:
    trigger = dict(fields["trigger"])
    for name in LISTS.values():
        if name in trigger:
            trigger[name] = list(dict.fromkeys(filter(None, (masks.get(t, t) for t in trigger[name]))))
    words = {name: masks.get(fields[name], fields[name]) for name in ("title", "action")}
    return fields | words | {"trigger": trigger}


def unmasked(fields: Json, held: Held) -> Json:
    """A file's fields, with the project's own text wherever the file has only its stand-in."""
    stored, trigger = held.spec.to_json(), dict(fields["trigger"])
    for name in LISTS.values():
        if name in trigger:
            trigger[name] = _unmasked_examples(trigger[name], stored["trigger"].get(name, ()), held.masks)
    words = {name: stored[name] for name in ("title", "action") if fields[name] == held.fields[name]}
    return fields | words | {"trigger": trigger}


def _unmasked_examples(wanted: Sequence[str], stored: Sequence[str], masks: Mapping[str, str]) -> list[str]:
    """Those of which no word could be exported stay too."""
    behind: dict[str, list[str]] = {}
    for text in stored:
        behind.setdefault(masks.get(text, text), []).append(text)
    return [text for shown in wanted for text in behind.get(shown, [shown])] + behind.get("", [])
