"""What an item's card shows."""

from dataclasses import dataclass
from typing import Any

from django.forms import BaseForm
from django.utils.text import capfirst

from approvals.arguments import find_misfit, in_order, schema_of
from approvals.call_words import describe_call, label
from approvals.forms.arguments import EditForm, display
from approvals.forms.decisions import RejectForm
from approvals.models import Approval, Status
from approvals.selectors import customer_messages_since_hold, list_approvals
from approvals.services.decisions import may_decide
from approvals.services.releases import blocking_ruling
from approvals.services.teaching import can_teach, preview_rule
from approvals.views.card_rows import Row, on_show, rule_rows
from approvals.views.proposal_context import proposal_card, proposal_on_show
from naturali.agents.chat import text_of
from naturali.core.actor import Actor, Can
from naturali.core.crypto import digest
from naturali.core.text import as_text, shorten
from naturali.turns.models import Generation, ToolCall
from naturali.web import guard
from wiki.engine import rule_words
from wiki.models import ProceduralRule
from wiki.selectors.rules import visible_rules

_MESSAGES_SHOWN = 3


_SAVE_LABELS = {"approve": "hold such calls for approval", "block": "block such calls"}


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
        context |= proposal_card(actor, item, rules) if item.is_proposal else _call(actor, item, rules)
        if item.can_be_cancelled and not item.is_proposal:
            context |= _since_the_hold(item)
        context["conversation"] = _conversation(item, item.generation) if item.generation else []
    if item.status != Status.PENDING:
        context["offer"] = offer(actor, item)
    return context | ({f"{mode}_form": form} if form else {})


def on_card(actor: Actor, item: Approval) -> guard.State:
    """While a card is open, someone may edit the rule that it would change, and the customer may write again."""
    if item.is_proposal:
        return proposal_on_show(actor, item)
    return _written(customer_messages_since_hold(item))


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
        "when": draft.spec.trigger.describe(),
        "check": rule_words.describe_check(draft.spec.check) if draft.spec.check else "",
        "effect": rule_words.describe_mode(draft.spec.mode, draft.spec.check),
        "held_already": holders.first() if draft.spec.mode == "approve" else None,
        "label": _SAVE_LABELS.get(draft.spec.mode, "tell the agent"),
        "changes": [row for row in rows if row.before],
        "seen": guard.write_state(on_show([*rule_rows(draft.spec), *rows])),
    }


def _call(actor: Actor, item: Approval, rules: list[ProceduralRule]) -> dict[str, Any]:
    if item.status != Status.PENDING:
        return {"rows": _argument_rows(item), "findings": _findings(item, rules)}
    rejected = list_approvals(actor).filter(status=Status.REJECTED, tool_name=item.tool_name, erased_at=None)
    recent = rejected.order_by("-resolved_at").values_list("resolution_reason", flat=True)[:20]
    return {
        "rows": _argument_rows(item),
        "findings": _findings(item, rules),
        "misfit": find_misfit(item, item.arguments),
        "recent_reasons": list(dict.fromkeys(recent))[:3],
        "edit_form": EditForm(item),
    }


def _since_the_hold(item: Approval) -> dict[str, Any]:
    written = customer_messages_since_hold(item)
    blocking = blocking_ruling(item, item.final_arguments)
    return {
        "written_since": written,
        "seen": guard.write_state(_written(written)),
        "blocked_because": blocking and blocking.reason,
    }


def _written(messages: list[str]) -> guard.State:
    """As a digest, because messages may be long and the card shows them anyway."""
    return guard.facts({"Written since": digest(repr(messages))})


def _findings(item: Approval, rules: list[ProceduralRule]) -> str:
    """The card shows each rule as it stands. If one has changed or gone, the whole reason keeps its old words."""
    unchanged = [rule for rule in rules if rule.updated_at <= item.created_at]
    if rules and len(unchanged) == len(item.rule_ids):
        return item.check_evidence
    return item.reasoning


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
