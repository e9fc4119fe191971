"""After a decision on a hosted turn's call: run it if it was approved, then let the agent carry on."""

from datetime import timedelta
from typing import Any

from django.db import transaction

from approvals.models import CONTINUATION, Approval, Status
from approvals.selectors import customer_messages_since
from approvals.services.releases import Blocked, release_held_attempt, save_result, withdraw_release
from naturali.agents.calling import NotSent, ToolError
from naturali.agents.models import Tool
from naturali.agents.toolbox import OfferedTool, find_offer
from naturali.core import clock
from naturali.core.errors import ServiceError
from naturali.core.ids import new_id
from naturali.core.text import as_text
from naturali.jobs.outbox import enqueue
from naturali.turns.hosted.sending import CUT_OFF, result_of_error, send_call
from naturali.turns.messages import call_message
from naturali.turns.models import Generation, Outcome
from naturali.turns.services.hosted import run_later, start_continuation
from naturali.turns.steps import data_of_steps
from naturali.turns.turn import Turn

_RETRY_DELAY = timedelta(seconds=1)
_SHORTEST_WAIT, _LONGEST_WAIT = timedelta(seconds=5), timedelta(minutes=10)
_UNREACHED_STEP = "approvals.unreached"


def carry_out(approval_id: str) -> None:
    item = Approval.objects.filter(pk=approval_id, erased_at=None).first()
    if item is None or item.generation_id is None:
        return
    turn = Turn.load(item.generation_id)
    if _was_cut_off(item):
        save_result(item, CUT_OFF)
    elif item.awaits_release and customer_messages_since(item, item.resolved_at or item.created_at):
        return  # the turn that reads their message is told of the approval, and makes the call or not
    elif item.awaits_release and item.tool_name not in turn.transcript.builtin_tools:
        try:
            _run(item, turn)
        except NotSent as error:
            _try_later(item, turn, error.message)
            return
    if not _needs_continuation(item):
        return
    if turn.generation.status == Generation.Status.IN_PROGRESS:  # the reviewer was quicker than the model
        enqueue("approvals.carry_out", item.id, project_id=item.project_id, delay=_RETRY_DELAY)
    elif turn.agent and turn.agent.is_hosted:
        _continue(item, turn)


def _own_key(item: Approval) -> str:
    return f"naturali:{item.id}"


def _was_cut_off(item: Approval) -> bool:
    """An earlier run of this job released the call, and died before it could save the result."""
    return item.release_key == _own_key(item) and not item.outcome


def _needs_continuation(item: Approval) -> bool:
    is_taken_by_another = item.released_at is not None and item.release_key != _own_key(item)
    has_expired = item.status == Status.EXPIRED or item.is_overdue
    waits_again = item.status == Status.PENDING
    return not (item.told_at or is_taken_by_another or has_expired or waits_again)


def _find_offer(item: Approval, turn: Turn) -> OfferedTool | None:
    if turn.agent is None:
        return None
    try:
        return find_offer(turn.agent, item.tool_name)
    except ToolError as error:
        raise NotSent(error.message) from None


def _run(item: Approval, turn: Turn) -> None:
    """A client tool is left alone: only a turn can hand it to its caller. Raises `NotSent`."""
    offer = _find_offer(item, turn)
    if offer is None:
        _fail_unsent(item, f"The agent no longer has the tool {item.tool_name}.")
    elif offer.tool.type != Tool.Type.CLIENT:
        try:
            # Committed before the request leaves, so that a crash can lose the call but never repeat it.
            if release_held_attempt(item, _own_key(item)):
                _send(item, turn, offer)
        except Blocked as error:
            _fail_unsent(item, error.message)


def _send(item: Approval, turn: Turn, offer: OfferedTool) -> None:
    try:
        result = send_call(turn, offer, item.final_arguments, item.id)
    except NotSent:
        withdraw_release(item)
        raise
    except ServiceError as error:
        result = result_of_error(error)
    save_result(item, result)


def _try_later(item: Approval, turn: Turn, why: str) -> None:
    """Ever less often, until the approval expires. The trace has each new cause once."""
    if not item.can_be_cancelled or item.resolved_at is None:
        return
    data = {"approval_id": item.id, "error": why}
    with transaction.atomic():
        if data not in data_of_steps(turn.generation, _UNREACHED_STEP):
            turn.add_step(_UNREACHED_STEP, f"Not sent yet: {item}", data, failed=True)
            turn.flush()
        delay = min(max(clock.now() - item.resolved_at, _SHORTEST_WAIT), _LONGEST_WAIT)
        enqueue("approvals.carry_out", item.id, project_id=item.project_id, delay=delay)


def _fail_unsent(item: Approval, why: str) -> None:
    unspent = Approval.objects.releasable().filter(pk=item.pk, erased_at=None)
    unspent.update(outcome=Outcome.FAILED, result={"error": why})
    item.refresh_from_db()


def _continue(item: Approval, initiator: Turn) -> None:
    turn = _begin_continuation(item, initiator)
    with turn.saving():
        turn.lock()
        if not Approval.objects.filter(pk=item.pk, told_at=None).update(told_at=clock.now()):
            return
        if item.awaits_release:  # the runner gates this call, which releases it
            turn.transcript.output = [call_message(new_id("call"), item.tool_name, item.final_arguments)]
            turn.note_changed("output")
        run_later(turn)


def _begin_continuation(item: Approval, initiator: Turn) -> Turn:
    """Or find the one that an interrupted run of this job began."""
    key = f"{_own_key(item)}:{item.resolved_at}"  # a call that waits again is decided again
    if begun := Generation.objects.filter(project_id=item.project_id, idempotency_key=key).first():
        return Turn(begun)
    events = []
    if item.status == Status.REJECTED:
        events.append("approval.rejected")
    return start_continuation(
        initiator=initiator, note=_note(item), events=events, source=CONTINUATION, idempotency_key=key
    )


def _note(item: Approval) -> str:
    facts: dict[str, Any] = {
        "decision": item.status,
        "approval_id": item.id,
        "edited_args": item.edited_arguments,
        "reason": item.resolution_reason or None,
        "result": item.result,
    }
    event = "A reviewer has decided on"
    if item.status == Status.CANCELLED:
        event = "Someone has cancelled"
    opening = f"This is Naturali, not the customer. {event} your {item.tool_name} call."
    return f"{opening} {_next_step(item)}\n{as_text(facts)}"


def _next_step(item: Approval) -> str:
    if item.status in (Status.REJECTED, Status.CANCELLED):
        return "It was not made. Do not repeat it; tell the customer where things stand."
    if item.awaits_release:
        return "It is being made now."
    if item.outcome == Outcome.UNKNOWN:
        return "It may or may not have taken effect. Do not repeat it; say that a person is checking."
    return "Do not repeat it; tell the customer the result."
