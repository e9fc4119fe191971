"""The values that plugins send and receive. They are a public promise: fields may be added, never changed."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Required, TypedDict

from naturali.core.errors import Invalid
from naturali.core.text import load_json

RuleScope = Literal["agent", "project", "role", "global"]
RuleKind = Literal["pitfall", "decision", "preference"]
RuleTier = Literal["normal", "core"]
EventName = Literal["memory_rule_added", "memory_rule_removed"]
Origin = Literal["plugin", "user", "agent"]


class Target(TypedDict, total=False):
    agent: str
    project: str
    role: str


class RuleFilter(Target, total=False):
    scope: RuleScope


class NewRule(Target, total=False):
    scope: Required[RuleScope]
    text: Required[str]
    kind: RuleKind
    tier: RuleTier


class SearchOptions(TypedDict, total=False):
    limit: int


class NewAgent(TypedDict, total=False):
    name: Required[str]
    instructions: str
    role: str


@dataclass(frozen=True, slots=True)
class Project:
    id: str
    name: str


@dataclass(frozen=True, slots=True)
class Caller:
    id: str
    name: str
    role: str
    is_superadmin: bool


@dataclass(frozen=True, slots=True)
class Agent:
    id: str
    name: str
    role: str | None


@dataclass(frozen=True, slots=True)
class Rule:
    id: str
    scope: RuleScope
    agent: str | None
    project: str | None  # None for a global rule
    role: str | None
    tenant: str | None  # this and `end_user` narrow a rule, and a plugin cannot set them
    end_user: str | None
    kind: RuleKind
    tier: RuleTier
    text: str
    active: bool
    source: str
    mine: bool
    created_at: datetime


@dataclass(frozen=True, slots=True)
class RuleEvent:
    name: EventName
    rule: Rule
    origin: Origin


@dataclass(frozen=True, slots=True)
class Hit:
    type: Literal["rule", "note", "fact"]
    id: str
    text: str  # for a note, the passage that matched
    title: str | None = None
    tenant: str | None = None
    end_user: str | None = None


@dataclass(frozen=True, slots=True)
class Proposal:
    id: str
    text: str
    agent: str | None
    created_at: datetime


@dataclass(frozen=True, slots=True)
class Overview:
    agents: int
    rules: int
    notes: int
    facts: int
    pending_proposals: list[Proposal]


@dataclass(frozen=True, slots=True)
class MemoryFile:
    name: str
    content: str


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    query: Mapping[str, str]
    headers: Mapping[str, str]  # case does not matter
    body: bytes

    def json(self) -> dict[str, Any]:
        """The body. If it is not a JSON object, the caller gets a 400."""
        if not self.body.strip():
            return {}
        try:
            body = load_json(self.body)
        except ValueError as error:
            raise Invalid(f"The request body is not usable JSON: {error}.") from None
        if not isinstance(body, dict):
            raise Invalid("The request body must be a JSON object.")
        return body


@dataclass(frozen=True, slots=True)
class Response:
    body: Any = None
    status: int = 200
