from collections.abc import Collection
from typing import Any

from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.tool_names import name_for_models
from naturali.turns.models import Generation, ToolCall
from naturali.turns.recorded import backtest_window, recorded_turns
from naturali.turns.seen_tools import known_tools
from wiki.checks import CHECKS
from wiki.checks.budget import Budget
from wiki.engine.fixed_arguments import fixed_arguments
from wiki.finding.logs import Example
from wiki.kinds.fields import Holds
from wiki.kinds.kind import marked_fields
from wiki.models import Page, ProceduralRule
from wiki.parsing.tools import Tool
from wiki.selectors.rules import within_sight
from wiki.selectors.scopes import UNSCOPED
from wiki.triggers.tool import ToolUse

_SEARCHED_TURNS = 2000
_RECENT_CALLS = 12


def always_ask_rules(actor: Actor) -> list[ProceduralRule]:
    """The rules that hold every call of one tool for a person, whoever makes it. Active or not."""
    rules = visible(ProceduralRule, actor).filter(UNSCOPED, mode="approve", check_json__isnull=True)
    rules = rules.filter(trigger__type=ToolUse.type)
    rules = rules.exclude(status=Page.Status.SUPERSEDED).defer("vectors").order_by("-created_at")
    return [rule for rule in rules if _is_every_call_of_one_tool(rule.trigger)]


def _is_every_call_of_one_tool(trigger: dict[str, Any]) -> bool:
    return len(trigger["tools"]) == 1 and not trigger["when"] and not trigger["except_tools"]


def always_asked_tools(actor: Actor) -> set[str]:
    """As the rules name them, and as models see them."""
    active = [rule for rule in always_ask_rules(actor) if rule.status == Page.Status.ACTIVE]
    names = {rule.trigger["tools"][0] for rule in active}
    return names | {name_for_models(name) for name in names if "*" not in name}


def project_tools(project_id: str) -> list[Tool]:
    return [Tool(tool.name, tool.description, tool.parameters) for tool in known_tools(project_id)]


def recent_calls(project_id: str, tool_names: Collection[str]) -> list[Example]:
    """A few, each with what came before it. Only the newest turns are searched."""
    newest = backtest_window(project_id)[:_SEARCHED_TURNS].values("pk")
    attempts = ToolCall.objects.filter(generation__in=newest, name__in=tool_names).order_by("-pk")
    turn_ids = list(attempts.values_list("generation_id", flat=True)[:_RECENT_CALLS])
    if not turn_ids:
        return []
    turns = Generation.objects.filter(pk__in=turn_ids).order_by("-occurred_at")
    return [
        Example(turn.describe(attempt), turn.facts)
        for turn in recorded_turns(project_id, turns)
        for attempt in turn.attempts
        if attempt.name in tool_names
    ][:_RECENT_CALLS]


def limited_arguments(project_id: str, mark: Holds) -> set[str]:
    """The arguments that limits count calls by, or add up. An inactive rule may come back."""
    rules = ProceduralRule.objects.filter(within_sight(project_id))
    counting = [kind.type for kind in CHECKS if mark in marked_fields(kind).values()]
    checks = rules.filter(check_json__type__in=counting).values_list("check_json", flat=True)
    return {name for check in checks for name in CHECKS.items_in(check, mark)}


def budgets_fixed_arguments(project_id: str) -> set[str]:
    """The arguments that budgets count calls by because their triggers fix them."""
    budgets = ProceduralRule.objects.filter(within_sight(project_id), check_json__type=Budget.type)
    triggers = budgets.filter(trigger__type=ToolUse.type).values_list("trigger", flat=True)
    return {name for trigger in triggers if trigger["when"] for name in fixed_arguments(trigger["when"])}
