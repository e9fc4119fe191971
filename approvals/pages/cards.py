"""What an item's card shows."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.forms import BaseForm
from django.http import QueryDict
from django.utils.text import capfirst

from approvals.arguments import in_order, misfit, schema_of
from approvals.call_words import describe_call, label
from approvals.models import Approval, Status
from approvals.pages.editing import EditForm, display
from approvals.pages.forms import RejectForm, RewordForm
from approvals.selectors import customer_messages_since, list_approvals
from approvals.services.decisions import may_decide
from approvals.services.proposals import draft_as_proposed
from approvals.services.releases import blocking_ruling
from approvals.services.teaching import can_teach, preview_rule
from naturali.agents.chat import text_of
from naturali.agents.models import Agent
from naturali.core.actor import Actor, Can
from naturali.core.crypto import digest
from naturali.core.errors import Invalid
from naturali.core.text import as_text, shorten
from naturali.turns.models import Generation, ToolCall
from wiki.engine import wording
from wiki.engine.spec import RuleSpec, SpecError, read_rule
from wiki.models import ProceduralRule
from wiki.selectors import visible_rules

_MESSAGES_SHOWN = 3
_NOT_OF_THE_RULE = ("space_id", "status", "allow_difference")
_SAVE_LABELS = {"approve": "hold such calls for approval", "block": "block such calls"}


@dataclass(frozen=True)
class Row:
    label: str
    value: str
    before: str | None = None  # set where the value was changed


@dataclass(frozen=True)
class Message:
    role: str
    author: str
    text: str


def card(actor: Actor, item: Approval, mode: str = "view", form: BaseForm | None = None) -> dict[str, Any]:
    """`mode` is view, edit or reject; `form` is that mode's, as it was sent."""
    decidable = item.status == Status.PENDING and may_decide(actor, item)
    rules = list(visible_rules(actor).filter(pk__in=item.rule_ids))
    context = {
        "item": item,
        "decidable": decidable,
        "mode": mode if decidable and mode in ("edit", "reject") else "view",
        "rules": rules,
        "saved_rule": visible_rules(actor).filter(pk=item.saved_rule_id).first(),
        "reject_form": RejectForm(),
        "is_resent": form is not None,
    }
    if not item.erased_at:
        context |= _proposal(actor, item, rules) if item.is_proposal else _call(actor, item, rules)
        if item.can_be_cancelled and not item.is_proposal:
            context |= _since_the_hold(item)
        context["conversation"] = _conversation(item, item.generation) if item.generation else []
    if item.status != Status.PENDING:
        context["offer"] = offer(actor, item)
    return context | ({f"{mode}_form": form} if form else {})


def offer(actor: Actor, item: Approval) -> dict[str, Any] | None:
    """Save as rule, for a correction that has no rule yet."""
    rules = visible_rules(actor)
    if not (actor.can(Can.REVIEW) and can_teach(item)) or rules.filter(pk=item.saved_rule_id).exists():
        return None
    draft = preview_rule(actor, item)
    holders = rules.filter(pk__in=item.rule_ids, mode="approve", status="active")
    rows = rule_rows(draft.similar.spec, draft.similar.rule.spec) if draft.similar else []
    return {
        "item": item,
        "draft": draft,
        "when": wording.describe_trigger(draft.spec.trigger),
        "check": wording.describe_check(draft.spec.check) if draft.spec.check else "",
        "effect": wording.describe_mode(draft.spec.mode, draft.spec.check),
        "held_already": holders.first() if draft.spec.mode == "approve" else None,
        "label": _SAVE_LABELS.get(draft.spec.mode, "tell the agent"),
        "changes": [row for row in rows if row.before],
        "seen": _stamp([*rule_rows(draft.spec), *rows]),
    }


def reword_form(actor: Actor, item: Approval, data: QueryDict) -> RewordForm:
    return RewordForm(proposed_spec(actor, item, rule_to_change(actor, item)), data=data)


def rule_to_change(actor: Actor, item: Approval) -> ProceduralRule | None:
    return visible_rules(actor).filter(pk=item.changed_rule_id).first()


def accepted_changes(actor: Actor, item: Approval) -> list[Row]:
    rows = _proposal_rows(actor, item, rule_to_change(actor, item))
    return [row for row in rows if row.before is not None]


def card_stamp(actor: Actor, item: Approval) -> str:
    """While a card is open, someone may edit the rule that it would change, and the customer may write again."""
    if item.is_proposal:
        return _stamp(_proposal_rows(actor, item, rule_to_change(actor, item)))
    return _stamp(customer_messages_since(item, item.created_at))


def _stamp(rows: Sequence[Row | str]) -> str:
    """A form sends it back, to say what its user was looking at."""
    return digest(repr(rows))[:16]


def proposed_spec(actor: Actor, item: Approval, current: ProceduralRule | None) -> RuleSpec | None:
    """The rule as accepting would leave it. None if the rule to be changed is gone, or no longer fits."""
    if item.changed_rule_id and current is None:
        return None
    if item.status == Status.PENDING:
        with suppress(Invalid):  # such as for an agent that is gone: it can still be read, and rejected
            return draft_as_proposed(actor, item, current).spec
    return _laid_over(current, item.proposed_rule or {})


def _laid_over(current: ProceduralRule | None, changes: dict[str, Any]) -> RuleSpec | None:
    fields = (current.definition if current else {}) | changes
    try:
        return read_rule({name: fields[name] for name in fields if name not in _NOT_OF_THE_RULE})
    except SpecError:
        return None


def rule_rows(rule: RuleSpec, before: RuleSpec | None = None) -> list[Row]:
    new, old = _rule_words(rule), _rule_words(before or rule)
    rows = [Row(name, text, old[name] if old[name] != text else None) for name, text in new.items()]
    needless = {
        "Title": rule.title.rstrip(".") == rule.action.rstrip("."),
        "Check": rule.check is None,
        "Priority": rule.priority == "normal",
        "Kind": True,
    }
    return [row for row in rows if row.before is not None or (row.value and not needless.get(row.label))]


def _rule_words(rule: RuleSpec) -> dict[str, str]:
    agent = Agent.objects.filter(pk=rule.scope.agent_id).first() if rule.scope.agent_id else None
    linked = ProceduralRule.objects.values_list("title", flat=True)
    return {
        "Title": rule.title,
        "When": wording.describe_trigger(rule.trigger),
        "Fires on": "; ".join(getattr(rule.trigger, "examples", ())),
        "Does not fire on": "; ".join(getattr(rule.trigger, "counter_examples", ())),
        "Then": rule.action,
        "Check": wording.describe_check(rule.check),
        "Effect": wording.describe_mode(rule.mode, rule.check),
        "Applies to": wording.describe_scope(rule.scope, agent.name if agent else "(deleted)"),
        "Priority": rule.priority.capitalize(),
        "Kind": rule.kind.capitalize(),
        "Tier": "Core: in every prompt" if rule.tier == "core" else "",
        "Conflicts with": "; ".join(linked.filter(pk__in=rule.conflicts_with)),
        "Compatible with": "; ".join(linked.filter(pk__in=rule.compatible_with)),
    }


def _proposal(actor: Actor, item: Approval, rules: list[ProceduralRule]) -> dict[str, Any]:
    current = rules[0] if rules else None
    spec, rows = proposed_spec(actor, item, current), _proposal_rows(actor, item, current)
    return {
        "rows": rows,
        "seen": _stamp(rows),
        "evidence": list(item.evidence.order_by("-created_at")),
        "edit_form": RewordForm(spec),
    }


def _proposal_rows(actor: Actor, item: Approval, current: ProceduralRule | None) -> list[Row]:
    spec = proposed_spec(actor, item, current)
    if item.edited_rule and (accepted := _laid_over(current, item.final_rule)):
        return rule_rows(accepted, spec)
    rows = rule_rows(spec, current.spec if current else None) if spec else []
    if current and (status := (item.proposed_rule or {}).get("status", current.status)) != current.status:
        rows.append(Row("Status", status.capitalize(), current.status.capitalize()))
    return rows


def _call(actor: Actor, item: Approval, rules: list[ProceduralRule]) -> dict[str, Any]:
    if item.status != Status.PENDING:
        return {"rows": _argument_rows(item), "findings": _findings(item, rules)}
    rejected = list_approvals(actor).filter(status=Status.REJECTED, tool_name=item.tool_name, erased_at=None)
    recent = rejected.order_by("-resolved_at").values_list("resolution_reason", flat=True)[:20]
    problem = misfit(item, item.arguments)
    return {
        "rows": _argument_rows(item),
        "findings": _findings(item, rules),
        "misfit": problem and problem.message.removeprefix("arguments.").removeprefix("arguments: "),
        "recent_reasons": list(dict.fromkeys(recent))[:3],
        "edit_form": EditForm(item),
    }


def _since_the_hold(item: Approval) -> dict[str, Any]:
    written, blocking = (
        customer_messages_since(item, item.created_at),
        blocking_ruling(item, item.final_arguments),
    )
    return {
        "written_since": written,
        "seen": _stamp(written),
        "blocked_because": blocking and blocking.reason,
    }


def _findings(item: Approval, rules: list[ProceduralRule]) -> str:
    """The gate's reason, without the rules' own words, which the card shows beside their titles."""
    text = item.reasoning
    for rule in rules:
        text = text.replace(f"Rule: {rule.action}", "")
    return text.strip()


def _argument_rows(item: Approval) -> list[Row]:
    before = item.arguments if isinstance(item.arguments, dict) else {"unreadable text": item.arguments}
    after = before if item.edited_arguments is None else item.edited_arguments
    rows = []
    for name in in_order(before | after, schema_of(item)):
        old, new = (display(values[name]) if name in values else "not given" for values in (before, after))
        rows.append(Row(label(name), new, old if old != new else None))
    return rows


def _conversation(item: Approval, turn: Generation) -> list[Message]:
    """What led up to the request: the last things said, and the calls made just before it."""
    authors = {"user": item.end_user or "Customer", "assistant": turn.agent_name}
    spoken = [(message["role"], text_of(message.get("content"))) for message in turn.transcript.input]
    messages = [Message(role, authors[role], text) for role, text in spoken if role in authors and text]
    if item.attempt is None:
        return messages[-_MESSAGES_SHOWN:]
    earlier = list(turn.calls.filter(position__lt=item.attempt.position, made=True))[-_MESSAGES_SHOWN:]
    remark = item.attempt.assistant_text
    remarks = [Message("assistant", turn.agent_name, remark)] if remark else []
    return [*messages[-_MESSAGES_SHOWN:], *map(_call_message, earlier), *remarks]


def _call_message(call: ToolCall) -> Message:
    result = call.result
    if isinstance(result, dict):
        result = " · ".join(f"{label(name)}: {as_text(value)}" for name, value in result.items())
    text = shorten(as_text(result), 400) if call.outcome else "No result yet"
    return Message("tool", str(capfirst(describe_call(call.name, call.final_arguments))), text)
