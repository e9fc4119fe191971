"""What an item's card shows."""

from dataclasses import dataclass
from typing import Any

from django.forms import BaseForm

from approvals.arguments import find_misfit, in_order, schema_of
from approvals.briefing.looked_up import is_look_up
from approvals.call_words import label
from approvals.forms.arguments import EditForm, display
from approvals.forms.decisions import RejectForm
from approvals.models import Approval, Status
from approvals.readings.facts import describe_value
from approvals.readings.objection import can_teach, saved_rule_of
from approvals.selectors import customer_messages_since_hold, recent_reasons
from approvals.sentences import call_heading
from approvals.services.releases import blocking_ruling
from approvals.services.teaching import can_undo
from approvals.views.card_rows import Row
from approvals.views.proposal_context import proposal_card, proposal_state
from approvals.views.review_context import BLOCKED, review_card, review_state
from naturali.core.actor import Actor, Can
from naturali.core.crypto import digest
from naturali.core.text import as_text, shorten, text_of
from naturali.masking.kinds import STAND_IN
from naturali.turns.models import Generation, ToolCall
from naturali.web import guard
from wiki.models import ProceduralRule
from wiki.selectors.rules import visible_rules

_MESSAGES_SHOWN = 3


@dataclass(frozen=True)
class Message:
    role: str
    author: str
    text: str


def card(actor: Actor, item: Approval, mode: str = "view", form: BaseForm | None = None) -> dict[str, Any]:
    """`mode` is view, edit or reject; `form` is that mode's, as it was sent."""
    review = review_card(actor, item)
    rules = list(visible_rules(actor).filter(pk__in=item.rule_ids))
    shows_form = review.get("decidable") and mode in ("edit", "reject")
    context = {
        "item": item,
        **review,
        "mode": mode if shows_form else "view",
        "rules": rules,
        "saved_rule": saved_rule_of(item),
        "reject_form": RejectForm(),
        "is_resent": form is not None,
    }
    if not item.erased_at:
        context |= _details(actor, item, rules)
    if item.status != Status.PENDING:
        context["offers_rule"] = offers_rule(actor, item)
        context["can_undo"] = can_undo(actor, item)
    if form:
        context[f"{mode}_form"] = form
    return context


def card_state(actor: Actor, item: Approval) -> guard.State:
    """While a card is open, its rule or its arguments may be edited, and the customer may write again."""
    if item.is_proposal:
        return proposal_state(actor, item)
    blocking = blocking_ruling(item, item.reviewed_arguments)
    return _call_state(actor, item, customer_messages_since_hold(item), is_blocked=blocking is not None)


def offers_rule(actor: Actor, item: Approval) -> bool:
    """Whether to show Save as rule. It loads by itself, as nothing may wait for its drafting."""
    return actor.can(Can.REVIEW) and can_teach(item) and saved_rule_of(item) is None


def _details(actor: Actor, item: Approval, rules: list[ProceduralRule]) -> dict[str, Any]:
    """All that erasing removes."""
    details: dict[str, Any] = {"conversation": _conversation(item)}
    if item.is_proposal:
        return details | proposal_card(actor, item)
    details["rows"] = _argument_rows(item)
    details["has_stand_ins"] = bool(STAND_IN.search(as_text(item.reviewed_arguments)))
    details["findings"] = _findings(item, rules)
    if item.status == Status.PENDING:
        details["misfit"] = find_misfit(item, item.reviewed_arguments)
        details["recent_reasons"] = recent_reasons(actor, item.tool_name)
        details["edit_form"] = EditForm(item)
    if item.can_be_cancelled:
        details |= _since_the_hold(actor, item)
    return details


def _since_the_hold(actor: Actor, item: Approval) -> dict[str, Any]:
    written = customer_messages_since_hold(item)
    blocking = blocking_ruling(item, item.reviewed_arguments)
    return {
        "written_since": written,
        "seen": guard.write_state(_call_state(actor, item, written, is_blocked=blocking is not None)),
        "blocking": blocking,
    }


def _call_state(actor: Actor, item: Approval, written: list[str], *, is_blocked: bool) -> guard.State:
    """As a digest, because messages may be long and the card shows them anyway."""
    since = guard.facts({"Written since": digest(repr(written)), BLOCKED: is_blocked})
    return {**since, **review_state(actor, item)}


def _findings(item: Approval, rules: list[ProceduralRule]) -> str:
    """The card shows each rule as it stands. If one has changed or gone, the whole reason keeps its old words."""
    unchanged = [rule for rule in rules if rule.updated_at <= item.created_at]
    if rules and len(unchanged) == len(item.rule_ids):
        return item.check_evidence
    return item.reasoning


def _argument_rows(item: Approval) -> list[Row]:
    before = item.arguments
    if not isinstance(before, dict):
        before = {"unreadable text": before}
    after = before
    if isinstance(item.reviewed_arguments, dict):
        after = item.reviewed_arguments
    names = in_order(before | after, schema_of(item))
    return [Row.comparing(label(name), _shown(before, name), _shown(after, name)) for name in names]


def _shown(arguments: dict[str, Any], name: str) -> str:
    if name not in arguments:
        return "not given"
    return display(arguments[name])


def _conversation(item: Approval) -> list[Message]:
    """What led up to the request: the last things said, and the calls made just before it."""
    turn, attempt = item.generation, item.attempt
    if turn is None:
        return []
    messages = _spoken(item, turn)[-_MESSAGES_SHOWN:]
    if attempt is None:
        return messages
    made = turn.calls.filter(position__lt=attempt.position, made=True)
    earlier_calls = [call for call in made if not (call.ok and is_look_up(call.name))]  # shown as facts
    messages += map(_call_message, earlier_calls[-_MESSAGES_SHOWN:])
    if attempt.assistant_text and not attempt.text_withheld:
        messages.append(Message("assistant", turn.agent_name, attempt.assistant_text))
    return messages


def _spoken(item: Approval, turn: Generation) -> list[Message]:
    authors = {"user": item.end_user or "Customer", "assistant": turn.agent_name}
    messages = []
    for message in turn.transcript.input:
        role, text = message["role"], text_of(message.get("content"))
        if role in authors and text:
            messages.append(Message(role, authors[role], text))
    return messages


def _call_message(call: ToolCall) -> Message:
    heading = call_heading(call.name, call.final_arguments)
    if not call.outcome:
        return Message("tool", heading, "No result yet")
    result = call.result
    if isinstance(result, dict):
        result = " · ".join(f"{label(name)}: {describe_value(value)}" for name, value in result.items())
    return Message("tool", heading, shorten(describe_value(result), 400))
