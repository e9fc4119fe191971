import logging
from dataclasses import replace
from typing import Any

from django.db import transaction
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from naturali.core import clock, sql
from naturali.core.errors import Invalid, ServiceError
from naturali.turns import history
from naturali.turns.counting.counters import CurrentCounter
from naturali.turns.counting.record import count_call, lock_counts, uncount_call
from naturali.turns.facts import Call
from naturali.turns.messages import MAX_TURN_CALLS, CallRequest, check_count
from naturali.turns.models import Decision, ToolCall
from naturali.turns.pipeline.begin import builtin_tools
from naturali.turns.pipeline.finish import require_open
from naturali.turns.pipeline.results import record_result
from naturali.turns.pipeline.rulings import announce_attempt, ask_stages, new_attempt, strictest
from naturali.turns.pipeline.watching import watch_decision
from naturali.turns.seen_tools import learn_schema, offered_schema, tool_schema
from naturali.turns.stages import Moment, Ruling, all_stages, look_ups_at
from naturali.turns.turn import Turn

logger = logging.getLogger(__name__)

_RULES_CHANGED = "The rules changed before this call ran, so it was checked again."


def gate_call(turn: Turn, request: CallRequest, *, may_be_retry: bool = False) -> ToolCall:
    """Decide whether the call may run. A built-in tool that may run does so here."""
    started = clock.now()
    with transaction.atomic():
        schema = offered_schema(turn.project_id, request.name, turn.generation.agent_id)
        turn.lock(schema, *look_ups_at(turn, Moment.JUDGE))
        attempt = _find_unfinished(turn, request) if may_be_retry else None
        if attempt is None or not attempt.approval_id:  # a decision may come after the turn has ended
            require_open(turn)
        if attempt is None:
            check_count(len(turn.attempts) + 1, MAX_TURN_CALLS, "tool calls in one turn")
            attempt = _decide(turn, request)
            watch_decision(turn, attempt, started)
        elif attempt.decision == Decision.HOLD and not attempt.made:
            _ask_again(turn, attempt)
            if attempt.decision != Decision.HOLD:
                watch_decision(turn, attempt, started, is_first=False)
        else:
            return attempt
        turn.flush()
    if attempt.decision == Decision.HANDLED and attempt.made:
        _run_builtin(turn, attempt)
    return attempt


def recheck_call(turn: Turn, attempt: ToolCall, arguments: Any) -> Ruling:
    """Today's ruling on an attempt with these arguments, given every other call made since. Writes nothing.

    To act on it, take `lock_counts` first.
    """
    others = [other for other in turn.attempts if other.pk != attempt.pk]
    call = replace(
        turn.describe(attempt, tool_schema(turn.project_id, attempt.name, turn.generation.agent_id)),
        args=turn.masker.reveal(arguments) if isinstance(arguments, dict) else None,
        history=turn.revealed_calls([*turn.earlier_calls, *history.made_in_turn(others)]),
        count_earlier=CurrentCounter(turn.generation),
    )
    return strictest(ask_stages(turn, call))


@transaction.atomic
def gate_again(turn: Turn, request: CallRequest) -> ToolCall:
    """For a call that was allowed and has yet to run, under rules that have changed meanwhile.

    If they would stop it now, that attempt is set aside with its firings, and a new one is decided.
    """
    turn.lock()
    attempt = _find_unfinished(turn, request)
    if attempt is None or attempt.decision != Decision.ALLOW or attempt.approval_id:
        return gate_call(turn, request, may_be_retry=True)
    lock_counts(turn.generation, attempt.name)
    uncount_call(attempt)  # or it would count against its own limit
    if recheck_call(turn, attempt, attempt.arguments).decision == Decision.ALLOW:
        count_call(attempt, attempt.created_at)
        return attempt
    attempt.made, attempt.decision, attempt.reason = False, Decision.BLOCK, _RULES_CHANGED
    attempt.save()
    return gate_call(turn, replace(request, assistant_text=attempt.assistant_text))


def model_result(attempt: ToolCall) -> Any:
    """What the model is told about an attempt that is over."""
    if attempt.decision == Decision.BLOCK:
        return {"status": "blocked", "error": attempt.reason}
    if attempt.edited_arguments is None:
        return attempt.result
    told = {"edited_args": attempt.edited_arguments, "result": attempt.result}
    if attempt.decision != Decision.HOLD:  # the reason of a held attempt says why it was held
        told["reason"] = attempt.reason
    return told


def _decide(turn: Turn, request: CallRequest) -> ToolCall:
    attempt = new_attempt(turn, request)
    call = turn.describe(attempt, learn_schema(attempt, turn.found))
    counter = CurrentCounter(turn.generation, locks=True)
    if turn.generation.is_live:
        call = replace(call, count_earlier=counter)
    rulings = ask_stages(turn, call)
    ruling = strictest(rulings)
    attempt.is_limited = counter.was_asked
    _apply(turn, attempt, ruling)
    sql.insert_numbered(attempt)  # before it is settled, so that an approval can point to it
    settled = _settle(turn, attempt, call, ruling)
    if settled is not ruling:
        _apply(turn, attempt, settled)
        attempt.save()
    if attempt.made:
        count_call(attempt, attempt.created_at)
    turn.attempts.append(attempt)
    announce_attempt(turn, attempt, rulings)
    return attempt


def _ask_again(turn: Turn, attempt: ToolCall) -> None:
    """A person may have decided since."""
    call = turn.describe(attempt, tool_schema(turn.project_id, attempt.name, turn.generation.agent_id))
    held = Ruling(Decision.HOLD, attempt.reason, approval_id=attempt.approval_id, result=attempt.result)
    _apply(turn, attempt, _settle(turn, attempt, call, held))
    attempt.save()
    if attempt.made:
        count_call(attempt, clock.now())


def _settle(turn: Turn, attempt: ToolCall, call: Call, ruling: Ruling) -> Ruling:
    for stage in all_stages():
        if turn.generation.is_live and ruling.decision != Decision.BLOCK:
            ruling = stage.settle_call(turn, attempt, call, ruling)
    return ruling


def _apply(turn: Turn, attempt: ToolCall, ruling: Ruling) -> None:
    attempt.made = ruling.decision == Decision.ALLOW
    is_builtin = attempt.made and attempt.name in turn.transcript.builtin_tools
    attempt.decision = Decision.HANDLED if is_builtin else ruling.decision
    attempt.reason = ruling.reason
    attempt.approval_id = ruling.approval_id
    attempt.result = ruling.result
    is_unedited = ruling.arguments is None or turn.masker.same(ruling.arguments, attempt.arguments)
    attempt.edited_arguments = None if is_unedited else ruling.arguments


def _find_unfinished(turn: Turn, request: CallRequest) -> ToolCall | None:
    """The attempt that this request repeats. Once a caller has reported a result, the id is free again."""
    for attempt in reversed(turn.attempts):
        same_call = attempt.call_id == request.id and attempt.name == request.name
        is_open = not attempt.outcome or attempt.decision == Decision.HANDLED
        if same_call and is_open and turn.masker.same(attempt.arguments, request.arguments):
            return attempt
    return None


def _run_builtin(turn: Turn, attempt: ToolCall) -> None:
    is_error = True
    try:
        result = _call_builtin(turn, attempt.name, attempt.final_arguments)
        is_error = False
    except ServiceError as error:
        result = {"error": error.message}
    except Exception:
        logger.exception("The built-in tool %s failed", attempt.name)
        result = {"error": f"{attempt.name} failed on the server."}
    record_result(turn, attempt, result, is_error=is_error)


def _call_builtin(turn: Turn, name: str, arguments: Any) -> Any:
    tool = next((each for each in builtin_tools(turn) if each.name == name), None)
    if tool is None:
        raise Invalid(f"{name} has been switched off for this agent.")
    if problem := best_match(Draft202012Validator(tool.parameters).iter_errors(arguments)):
        raise Invalid(f"The arguments are wrong: {problem.message}")
    return tool.run(turn, arguments)
