"""Rules that come from people's reactions: a rejection, a wrong firing, the Always ask switch."""

from collections.abc import Set
from typing import Any

from django.db import transaction

from naturali.core.actor import Actor, Can
from naturali.core.db import Fields
from naturali.core.errors import Forbidden, Invalid
from naturali.core.text import shorten
from naturali.core.tool_names import name_for_models
from naturali.turns.models import ToolCall
from wiki.models import Page, ProceduralRule
from wiki.selectors.rules import access_rule
from wiki.selectors.tools import always_ask_rules
from wiki.services.drafts import read_draft
from wiki.services.rules import add_rule, create_rule, touch_rules, update_rule
from wiki.trials.cases import case_from_call

EXAMPLE_LENGTH = 2000


@transaction.atomic
def save_rejection_as_rule(
    *, actor: Actor, fields: Fields, approval_id: str, call: ToolCall, reason: str
) -> ProceduralRule:
    """The one write to rules that a reviewer may make, and only for the agent that made the call."""
    actor.require(Can.REVIEW)
    draft = read_draft(actor, fields)
    if not actor.can(Can.MANAGE) and draft.spec.scope.agent_id != call.generation.agent_id:
        raise Forbidden(
            "A reviewer may save a rule only for the agent that made the call. Propose a wider one."
        )
    rule = add_rule(actor, draft, f"approval:{approval_id}")
    _keep_case(rule, approval_id, call, reason)
    return rule


@transaction.atomic
def link_rejection(*, actor: Actor, rule_id: str, approval_id: str, call: ToolCall, reason: str) -> None:
    """For a rule that was strengthened to catch this call too."""
    rule = access_rule(actor, rule_id, Can.MANAGE)
    if rule.project_id == actor.project_id and not rule.cases.filter(approval_id=approval_id).exists():
        _keep_case(rule, approval_id, call, reason)


@transaction.atomic
def add_example(*, actor: Actor, rule_id: str, message: str, should_fire: bool) -> ProceduralRule:
    actor.require(Can.MANAGE)
    touch_rules(actor.project_id)  # so that two people's examples are both kept
    fields = taught_fields(access_rule(actor, rule_id), message, should_fire)
    return update_rule(actor=actor, rule_id=rule_id, fields=fields)


def taught_fields(rule: ProceduralRule, message: str, should_fire: bool) -> dict[str, Any]:
    """The edit that makes the message an example, or a counter-example, and no longer the other."""
    if not rule.spec.trigger.learns:
        raise Invalid(
            "Only a rule that is triggered by meaning learns from examples. Edit its trigger instead."
        )
    if not (example := as_example(message)):
        raise Invalid("This turn has no message to learn from.", field="message")
    trigger = without_examples(rule.trigger, {example})
    if should_fire:
        trigger["examples"].append(example)
    else:
        trigger["counter_examples"].append(example)
    return {"trigger": trigger}


def without_examples(trigger: dict[str, Any], unwanted: Set[str]) -> dict[str, Any]:
    """A copy of the trigger that has these texts neither as examples nor as counter-examples."""
    copy = dict(trigger)
    for name in ("examples", "counter_examples"):
        copy[name] = [example for example in trigger[name] if example not in unwanted]
    return copy


def as_example(message: str) -> str:
    return shorten(message, EXAMPLE_LENGTH)


@transaction.atomic
def set_always_ask(*, actor: Actor, tool_name: str, enabled: bool) -> None:
    """Switching off deactivates the rule, so that switching on again finds it with its history."""
    actor.require(Can.MANAGE)
    touch_rules(actor.project_id)
    offered = name_for_models(tool_name)
    rules = [rule for rule in always_ask_rules(actor) if name_for_models(rule.trigger["tools"][0]) == offered]
    active = [rule for rule in rules if rule.status == Page.Status.ACTIVE]
    if not enabled:
        for rule in active:
            update_rule(actor=actor, rule_id=rule.id, fields={"status": Page.Status.INACTIVE})
    elif not rules:
        create_rule(actor=actor, fields=_always_ask(tool_name))
    elif not active:
        update_rule(actor=actor, rule_id=rules[0].id, fields={"status": Page.Status.ACTIVE})


def _always_ask(tool_name: str) -> dict[str, Any]:
    return {
        "title": shorten(f"Always ask before {tool_name}", 200),
        "trigger": {"type": "tool", "tools": [tool_name]},
        "action": "A person approves this call before it runs.",
        "mode": "approve",
    }


def _keep_case(rule: ProceduralRule, approval_id: str, call: ToolCall, reason: str) -> None:
    case = case_from_call(call)
    case.rule, case.approval_id, case.reason = rule, approval_id, reason
    case.save()
