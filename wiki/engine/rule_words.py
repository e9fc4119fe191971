"""A whole rule in plain words: for people who do not program, and for the agent."""

import re

from wiki.engine.condition_words import describe_condition
from wiki.engine.list_words import names_for_agent
from wiki.engine.review import Review, describe_role
from wiki.engine.spec import RuleSpec, Scope
from wiki.engine.wording import quote, upper_first
from wiki.kinds.check import Check
from wiki.triggers.tool import ToolUse


def describe_check(check: Check | None) -> str:
    return check.describe() if check else "Not checked automatically."


def describe_mode(rule: RuleSpec, mode: str = "") -> str:
    """What happens when the rule fires, as a sentence. `mode` stands in for the rule's own."""
    mode, check = mode or rule.mode, rule.check
    if mode == "observe":
        return "Recorded only: the agent is not told."
    if mode == "instruct" and rule.is_about_replies:
        return "The agent is told. Replies are judged afterwards, not stopped."
    if mode == "instruct":
        return "The agent is told. Nothing is stopped."
    if rule.is_about_replies:
        which = "A reply that fails the check" if check else "Every such reply"
        return f"{which} is stopped before the user sees it. The agent is told why, and tries again."
    which = "Every such call" if _stops_every_call(check) else "A call that fails the check"
    if mode == "approve":
        return f"{which} waits for {_describe_reviewers(rule.review)}."
    return f"{which} is refused, and the agent is told why."


def describe_scope(scope: Scope, agent_name: str = "") -> str:
    """Whom the rule is for: "Whole project", "Support agent, tenant acme"."""
    if scope.is_global:
        return "Every project"
    filters = {"agents with the role": scope.role, "tenant": scope.tenant, "end user": scope.end_user}
    parts = [f"{label} {value}" for label, value in filters.items() if value]
    if scope.agent_id:
        return ", ".join([_describe_agent(agent_name or scope.agent_id), *parts])
    return upper_first(", ".join(parts) or "whole project")


def opens_with_its_condition(rule: RuleSpec) -> bool:
    when = rule.trigger.when if isinstance(rule.trigger, ToolUse) else None
    return bool(when and rule.action.startswith(f"If {describe_condition(when)}, "))


def describe_occasion(rule: RuleSpec) -> str:
    """The trigger, to stand before the action: without a condition that the action goes on to say."""
    if opens_with_its_condition(rule):
        return rule.trigger.model_copy(update={"when": None}).describe()
    return rule.trigger.describe()


def word_for_agent(rule: RuleSpec) -> str:
    """The rule as the agent reads it, on one line so that its text cannot pose as another rule or heading."""
    text = " ".join(rule.action.split())
    if not rule.trigger.unconditional:
        text = f"{describe_occasion(rule)}: {text}"
    if rule.customer_note:
        return quote(text)
    text = " ".join([text, *names_for_agent(rule)])
    if rule.stops_replies and rule.check:
        return f"{text} (Enforced: {rule.check.describe()} Otherwise the reply is not sent.)"
    if rule.stops_replies:
        return f"{text} (Enforced: such a reply is not sent.)"
    if not rule.gates:
        return text
    outcome = "waits for a person's approval" if rule.mode == "approve" else "is refused"
    if _stops_every_call(rule.check):
        return f"{text} (Enforced: such a call {outcome}.)"
    return f"{text} (Enforced: {describe_check(rule.check)} Otherwise the call {outcome}.)"


def _describe_reviewers(review: Review | None) -> str:
    if review is None or not review.narrows:
        return "a person"
    if review.members:
        return "two of the people whom it names" if review.approvals == 2 else "someone whom it names"
    return describe_role(review.role or "reviewer", review.approvals)


def _stops_every_call(check: Check | None) -> bool:
    return check is None or check.always_fails


def _describe_agent(name: str) -> str:
    return name if re.search(r"(?i)\b(?:agent|assistant|bot)\b", name) else f"Agent {name}"
