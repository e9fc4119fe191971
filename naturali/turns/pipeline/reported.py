"""Squaring the messages that a caller says its turn added with the calls that passed the gate."""

from collections.abc import Sequence

from django.db import transaction

from naturali.core import clock
from naturali.turns.counting.counters import time_of
from naturali.turns.counting.record import count_call
from naturali.turns.messages import (
    MAX_TURN_CALLS,
    CallRequest,
    Message,
    WrittenCall,
    check_count,
    written_calls,
)
from naturali.turns.models import Decision, ToolCall
from naturali.turns.pipeline.results import raise_event, save_result
from naturali.turns.pipeline.rulings import announce_attempt, ask_stages, new_attempt
from naturali.turns.pipeline.watching import watch_decision
from naturali.turns.seen_tools import learn_schema
from naturali.turns.shapes.pairing import is_made_up
from naturali.turns.turn import Turn

Pair = tuple[ToolCall, WrittenCall | None]


def take_reported_calls(turn: Turn, output: Sequence[Message]) -> None:
    """Fill in results that were not reported, and judge the calls that skipped the gate."""
    calls = written_calls(output)
    check_count(len(calls), MAX_TURN_CALLS, "tool calls in one turn")
    pairs = _pair(turn, calls)
    ungated = [attempt for attempt, _ in pairs if attempt.pk is None]
    for attempt, written in pairs:
        awaits_result = attempt.pk is not None and attempt.made and not attempt.outcome
        if awaits_result and written and written.result:
            save_result(turn, attempt, written.result)
    _mark_withheld_remarks(turn, pairs)
    _place(turn, pairs, renumber=bool(ungated))
    ToolCall.objects.bulk_create(ungated)
    turn.attempts = [attempt for attempt, _ in pairs]
    made = turn.made_in_turn() if ungated else None
    for attempt in ungated:
        count_call(attempt, time_of(turn.generation.door, turn.generation.occurred_at, attempt.created_at))
        call = turn.describe(attempt, learn_schema(attempt), made)
        announce_attempt(turn, attempt, ask_stages(turn, call))
        watch_decision(turn, attempt, attempt.created_at)
    # A live agent is past hearing of a failure now, but a record of the past should match a backtest.
    if not turn.generation.is_live and any(attempt.outcome and not attempt.ok for attempt in ungated):
        raise_event(turn, "tool.failed")


def take_provider_calls(turn: Turn, messages: Sequence[Message]) -> None:
    """Trace and judge the calls that the provider has run by itself."""
    if not (calls := written_calls(messages)):
        return
    with transaction.atomic():
        turn.lock()
        check_count(len(turn.attempts) + len(calls), MAX_TURN_CALLS, "tool calls in one turn")
        for written in calls:
            attempt = _ungated(turn, written)
            attempt.settled_from = attempt.position + 1
            attempt.save()
            turn.attempts.append(attempt)
            count_call(attempt, attempt.created_at)
            announce_attempt(turn, attempt, ask_stages(turn, turn.describe(attempt, learn_schema(attempt))))
            watch_decision(turn, attempt, attempt.created_at)
        turn.flush()


def _mark_withheld_remarks(turn: Turn, pairs: list[Pair]) -> None:
    """The gate was told of a text, the text or its call was stopped, and the messages do not have it."""
    left_out = [
        attempt
        for attempt, written in pairs
        if attempt.assistant_text and written and not written.request.assistant_text
    ]
    if not left_out:
        return
    stopped_texts = {withheld.text for withheld in turn.withheld}
    stopped_batches = {each.batch for each in left_out if each.decision in (Decision.HOLD, Decision.BLOCK)}
    for attempt in left_out:
        attempt.text_withheld = attempt.assistant_text in stopped_texts or attempt.batch in stopped_batches
    ToolCall.objects.bulk_update(left_out, ["text_withheld"])


def _pair(turn: Turn, calls: list[WrittenCall]) -> list[Pair]:
    """Every attempt, old and new, in the order of the messages. Those the messages leave out keep their place."""
    unclaimed = list(turn.attempts)
    claims = [_claim(turn, unclaimed, written) for written in calls]
    pairs: list[Pair] = []
    for attempt, written in zip(claims, calls, strict=True):
        while attempt and unclaimed and unclaimed[0].position < attempt.position:
            pairs.append((unclaimed.pop(0), None))
        pairs.append((attempt or _ungated(turn, written), written))
    return [*pairs, *((attempt, None) for attempt in unclaimed)]


def _claim(turn: Turn, attempts: list[ToolCall], written: WrittenCall) -> ToolCall | None:
    """Takes the attempt that the gate made of this call out of the list."""
    for attempt in attempts:
        if _is_attempt_at(turn, attempt, written.request):
            attempts.remove(attempt)
            return attempt
    return None


def _is_attempt_at(turn: Turn, attempt: ToolCall, request: CallRequest) -> bool:
    """The messages may hold its arguments as the model wrote them, or as a reviewer edited them."""
    may_be_its_id = attempt.call_id == request.id or is_made_up(request.id)
    if not may_be_its_id or attempt.name != request.name:
        return False
    return any(
        turn.masker.same(request.arguments, known) for known in (attempt.arguments, attempt.final_arguments)
    )


def _ungated(turn: Turn, written: WrittenCall) -> ToolCall:
    attempt = new_attempt(turn, written.request)
    attempt.decision, attempt.made = Decision.UNGATED, True
    attempt.finished_at = clock.now()
    if written.result:
        attempt.result, attempt.outcome = turn.masker.mask(written.result.value), written.result.outcome
    return attempt


def _place(turn: Turn, pairs: list[Pair], *, renumber: bool) -> None:
    """Gated calls keep what they could see at the time, unless others have to be fitted between them."""
    batches: dict[int, int] = {}  # for each message, the position of its first call
    moved = []
    for position, (attempt, written) in enumerate(pairs):
        before = attempt.message_index
        if written:
            attempt.message_index = turn.transcript.input_count + written.message_index
        if renumber:
            _renumber(attempt, written, position, batches)
        if attempt.pk and (renumber or attempt.message_index != before):
            moved.append(attempt)
    ToolCall.objects.bulk_update(moved, ["message_index", "position", "batch", "settled_from"])


def _renumber(attempt: ToolCall, written: WrittenCall | None, position: int, batches: dict[int, int]) -> None:
    attempt.position = position
    if written:
        attempt.batch = batches.setdefault(written.message_index, position)
        batch_size = written.request.parallel_calls
    else:
        attempt.batch = position
        batch_size = 1
    attempt.settled_from = attempt.batch + batch_size if attempt.made else None
