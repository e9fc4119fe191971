"""A person's yes or no, and cancelling. The item's row is locked, so of any number of racing decisions one counts."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from approvals.arguments import INVALID_EDIT
from approvals.models import REASON_LENGTH, Approval, Status
from approvals.routing import Team, standing_of
from approvals.selectors import access_approval
from approvals.services import sign_offs
from approvals.services.expiry import expire_if_overdue
from approvals.services.masking import mask_reviewers_words
from approvals.services.model_rules import ask_model_later
from approvals.services.notes import withdraw_notes
from approvals.services.proposals import adopt_proposal
from approvals.services.records import announce_progress, record_resolution
from approvals.services.stop_asking import withdraw_contradicted
from naturali.core import clock
from naturali.core.actor import Actor, Can
from naturali.core.db import Fields
from naturali.core.errors import Conflict, Forbidden, Invalid
from naturali.core.models import NAME_LENGTH
from naturali.core.text import clean_text, require_text, shorten
from naturali.jobs.outbox import enqueue
from naturali.projects.audit import record_event
from naturali.turns.models import ToolCall
from wiki.engine.wording import join_words
from wiki.services.verdicts import follow_decided_hold

_ASK_FOR_REASON = "Give a reason. The agent is told it, and a rule can be made from it."


class AlreadyDecided(Conflict):
    default_code = "APPROVAL_ALREADY_RESOLVED"


def approve(
    *,
    actor: Actor,
    approval_id: str,
    arguments: dict[str, Any] | None = None,
    rule: Fields | None = None,
    reason: str = "",
    expected_arguments: Any = None,
) -> Approval:
    """The item stays pending if it needs other approvals too.

    `arguments` replace those of a held call; `rule` is laid over a proposed rule. With `expected_arguments`,
    somebody else's edit meanwhile is a conflict.
    """
    reason = _optional_reason(reason)
    arguments, reason = mask_reviewers_words(_record_expiry(actor, approval_id), (arguments, reason))
    with transaction.atomic():
        team = Team(actor.project_id)
        item = _lock_undecided(actor, approval_id, team)
        edit_of_other_kind = arguments if item.is_proposal else rule
        if edit_of_other_kind is not None:
            message = "Edit a held call with `arguments`, and a proposed rule with `rule`."
            raise Invalid(message, code=INVALID_EDIT)
        if item.is_proposal:
            item.saved_rule_id = adopt_proposal(actor, item, rule or {}).id
            return _close(actor, item, Status.APPROVED, reason)
        sign_offs.require_arguments(item, expected_arguments)
        return _approve_call(actor, item, team, arguments, reason)


def reject(*, actor: Actor, approval_id: str, reason: str, asks_model: bool = True) -> Approval:
    reason = mask_reviewers_words(_record_expiry(actor, approval_id), _require_reason(reason))
    with transaction.atomic():
        item = _lock_undecided(actor, approval_id, Team(actor.project_id))
        withdraw_notes(actor, item)
        _close(actor, item, Status.REJECTED, reason)
        if asks_model:
            _prepare_teaching(item)
    return item


def reject_several(*, actor: Actor, approval_ids: Sequence[str], reason: str) -> list[Approval]:
    """Returns those that it rejected: any that were decided meanwhile are left as they are."""
    _require_reason(reason)
    team = Team(actor.project_id)
    for approval_id in approval_ids:
        _require_decider(actor, access_approval(actor, approval_id, Can.REVIEW), team)
    rejected: list[Approval] = []
    for approval_id in approval_ids:
        try:  # one reason makes one rule, so the model is asked about the first only
            rejected.append(
                reject(actor=actor, approval_id=approval_id, reason=reason, asks_model=not rejected)
            )
        except AlreadyDecided:
            continue
    return rejected


def cancel_approval(*, actor: Actor, approval_id: str, reason: str) -> Approval:
    """Withdraw a request that waits, or an approved call that has not run. The agent's own key may."""
    need = Can.RUN if actor.can(Can.RUN) else Can.REVIEW
    item = expire_if_overdue(access_approval(actor, approval_id, need))
    reason = _require_reason(reason, "Give a reason for cancelling. The agent is told it.")
    reason = mask_reviewers_words(item, reason)
    with transaction.atomic():
        item = access_approval(actor, approval_id, need, lock=True)
        if item.is_proposal:
            actor.require(Can.MANAGE)
        if item.released_at:
            message = "This call has already been handed out to run, so it cannot be cancelled."
            raise Conflict(message, code="APPROVAL_ALREADY_RELEASED")
        if not item.can_be_cancelled:
            raise _too_late(item)
        item.told_at = None
        return _close(actor, item, Status.CANCELLED, reason)


def _approve_call(
    actor: Actor, item: Approval, team: Team, arguments: dict[str, Any] | None, reason: str
) -> Approval:
    sign_offs.sign_off(actor, item, standing_of(item, team), arguments, reason)
    standing = standing_of(item, team)
    if not standing.is_settled:
        item.save()
        record_event(actor, "approval.partly_approved", item, edited=item.sign_offs[-1]["edited"])
        announce_progress(item)
        return item
    sign_offs.adopt_arguments(item)
    reason = sign_offs.reason_of(item)
    item.sign_offs = standing.counted
    _close(actor, item, Status.APPROVED, reason, names=[each["name"] for each in item.sign_offs])
    _prepare_teaching(item)
    return item


def _require_decider(actor: Actor, item: Approval, team: Team) -> None:
    actor.require(Can.MANAGE if item.is_proposal else Can.REVIEW)
    if not item.reviews:
        return
    standing = standing_of(item, team)
    if standing.admits(actor):
        return
    message = f"This request is for {standing.deciders} to decide."
    if actor.kind != "user":
        message += " A project key is not a person: use an account key."
    raise Forbidden(message, code="APPROVAL_NOT_YOURS")


def _optional_reason(reason: str) -> str:
    if not clean_text(reason).strip():
        return ""
    return require_text(reason, field="reason", limit=REASON_LENGTH)


def _require_reason(reason: str, message: str = _ASK_FOR_REASON) -> str:
    if given := _optional_reason(reason):
        return given
    raise Invalid(message, code="APPROVAL_REASON_REQUIRED", field="reason", missingFields=["reason"])


def _record_expiry(actor: Actor, approval_id: str) -> Approval:
    """Apart from the decision's transaction, which its refusal would roll back."""
    return expire_if_overdue(access_approval(actor, approval_id, Can.REVIEW))


def _lock_undecided(actor: Actor, approval_id: str, team: Team) -> Approval:
    item = access_approval(actor, approval_id, Can.REVIEW, lock=True)
    _require_decider(actor, item, team)
    if item.status != Status.PENDING or item.is_overdue:
        raise _too_late(item)
    return item


def _too_late(item: Approval) -> AlreadyDecided:
    if item.status == Status.EXPIRED or item.is_overdue:
        return AlreadyDecided("This request has expired.", code="APPROVAL_EXPIRED")
    has = "have" if item.was_approved_jointly else "has"
    return AlreadyDecided(f"{item.resolved_by_name} {has} already {item.status} this request.")


def _close(actor: Actor, item: Approval, status: Status, reason: str, names: Sequence[str] = ()) -> Approval:
    """`names` are of all who decided, if that is more than the actor."""
    item.status = status
    item.resolution_reason = reason
    item.resolved_at = clock.now()
    item.resolved_by = actor.id
    item.resolved_by_name = shorten(join_words(names, "and") or actor.name, NAME_LENGTH)
    item.save()
    record_event(actor, f"approval.{status}", item, edited=item.was_edited)
    record_resolution(item)
    if not item.is_proposal:
        _follow_up(actor, item)
    if item.is_objection:
        withdraw_contradicted(item)
    return item


def _prepare_teaching(item: Approval) -> None:
    if item.is_correction and item.resolution_reason:
        ask_model_later(item)


def _follow_up(actor: Actor, item: Approval) -> None:
    for attempt in ToolCall.objects.filter(approval_id=item.id):
        follow_decided_hold(attempt, actor=actor, outcome=item.status)
    if item.generation and item.generation.door_traits.runs_tools:
        enqueue("approvals.carry_out", item.id, project_id=item.project_id)
