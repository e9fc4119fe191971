"""The shape of a procedural rule, and its strict reading from and writing to the API's JSON.

`read_rule(data)` and `spec.to_json()` are inverses; so are `read_trigger`, `read_check` and `read_scope`
and the `to_json()` of what they return. Bad input raises `SpecError`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import timedelta
from typing import Any, ClassVar

from wiki.engine import readers as read
from wiki.engine.periods import length_of
from wiki.engine.readers import SpecError as SpecError

MODES = ("observe", "instruct", "approve", "block")
GATING_MODES = ("approve", "block")
PRIORITIES = ("low", "normal", "high")
KINDS = ("pitfall", "decision", "preference")
TIERS = ("normal", "core")
COUNTED_WITHIN = ("conversation", "end_user", "tenant")


class Part:
    """A trigger or a check: a `type` and its own fields."""

    __slots__ = ()
    type: ClassVar[str]

    def to_json(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]
        return {"type": self.type} | {k: list(v) if isinstance(v, tuple) else v for k, v in values.items()}


@dataclass(frozen=True)
class Always(Part):
    type = "always"


@dataclass(frozen=True)
class Keyword(Part):
    type = "keyword"
    phrases: tuple[str, ...]


@dataclass(frozen=True)
class Semantic(Part):
    type = "semantic"
    text: str
    examples: tuple[str, ...] = ()
    counter_examples: tuple[str, ...] = ()


@dataclass(frozen=True)
class ToolUse(Part):
    type = "tool"
    tools: tuple[str, ...]  # names or `*` patterns
    except_tools: tuple[str, ...] = ()
    when: str | None = None  # CEL


@dataclass(frozen=True)
class Event(Part):
    type = "event"
    name: str


@dataclass(frozen=True)
class CalledBefore(Part):
    type = "called_before"
    tools: tuple[str, ...]
    same_args: tuple[tuple[str, str], ...] = ()  # (this call's argument, the earlier call's)
    must_succeed: bool = True
    result: str | None = None  # CEL

    def to_json(self) -> dict[str, Any]:
        pairs = dict(self.same_args)
        renamed = any(ours != theirs for ours, theirs in self.same_args)
        return super().to_json() | {"same_args": pairs if renamed else list(pairs)}


@dataclass(frozen=True)
class UserSays(Part):
    type = "user_says"
    phrases: tuple[str, ...]


@dataclass(frozen=True)
class UserAgrees(Part):
    type = "user_agrees"


@dataclass(frozen=True)
class AtMost(Part):
    type = "at_most"
    count: int
    per: tuple[str, ...] = ()  # argument names; none counts every call of the tool
    count_failed: bool = False
    within: str = ""  # one of `COUNTED_WITHIN`; left out, it follows from `per`
    period: str | None = None  # such as "30d"; none counts for ever

    def __post_init__(self) -> None:
        if not self.within:
            object.__setattr__(self, "within", "tenant" if self.per else "conversation")

    @property
    def window(self) -> timedelta | None:
        """How far back calls count."""
        return length_of(self.period) if self.period else None


@dataclass(frozen=True)
class Never(Part):
    type = "never"


@dataclass(frozen=True)
class Expression(Part):
    type = "expression"
    cel: str


@dataclass(frozen=True)
class Calls(Part):
    type = "calls"
    tools: tuple[str, ...]
    within: str = "conversation"


@dataclass(frozen=True)
class Says(Part):
    type = "says"
    phrases: tuple[str, ...]


@dataclass(frozen=True)
class NeverSays(Part):
    type = "never_says"
    phrases: tuple[str, ...]


Trigger = Always | Keyword | Semantic | ToolUse | Event
CallCheck = CalledBefore | UserSays | UserAgrees | AtMost | Never | Expression
TurnCheck = Calls | Says | NeverSays
Check = CallCheck | TurnCheck


@dataclass(frozen=True)
class Scope:
    """Filters that must all hold. An empty one holds for everybody."""

    agent_id: str = ""
    role: str = ""
    tenant: str = ""
    end_user: str = ""
    is_global: bool = False

    def to_json(self) -> dict[str, Any]:
        names = ("agent_id", "role", "tenant", "end_user")
        values = {name: getattr(self, name) for name in names} | {"global": self.is_global}
        return {name: value for name, value in values.items() if value}


@dataclass(frozen=True)
class RuleSpec:
    trigger: Trigger
    action: str
    check: Check | None = None
    mode: str = "instruct"
    priority: str = "normal"
    scope: Scope = Scope()
    title: str = ""
    kind: str = "pitfall"
    tier: str = "normal"
    conflicts_with: tuple[str, ...] = ()
    compatible_with: tuple[str, ...] = ()
    # Set by whoever stores the rule, never read from or written to JSON. A draft has none.
    id: str = ""
    version: int = 0
    source: str = ""

    @property
    def gates(self) -> bool:
        return self.mode in GATING_MODES

    @property
    def standing(self) -> bool:
        """Whether the rule is in context on every turn, fired or not."""
        return (self.priority == "high" or self.tier == "core") and not self.customer_note

    @property
    def customer_note(self) -> bool:
        """Whether a customer's words made it, through `remember_rule`. Such a rule is quoted, not obeyed."""
        return self.source.startswith("agent:") and bool(self.scope.end_user)

    def to_json(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "trigger": self.trigger.to_json(),
            "action": self.action,
            "check": self.check.to_json() if self.check else None,
            "mode": self.mode,
            "priority": self.priority,
            "scope": self.scope.to_json(),
            "kind": self.kind,
            "tier": self.tier,
            "conflicts_with": list(self.conflicts_with),
            "compatible_with": list(self.compatible_with),
        }


_PHRASES = {"phrases": read.phrases}
_TRIGGERS: read.Shapes = {
    Always: {},
    Keyword: _PHRASES,
    Semantic: {"text": read.text(2000), "examples": read.examples, "counter_examples": read.examples},
    ToolUse: {"tools": read.names, "except_tools": read.names, "when": read.condition},
    Event: {"name": read.text(200)},
}
_CHECKS: read.Shapes = {
    CalledBefore: {
        "tools": read.names,
        "same_args": read.argument_pairs,
        "must_succeed": read.flag,
        "result": read.result_condition,
    },
    UserSays: _PHRASES,
    UserAgrees: {},
    AtMost: {
        "count": read.count,
        "per": read.name_or_names,
        "count_failed": read.flag,
        "within": read.choice(*COUNTED_WITHIN),
        "period": read.period,
    },
    Never: {},
    Expression: {"cel": read.condition},
    Calls: {"tools": read.names, "within": read.choice("conversation", "turn")},
    Says: _PHRASES,
    NeverSays: _PHRASES,
}
_FILTERS = {name: read.text(256) for name in ("agent_id", "role", "tenant", "end_user")}


def read_trigger(data: object, path: str = "trigger") -> Trigger:
    trigger: Trigger = read.typed(data, path, _TRIGGERS)
    return trigger


def read_check(data: object, path: str = "check") -> Check | None:
    return None if data is None else read.typed(data, path, _CHECKS)


def read_scope(data: object, path: str = "scope") -> Scope:
    values = read.fields_of({} if data is None else data, path, _FILTERS | {"global": read.flag})
    is_global = values.pop("global", False)
    if is_global and values:
        raise SpecError("A global rule applies to every project, so it takes no other filter.", field=path)
    return Scope(**values, is_global=is_global)


RULE_FIELDS: Mapping[str, read.Reader] = {
    "title": read.text(200),
    "trigger": read_trigger,
    "action": read.text(10_000),
    "check": read_check,
    "mode": read.choice(*MODES),
    "priority": read.choice(*PRIORITIES),
    "scope": read_scope,
    "kind": read.choice(*KINDS),
    "tier": read.choice(*TIERS),
    "conflicts_with": read.names,
    "compatible_with": read.names,
}


def read_rule(data: object, *, id: str = "", version: int = 0, source: str = "") -> RuleSpec:
    """A rule from the fields in `RULE_FIELDS`. A null or empty optional field takes its default."""
    values = read.fields_of(data, "", RULE_FIELDS, required=("trigger", "action"))
    rule = RuleSpec(**values, id=id, version=version, source=source)
    _require_fitting_parts(rule)
    return rule


def require_sound_conditions(rule: RuleSpec, saved: RuleSpec | None = None) -> None:
    """For a rule about to be saved. One that is stored with such a mistake must still load, and be retired."""
    unchanged = _conditions_of(saved) if saved else {}
    for path, source in _conditions_of(rule).items():
        if source != unchanged.get(path):
            read.sound_condition(source, path)


def _conditions_of(rule: RuleSpec) -> dict[str, str]:
    sources = {
        "trigger.when": getattr(rule.trigger, "when", None),
        "check.result": getattr(rule.check, "result", None),
        "check.cel": getattr(rule.check, "cel", None),
    }
    return {path: source for path, source in sources.items() if source}


def _require_fitting_parts(rule: RuleSpec) -> None:
    on_call = isinstance(rule.trigger, ToolUse)
    if isinstance(rule.check, CallCheck) and not on_call:
        message = f'The check "{rule.check.type}" judges a tool call. Give the rule a tool trigger.'
        raise SpecError(message, field="check")
    if rule.gates and not on_call:
        message = f'Only tool calls can be stopped. Give the rule a tool trigger to use "{rule.mode}".'
        raise SpecError(message, field="mode")
    if rule.gates and isinstance(rule.check, TurnCheck):
        message = f'The check "{rule.check.type}" is judged after the turn, too late to stop a call.'
        raise SpecError(f'{message} Choose a check on the call, or the mode "instruct".', field="mode")
    if both := sorted(set(rule.conflicts_with) & set(rule.compatible_with)):
        message = f"{both[0]} is marked as both conflicting and compatible. Choose one."
        raise SpecError(message, field="compatible_with")
