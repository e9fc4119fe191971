"""A proposed rule on its card: as proposed, as it is being edited, and as it was accepted."""

from contextlib import suppress
from typing import Any

from approvals.forms.proposals import RewordForm
from approvals.models import Approval, Status
from approvals.services.proposals import draft_as_proposed
from approvals.views.card_rows import Row, rule_rows, rule_state
from naturali.core.actor import Actor
from naturali.core.errors import Conflict, Invalid
from naturali.web import guard
from naturali.web.pages import PageRequest
from wiki.engine.spec import RuleSpec, read_rule, with_changes
from wiki.engine.strict import SpecError
from wiki.models import ProceduralRule, RuleAnswer
from wiki.selectors.answers import proposed_answers
from wiki.selectors.rules import visible_rules

_NOT_OF_THE_RULE = ("space_id", "status", "allow_difference")


def proposal_card(actor: Actor, item: Approval) -> dict[str, Any]:
    spec, rows = _spec_and_rows(actor, item)
    return {
        "rows": rows,
        "seen": guard.write_state(rule_state(rows)),
        "answers": _answers(item),
        "evidence": list(item.evidence.order_by("-created_at")),
        "edit_form": _unsent_form(spec, rows),
    }


def proposed_spec(actor: Actor, item: Approval, current: ProceduralRule | None) -> RuleSpec | None:
    """The rule as accepting would leave it. None if the rule to be changed is gone, or no longer fits."""
    if item.changed_rule_id and current is None:
        return None
    if item.status == Status.PENDING:
        # Such as for an agent that is gone: it can still be read, and rejected.
        with suppress(Invalid, Conflict):
            return draft_as_proposed(actor, item, current).spec
    return _laid_over(current, item.proposed_rule or {})


def rule_to_change(actor: Actor, item: Approval) -> ProceduralRule | None:
    if not item.changed_rule_id:
        return None
    return visible_rules(actor).filter(pk=item.changed_rule_id).first()


def accepted_changes(actor: Actor, item: Approval) -> list[Row]:
    _, rows = _spec_and_rows(actor, item)
    return [row for row in rows if row.before is not None]


def proposal_state(actor: Actor, item: Approval) -> guard.State:
    _, rows = _spec_and_rows(actor, item)
    return rule_state(rows)


def reword_form(request: PageRequest, item: Approval) -> RewordForm:
    """As it was sent, and stopped if somebody has edited the rule since it was opened."""
    spec, rows = _spec_and_rows(request.actor, item)
    unsent = _unsent_form(spec, rows)
    form = RewordForm(spec, data=request.POST)
    seen = guard.read_seen(request)
    form.seen = unsent.seen
    stored = {name: shown for name, shown in guard.state_of(unsent).items() if name in form.fields}
    guard.take_in(request, form, seen, stored)
    if not form.their_change and (lines := guard.compare(seen, rule_state(rows))):
        guard.stop(form, guard.TheirChange(lines, []))
    return form


def _answers(item: Approval) -> list[RuleAnswer]:
    """The last to each message."""
    return list({answer.message: answer for answer in proposed_answers(item.pk)}.values())


def _unsent_form(spec: RuleSpec | None, rows: list[Row]) -> RewordForm:
    form = RewordForm(spec)
    form.seen = guard.write_state({**guard.state_of(form), **rule_state(rows)})
    return form


def _spec_and_rows(actor: Actor, item: Approval) -> tuple[RuleSpec | None, list[Row]]:
    """The rule as proposed. Its rows show the changes that it was accepted with, or else that it would make."""
    current = rule_to_change(actor, item)
    spec = proposed_spec(actor, item, current)
    if item.edited_rule and (accepted := _laid_over(current, item.final_rule)):
        return spec, rule_rows(actor, accepted, before=spec)
    if current:
        return spec, _rows_of_change(actor, item, spec, current)
    if spec:
        return spec, rule_rows(actor, spec)
    return None, []


def _rows_of_change(
    actor: Actor, item: Approval, spec: RuleSpec | None, current: ProceduralRule
) -> list[Row]:
    rows = []
    if spec:
        rows = rule_rows(actor, spec, before=current.spec)
    status = (item.proposed_rule or {}).get("status", current.status)
    if status != current.status:
        rows.append(Row("Status", status.capitalize(), current.status.capitalize()))
    return rows


def _laid_over(current: ProceduralRule | None, changes: dict[str, Any]) -> RuleSpec | None:
    fields = changes
    if current:
        fields = with_changes(current.definition, changes)
    try:
        return read_rule({name: fields[name] for name in fields if name not in _NOT_OF_THE_RULE})
    except SpecError:
        return None
