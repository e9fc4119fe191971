"""The gate, for a caller that pauses on a hold and asks again when it is about to run the call.

Such a caller may be woken twice, in two processes at once, or after its turn has ended. Each try brings a key of
its own, and only one key is ever told to run an approved call.
"""

from django.db import transaction

from approvals.arguments import adopt_values
from approvals.decision_notices import EVENTS, note_as_told, notified_states
from approvals.models import Approval
from approvals.selectors import customer_wrote_since_approval
from approvals.services.holds import earlier_result
from naturali.core.errors import NotFound
from naturali.turns import pipeline
from naturali.turns.messages import CallRequest
from naturali.turns.models import Decision, ToolCall
from naturali.turns.pipeline.results import raise_event
from naturali.turns.turn import Turn
from wiki.runtime.rulesets import has_newer_rule

_CUSTOMER_WROTE = "This call was not made here: the customer has written since it was approved."


def gate_to_run(turn: Turn, request: CallRequest, run_key: str) -> ToolCall:
    """The attempt, as this caller is to see it. What differs from the stored one is for its eyes only."""
    attempt = _attempt_with_item(turn, request)
    if attempt and _customer_has_the_last_word(attempt):
        attempt.decision, attempt.reason = Decision.BLOCK, _CUSTOMER_WROTE
        return attempt
    if attempt is None or (attempt.decision == Decision.HOLD and not attempt.made):
        attempt = pipeline.gate_call(turn, request, may_be_retry=True)
    if _was_allowed_by_older_rules(attempt):
        attempt = pipeline.gate_again(turn, request)
    item = Approval.objects.filter(pk=attempt.approval_id).first()
    if item is None:
        return attempt
    if attempt.decision == Decision.BLOCK:
        _hear_refusal(turn, item)
    elif item.released_at and not _take(attempt, run_key):
        adopt_values(turn, item)
        attempt.decision, attempt.result = Decision.HANDLED, earlier_result(item)
        attempt.edited_arguments = item.edited_arguments
    return attempt


def hand_back(turn: Turn, call_id: str) -> None:
    """The tool has paused its run, and is started again when that goes on. So the next key gets an approved call."""
    attempts = [each for each in turn.attempts if each.call_id == call_id and each.decision == Decision.ALLOW]
    if not attempts:
        raise NotFound("This turn has allowed no call with that id.", code="TOOL_CALL_NOT_FOUND")
    Approval.objects.filter(released_to__in=attempts, outcome="").update(release_key="")


def _was_allowed_by_older_rules(attempt: ToolCall) -> bool:
    """A framework may wait for an approval of its own between the first question and this one."""
    if attempt.decision != Decision.ALLOW or attempt.approval_id:
        return False
    return has_newer_rule(attempt.project_id, attempt.name, than=attempt.created_at)


def _attempt_with_item(turn: Turn, request: CallRequest) -> ToolCall | None:
    """Unlike other calls, one that was ever held is still the same call once it has a result."""
    asked = [request.id, request.name, turn.masker.mask(request.arguments)]
    for attempt in reversed(turn.attempts):
        if attempt.approval_id and turn.masker.same(
            [attempt.call_id, attempt.name, attempt.arguments], asked
        ):
            return attempt
    return None


def _customer_has_the_last_word(attempt: ToolCall) -> bool:
    """The turn that read their message was told of the approval, and makes the call if they still want it."""
    if attempt.decision != Decision.HOLD:
        return False
    item = Approval.objects.releasable().filter(pk=attempt.approval_id).first()
    return item is not None and customer_wrote_since_approval(item)


def _take(attempt: ToolCall, run_key: str) -> bool:
    """True for the first key, and again for the same one, as replies get lost."""
    if attempt.decision != Decision.ALLOW:
        return False
    unrun = Approval.objects.filter(pk=attempt.approval_id, released_to=attempt, outcome="")
    return bool(unrun.filter(release_key__in=["", run_key]).update(release_key=run_key))


@transaction.atomic
def _hear_refusal(turn: Turn, item: Approval) -> None:
    """This turn gives the model the news, so the rules for such news apply now, and not in the next turn."""
    turn.lock()
    if not turn.generation.is_open or item.is_open or item.was_overtaken:
        return
    if any(state["id"] == item.id for state in notified_states(turn)):
        return
    note_as_told(turn, [item], ready=[])
    if item.status in EVENTS:
        raise_event(turn, EVENTS[item.status])
    turn.flush()
