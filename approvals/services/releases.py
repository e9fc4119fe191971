"""Handing an approved call out to run, once, and learning how it went."""

from typing import Any

from django.db import transaction

from approvals.arguments import masker_for
from approvals.models import Approval, Status
from approvals.selectors import access_approval
from approvals.services.expiry import expire_if_overdue
from approvals.services.reviews import reopen_if_held_anew
from approvals.spans import export_release
from naturali.core import clock
from naturali.core.actor import Actor, Can
from naturali.core.errors import Conflict
from naturali.core.text import as_text
from naturali.masking.kinds import STAND_IN
from naturali.projects.audit import record_event
from naturali.turns import doubts, pipeline
from naturali.turns.counting.record import lock_counts
from naturali.turns.models import Decision, Outcome, ToolCall
from naturali.turns.stages import Ruling
from naturali.turns.tool_results import ToolResult, read_result
from naturali.turns.turn import Turn
from wiki.services.verdicts import note_release


class Blocked(Conflict):
    default_code = "APPROVAL_BLOCKED"


def claim(item: Approval, attempt: ToolCall, key: str = "") -> bool:
    """The one conditional update through which every release passes. True for its single winner."""
    unspent = Approval.objects.releasable().filter(pk=item.pk)
    won = unspent.update(released_at=clock.now(), released_to=attempt, release_key=key)
    if won:
        note_release(item.pk)
        export_release(item)
    item.refresh_from_db()
    return bool(won)


def todays_ruling(item: Approval, arguments: Any) -> Ruling:
    """What the rules would make of the held call, were it made now with these arguments."""
    if item.attempt is None:
        return Ruling(Decision.HOLD)
    return pipeline.recheck_call(Turn.load(item.attempt.generation_id), item.attempt, arguments)


def blocking_ruling(item: Approval, arguments: Any) -> Ruling | None:
    """Why a `block` rule would stop the held call, were it released now with these arguments."""
    today = todays_ruling(item, arguments)
    if today.decision == Decision.BLOCK:
        return today
    return None


@transaction.atomic
def release_held_attempt(item: Approval, key: str) -> bool:
    """Release the very attempt that was held, unless a rule now forbids it or asks other people."""
    if item.generation_id is None:
        raise Conflict("The turn that made this call has been deleted.", code="APPROVAL_EXPIRED")
    turn = Turn.load(item.generation_id)
    turn.lock()
    lock_counts(turn.generation, item.tool_name)
    item.refresh_from_db()
    if not item.awaits_release or item.attempt is None:
        return False
    if turn.masker.has_lost_values and STAND_IN.search(as_text(item.final_arguments)):
        raise Blocked("This call's masked values were kept under another secret key, so it cannot run.")
    today = pipeline.recheck_call(turn, item.attempt, item.final_arguments)
    if today.decision == Decision.BLOCK:
        raise Blocked(f"A rule now blocks this call. {today.reason}", rule_ids=list(today.rule_ids))
    attempt = item.attempt
    if reopen_if_held_anew(item, today) or not claim(item, attempt, key):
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


@transaction.atomic
def withdraw_release(item: Approval) -> None:
    """The request surely never left, so the call is approved and unspent again."""
    attempt = item.released_to
    if attempt is None:
        return
    Turn.load(attempt.generation_id).lock()
    unreported = Approval.objects.filter(pk=item.pk, outcome="", erased_at=None)
    if unreported.update(released_at=None, released_to=None, release_key=""):
        pipeline.withdraw_release(attempt, pending_notice(item))
    item.refresh_from_db()


def pending_notice(item: Approval) -> dict[str, Any]:
    """What the model is given as the result of a held call."""
    return {"status": "pending_approval", "approval_id": item.id, "expires_at": clock.iso(item.expires_at)}


def report_result(*, actor: Actor, approval_id: str, output: Any, is_error: bool | None = None) -> Approval:
    """Repeating the same result changes nothing."""
    item = access_approval(actor, approval_id, Can.RUN)
    if item.released_at is None:
        raise Conflict("Release this call before reporting its result.", code="APPROVAL_NOT_RELEASED")
    result = read_result(output, is_error=is_error)
    masker = masker_for(item)
    if not save_result(item, result) and not masker.same(item.result, masker.mask(result.value)):
        raise Conflict("This call already has another result.", code="APPROVAL_RESULT_ALREADY_REPORTED")
    return item


@transaction.atomic
def settle_unknown_outcome(*, actor: Actor, approval_id: str, happened: bool) -> Approval:
    """A person looked in the other system, and says whether the call took effect."""
    item = access_approval(actor, approval_id, Can.REVIEW)
    if item.outcome != Outcome.UNKNOWN or not save_result(item, doubts.finding(actor, happened)):
        raise Conflict("The outcome of this call is already known.", code="APPROVAL_RESULT_ALREADY_REPORTED")
    record_event(actor, "approval.outcome_recorded", item, outcome=item.outcome)
    return item


@transaction.atomic
def save_result(item: Approval, result: ToolResult) -> bool:
    """False if the outcome was known already. `item` is then current."""
    attempt = item.released_to
    turn = None
    if attempt:
        turn = Turn.load(attempt.generation_id)
        turn.lock()
    item.refresh_from_db()
    if item.outcome not in ("", Outcome.UNKNOWN):
        return False
    if turn and attempt:
        pipeline.take_result(turn, attempt, result)  # which leads to `copy_result`
    else:  # its trace has been deleted
        value = None if item.erased_at else masker_for(item).mask(result.value)
        Approval.objects.filter(pk=item.pk).update(outcome=result.outcome, result=value, told_at=None)
    item.refresh_from_db()
    return True


def copy_result(turn: Turn, attempt: ToolCall) -> None:
    """A released call's result, whichever way it was reported, is its item's outcome.

    The agent needs a notice of it, unless it has just made the call itself, as it first asked.
    """
    is_its_own = attempt.decision != Decision.HOLD and attempt.edited_arguments is None
    told_at = None
    if is_its_own and turn.generation.is_open:
        told_at = clock.now()
    released = Approval.objects.filter(pk=attempt.approval_id, released_to=attempt)
    released.update(outcome=attempt.outcome, result=attempt.result, told_at=told_at)
