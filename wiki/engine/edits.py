"""A rule before and after an edit, as `agreement` compares them. A place is a path, such as "check.cel"."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Rule = Mapping[str, Any]  # as `RuleSpec.to_json` writes it

WORDS = ("action", "title")
EXPRESSIONS = ("trigger.when", "check.cel", "check.result")
CONDITIONS = (*EXPRESSIONS, "trigger.text", "check.count", "check.period")
NAME_LISTS = ("trigger.tools", "trigger.except_tools", "check.tools", "check.phrases")


@dataclass(slots=True)
class Agreement:
    rule: dict[str, Any]  # the edited rule, with the side that was left behind brought along
    followed: list[str] = field(default_factory=list)  # what was brought along, as sentences
    differences: list[str] = field(default_factory=list)  # what a person has to settle, as sentences


class Edit(NamedTuple):
    before: Rule
    after: Rule
    result: Agreement

    def differ(self, words: str, condition: str) -> None:
        sentence = f"The words say {words}, but the condition says {condition}."
        if sentence not in self.result.differences:
            self.result.differences.append(sentence)

    def follow(self, place: str, value: Any, old: str, new: str) -> None:
        part, _, name = place.rpartition(".")
        (self.result.rule[part] if part else self.result.rule)[name] = value
        sentence = f"The {'condition' if part else place} changes to match, from {old} to {new}."
        if sentence not in self.result.followed:
            self.result.followed.append(sentence)


def value_at(rule: Rule, place: str) -> Any:
    part, _, name = place.rpartition(".")
    return ((rule.get(part) or {}) if part else rule).get(name)


def text_at(rule: Rule, place: str) -> str:
    return str(value_at(rule, place) or "")
