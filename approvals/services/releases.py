"""Handing an approved call out to run, once, and learning how it went."""

from typing import Any

from django.db import transaction

from approvals.models import Approval, Outcome, Status
from approvals.selectors import access_approval
from approvals.services.expiry import expire_if_overdue
from naturali.core import clock
from naturali.core.actor import Actor, Can
from naturali.core.errors import Conflict
from naturali.projects.audit import record_event
from naturali.turns import pipeline
from naturali.turns.messages import parse_result
from naturali.turns.models import Decision, ToolCall
from naturali.turns.turn import Turn
from wiki.verdicts.services import note_release


class Blocked(Conflict):
    default_code = "APPROVAL_BLOCKED"


def claim(item: Approval, attempt: ToolCall, key: str = "") -> bool:
    """The one conditional update through which every release passes. True for its single winner."""
    unspent = Approval.objects.releasable().filter(pk=item.pk)
    won = unspent.update(released_at=clock.now(), released_to=attempt, release_key=key)
    if won:
        note_release(item.pk)
    item.refresh_from_db()
    return bool(won)


@transaction.atomic
def release_held_attempt(item: Approval, key: str) -> bool:
    """Release the very attempt that was held, unless a `block` rule now forbids it."""
    if item.generation_id is None:
        raise Conflict("The turn that made this call has been deleted.", code="APPROVAL_EXPIRED")
    turn = Turn.load(item.generation_id)
    turn.lock()
    item.refresh_from_db()
    if not item.awaits_release or item.attempt is None:
        return False
    today = pipeline.recheck_call(turn, item.attempt, item.final_arguments)
    if today.decision == Decision.BLOCK:
        raise Blocked(f"A rule now blocks this call. {today.reason}", rule_ids=list(today.rule_ids))
    attempt = item.attempt
    if not claim(item, attempt, key):
        return False
    pipeline.record_release(attempt, item.final_arguments)
    return True


def release_approval(*, actor: Actor, approval_id: str, idempotency_key: str = "") -> Approval:
    """The caller may run `final_arguments`. Only the same key is answered twice, as replies get lost."""
    item = expire_if_overdue(access_approval(actor, approval_id, Can.RUN))
    if item.awaits_release and release_held_attempt(item, idempotency_key):
        return item
    if idempotency_key and item.release_key == idempotency_key:
        return item
    raise _not_releasable(expire_if_overdue(item))


def _not_releasable(item: Approval) -> Conflict:
    if item.released_at:
        return Conflict("This call has already been released.", code="APPROVAL_ALREADY_RELEASED")
    if item.status == Status.EXPIRED:
        return Conflict("This request has expired.", code="APPROVAL_EXPIRED")
    if item.is_proposal:
        return Conflict("This is a proposed rule, so there is no call to run.", code="APPROVAL_NOT_APPROVED")
    if item.status == Status.APPROVED:
        return Blocked("This call was stopped after its approval, and cannot run.")
    return Conflict(f"This request is {item.status}, not approved.", code="APPROVAL_NOT_APPROVED")


def report_result(*, actor: Actor, approval_id: str, output: Any, is_error: bool = False) -> Approval:
    """Repeating the same result changes nothing."""
    item = access_approval(actor, approval_id, Can.RUN)
    if item.released_at is None:
        raise Conflict("Release this call before reporting its result.", code="APPROVAL_NOT_RELEASED")
    if not save_result(item, output, is_error=is_error) and item.result != parse_result(output):
        raise Conflict("This call already has another result.", code="APPROVAL_RESULT_ALREADY_REPORTED")
    return item


@transaction.atomic
def settle_unknown_outcome(*, actor: Actor, approval_id: str, happened: bool) -> Approval:
    """A person looked in the other system, and says whether the call took effect."""
    item = access_approval(actor, approval_id, Can.REVIEW)
    finding = f"{actor.name} checked: the call {'went' if happened else 'did not go'} through."
    if item.outcome != Outcome.UNKNOWN or not save_result(item, finding, is_error=not happened):
        raise Conflict("The outcome of this call is already known.", code="APPROVAL_RESULT_ALREADY_REPORTED")
    record_event(actor, "approval.outcome_recorded", item, outcome=item.outcome)
    return item


@transaction.atomic
def save_result(item: Approval, output: Any, *, is_error: bool = False) -> bool:
    """False if the outcome was known already. `item` is then current."""
    attempt = item.released_to
    turn = Turn.load(attempt.generation_id) if attempt else None
    if turn:
        turn.lock()
    item.refresh_from_db()
    if item.outcome not in ("", Outcome.UNKNOWN):
        return False
    if turn and attempt:
        pipeline.record_result(turn, attempt, output, is_error=is_error)  # which leads to `copy_result`
    else:  # its trace has been deleted
        result = None if item.erased_at else parse_result(output)
        outcome = Outcome.FAILED if is_error else Outcome.SUCCEEDED
        Approval.objects.filter(pk=item.pk).update(outcome=outcome, result=result)
    item.refresh_from_db()
    return True


def copy_result(attempt: ToolCall) -> None:
    """A released call's result, whichever way it was reported, is its item's outcome."""
    outcome = Outcome.SUCCEEDED if attempt.ok else Outcome.FAILED
    released = Approval.objects.filter(pk=attempt.approval_id, released_to=attempt)
    released.update(outcome=outcome, result=attempt.result)
