"""The shape of a procedural rule, and its strict reading from and writing to the API's JSON.

`read_rule(data)` and `spec.to_json()` are inverses, as are `read_scope` and `scope.to_json()`.
Bad input raises `SpecError`.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, Field, PlainValidator, model_validator

from wiki.checks import CHECKS
from wiki.engine.conditions import BadCondition, compile_condition
from wiki.engine.name_lists import NameList
from wiki.engine.review import Review, unless_usual
from wiki.engine.strict import SpecError, StrictModel
from wiki.kinds.check import CallCheck, Check, TurnCheck
from wiki.kinds.fields import Holds, ListOf, Name, text
from wiki.kinds.trigger import Trigger
from wiki.kinds.unreadable import Unreadable, UnreadableCheck, UnreadableTrigger
from wiki.triggers import TRIGGERS

Fields = Mapping[str, Any]  # a rule's JSON

Mode = Literal["observe", "instruct", "approve", "block"]
Priority = Literal["low", "normal", "high"]
RuleKind = Literal["pitfall", "decision", "preference"]
Tier = Literal["normal", "core"]
MODES: tuple[str, ...] = get_args(Mode)
PRIORITIES: tuple[str, ...] = get_args(Priority)
KINDS: tuple[str, ...] = get_args(RuleKind)
TIERS: tuple[str, ...] = get_args(Tier)
GATING_MODES = ("approve", "block")
SCOPE_FILTERS = ("agent_id", "role", "tenant", "end_user")


@dataclass(frozen=True)
class Scope:
    """Filters that must all hold. An empty one holds for everybody."""

    agent_id: str = ""
    role: str = ""
    tenant: str = ""
    end_user: str = ""
    is_global: bool = False

    def to_json(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in SCOPE_FILTERS} | {"global": self.is_global}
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
    review: Review | None = None
    # Set by whoever stores the rule, never read from or written to JSON. A draft has none.
    id: str = ""
    version: int = 0
    source: str = ""

    def __hash__(self) -> int:
        """Every turn looks its rules up in caches, and these few fields nearly always tell two apart."""
        return hash((self.id, self.version, self.action))

    @property
    def gates(self) -> bool:
        """Whether it can stop a call."""
        return self.mode in GATING_MODES and not self.is_about_replies

    @property
    def stops_replies(self) -> bool:
        return self.mode == "block" and self.is_about_replies

    @property
    def is_about_replies(self) -> bool:
        """Whether it is a reply that would break it, and not a call."""
        if self.trigger.on_calls:
            return isinstance(self.check, TurnCheck)
        return self.trigger.on_replies or self.check is not None

    @property
    def demands_of_replies(self) -> bool:
        """Whether it asks something of the turn's last reply, as against forbidding something in any text."""
        return isinstance(self.check, TurnCheck) and not self.check.forbids and not self.trigger.on_replies

    @property
    def standing(self) -> bool:
        """Whether the rule is in context on every turn, fired or not."""
        cannot_wait_to_fire = self.trigger.on_replies or self.trigger.never_fires
        always = self.priority == "high" or self.tier == "core" or cannot_wait_to_fire
        return always and not self.customer_note

    @property
    def customer_note(self) -> bool:
        """Whether a customer's words made it, through `remember_rule`. Such a rule is quoted, not obeyed."""
        return self.source.startswith("agent:") and bool(self.scope.end_user)

    @property
    def is_unreadable(self) -> bool:
        return isinstance(self.trigger, Unreadable) or isinstance(self.check, Unreadable)

    @property
    def reads_calls(self) -> bool:
        """Whether judging it takes a turn's calls. Every check does: the user reads their remarks too."""
        return self.trigger.on_calls or self.is_about_replies

    @property
    def named_lists(self) -> tuple[NameList, ...]:
        of_check = self.check.named_lists if self.check else ()
        return tuple(dict.fromkeys(self.trigger.named_lists + of_check))

    @property
    def list_titles(self) -> tuple[str, ...]:
        return self.trigger.list_titles + (self.check.list_titles if self.check else ())

    def with_lists(self, lists: Sequence[NameList]) -> "RuleSpec":
        """With the names of the lists that it reads, from among these. A customer's note gets none."""
        if self.customer_note:
            return self
        check = self.check.with_lists(lists) if self.check else None
        return replace(self, trigger=self.trigger.with_lists(lists), check=check)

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
            "review": self.review.to_json() if self.review else None,
        }


_Filter = Annotated[str, text(256)]


class ScopeFields(StrictModel):
    """Filters that must all match. {} is the whole project, and {"global": true} every project."""

    agent_id: _Filter | None = None
    role: _Filter | None = None
    tenant: _Filter | None = None
    end_user: _Filter | None = None
    is_global: bool = Field(False, alias="global")

    @model_validator(mode="after")
    def _require_global_alone(self) -> Self:
        if self.is_global and self.model_fields_set != {"is_global"}:
            raise SpecError("A global rule applies to every project, so it takes no other filter.")
        return self

    def as_scope(self) -> Scope:
        return Scope(**self.given())


# The type of a field that is read as a `Scope`.
ReadScope = Annotated[ScopeFields, AfterValidator(ScopeFields.as_scope)]


class _RuleFields(StrictModel):
    """What is left out takes the default of `RuleSpec`."""

    trigger: Annotated[Any, PlainValidator(TRIGGERS.validate)]
    action: Annotated[str, text(10_000)]
    check: Annotated[Any, PlainValidator(CHECKS.validate)] = None
    title: Name | None = None
    mode: Mode | None = None
    priority: Priority | None = None
    scope: ReadScope | None = None
    kind: RuleKind | None = None
    tier: Tier | None = None
    conflicts_with: ListOf[Name] | None = None
    compatible_with: ListOf[Name] | None = None
    review: Annotated[Review, AfterValidator(unless_usual)] | None = None


def read_scope(data: object, path: str = "scope") -> Scope:
    return ScopeFields.read({} if data is None else data, path).as_scope()


def read_rule(data: object, *, id: str = "", version: int = 0, source: str = "") -> RuleSpec:
    """A null or empty optional field takes its default."""
    rule = RuleSpec(**_RuleFields.read(data).given(), id=id, version=version, source=source)
    _require_fitting_parts(rule)
    _require_fitting_review(rule)
    return rule


def with_changes(rule: Fields, changes: Fields) -> dict[str, Any]:
    """A rule that stops asking a person loses its reviewers, unless the changes speak of them too."""
    changed = {**rule, **changes}
    if changed.get("mode") != "approve" and "review" not in changes:
        changed.pop("review", None)
    return changed


def read_stored_rule(fields: Fields, *, id: str = "", version: int = 0, source: str = "") -> RuleSpec:
    """As `read_rule`, but a trigger or a check that cannot be read any more becomes `Unreadable`."""
    with suppress(SpecError):
        return read_rule(fields, id=id, version=version, source=source)
    trigger = read_stored_trigger(fields["trigger"], gates=fields.get("mode") in GATING_MODES)
    parts = {"trigger": trigger, "check": read_stored_check(fields.get("check"))}
    return read_rule({**fields, **parts}, id=id, version=version, source=source)


def read_edited_rule(fields: Fields, saved: RuleSpec | None = None) -> RuleSpec:
    """For a rule about to be saved. A fault that is stored already passes, or it could not be retired."""
    parts = {"trigger": saved.trigger, "check": saved.check} if saved else {}
    untouched = {
        name: part
        for name, part in parts.items()
        if isinstance(part, Unreadable) and fields.get(name) == part.to_json()
    }
    rule = read_rule({**fields, **untouched})
    _require_sound_conditions(rule, saved)
    return rule


def read_stored_trigger(stored: Fields, *, gates: bool = False) -> Trigger:
    try:
        return TRIGGERS.read(stored)
    except SpecError:
        return UnreadableTrigger(stored=json.dumps(stored), gates=gates)


def read_stored_check(stored: Fields | None) -> Check | None:
    try:
        return None if stored is None else CHECKS.read(stored)
    except SpecError:
        return UnreadableCheck(stored=json.dumps(stored))


def places_holding(rule: Fields, *wanted: Holds) -> dict[str, Holds]:
    """The paths of a rule's fields that have one of these marks, such as "check.cel". It need not be valid."""
    return {
        f"{kinds.part}.{name}": mark
        for kinds in (TRIGGERS, CHECKS)
        for name, mark in kinds.marks_in(rule.get(kinds.part)).items()
        if mark in wanted
    }


def value_at(rule: Fields, place: str) -> Any:
    """`place` is a path, such as "action" or "check.cel"."""
    part, _, name = place.rpartition(".")
    holder = rule.get(part) if part else rule
    return holder.get(name) if holder else None


def _require_sound_conditions(rule: RuleSpec, saved: RuleSpec | None) -> None:
    fields, saved_fields = rule.to_json(), saved.to_json() if saved else {}
    for place in places_holding(fields, Holds.CONDITION):
        source = value_at(fields, place)
        if not source or source == value_at(saved_fields, place):
            continue
        try:
            compile_condition(source).require_sound_literals()
        except BadCondition as error:
            raise SpecError(f"{place} is not a valid condition: {error}", field=place) from error


def _require_fitting_parts(rule: RuleSpec) -> None:
    on_call, check = rule.trigger.on_calls, rule.check
    if rule.trigger.never_fires and check:
        message = (
            "A standing instruction never fires, so it cannot have a check. Give the rule another trigger."
        )
        raise SpecError(message, field="check")
    if not on_call and isinstance(check, CallCheck) and not isinstance(check, Unreadable):
        message = f'The check "{check.type}" judges a tool call. Give the rule a tool trigger.'
        raise SpecError(message, field="check")
    if rule.mode == "approve" and rule.is_about_replies:
        message = 'A reply cannot wait for a person. Use "block": the agent is told why, and tries again.'
        raise SpecError(message, field="mode")
    if rule.gates and not on_call:
        needs = "a tool trigger"
        if rule.mode == "block":
            needs = "a tool trigger, a reply trigger or a check on the reply"
        raise SpecError(f'The rule has nothing to stop. To use "{rule.mode}", give it {needs}.', field="mode")
    if both := sorted(set(rule.conflicts_with) & set(rule.compatible_with)):
        message = f"{both[0]} is marked as both conflicting and compatible. Choose one."
        raise SpecError(message, field="compatible_with")


def _require_fitting_review(rule: RuleSpec) -> None:
    if rule.review and rule.mode != "approve":
        raise SpecError(
            'review says who decides a held call, so it needs the mode "approve".', field="review"
        )
    if rule.review and rule.review.members and rule.scope.is_global:
        message = "A global rule holds calls in every project, so it cannot name people. Give it a role."
        raise SpecError(message, field="review.members")
