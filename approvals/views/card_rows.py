"""The labelled rows of a card, and a rule put into them."""

from dataclasses import dataclass

from naturali.agents.models import Agent
from naturali.core.actor import Actor
from naturali.projects.selectors.team import reviewers_in
from naturali.web import guard
from wiki.engine import rule_words
from wiki.engine.spec import RuleSpec
from wiki.panels import describe_review
from wiki.selectors.rules import visible_rules


@dataclass(frozen=True)
class Row:
    label: str
    value: str
    before: str | None = None  # set where the value was changed

    @classmethod
    def comparing(cls, label: str, old: str, new: str) -> "Row":
        if old == new:
            return cls(label, new)
        return cls(label, new, before=old)

    def __str__(self) -> str:
        if self.before:
            return f"{self.label}: {self.value} (now: {self.before})"
        return f"{self.label}: {self.value}"


def rule_rows(actor: Actor, rule: RuleSpec, before: RuleSpec | None = None) -> list[Row]:
    new, old = _rule_words(actor, rule), _rule_words(actor, before or rule)
    rows = [Row.comparing(name, old[name], new[name]) for name in new]
    needless = {
        "Title": rule.title.rstrip(".") == rule.action.rstrip("."),
        "Check": rule.check is None,
        "Priority": rule.priority == "normal",
        "Decided by": rule.review is None,
        "Kind": True,
    }
    return [row for row in rows if row.before is not None or (row.value and not needless.get(row.label))]


def rule_state(rows: list[Row]) -> guard.State:
    """What a person has been shown of a rule, to notice if it changes before they act."""
    return guard.facts({"The rule": "\n".join(map(str, rows))})


def _rule_words(actor: Actor, rule: RuleSpec) -> dict[str, str]:
    linked = visible_rules(actor).values_list("title", flat=True)
    return {
        "Title": rule.title,
        "When": rule.trigger.describe(),
        "Fires on": "; ".join(getattr(rule.trigger, "examples", ())),
        "Does not fire on": "; ".join(getattr(rule.trigger, "counter_examples", ())),
        "Then": rule.action,
        "Check": rule_words.describe_check(rule.check),
        "Effect": rule_words.describe_mode(rule),
        "Decided by": _deciders(actor, rule),
        "Applies to": rule_words.describe_scope(rule.scope, _agent_name(rule.scope.agent_id)),
        "Priority": rule.priority.capitalize(),
        "Kind": rule.kind.capitalize(),
        "Tier": "Core: in every prompt" if rule.tier == "core" else "",
        "Conflicts with": "; ".join(linked.filter(pk__in=rule.conflicts_with)),
        "Compatible with": "; ".join(linked.filter(pk__in=rule.compatible_with)),
    }


def _deciders(actor: Actor, rule: RuleSpec) -> str:
    if rule.review:
        return describe_review(rule.review, reviewers_in(actor.project_id))
    return "any reviewer"


def _agent_name(agent_id: str) -> str:
    if not agent_id:
        return ""
    return Agent.objects.filter(pk=agent_id).values_list("name", flat=True).first() or "(deleted)"
