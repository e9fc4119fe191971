"""Which earlier calls a call can see. The live gate and the backtest both ask here."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any, Protocol

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from naturali.core.on_demand import Later
from naturali.turns.facts import Call, Counter, PastCall, Said
from naturali.turns.models import Decision, Generation, ToolCall, is_ok
from naturali.turns.parts.formats import LINES
from naturali.turns.parts.reading import Texts


class Attempt(Protocol):
    """The columns of `ToolCall` that matter here. Backtests pass light rows in place of models."""

    position: int
    call_id: str
    name: str
    arguments: Any
    edited_arguments: Any
    assistant_text: str
    text_withheld: bool
    parallel_calls: int
    decision: str
    made: bool
    result: Any
    outcome: str
    settled_from: int | None


def describe(
    attempt: Attempt,
    attempts: Sequence[Attempt],
    earlier: Sequence[PastCall],
    schema: Mapping[str, Any] | None,
    count_earlier: Counter | None = None,
) -> Call:
    return Call(
        name=attempt.name,
        args=attempt.arguments if isinstance(attempt.arguments, dict) else None,
        id=attempt.call_id,
        assistant_text=attempt.assistant_text,
        parallel_calls=attempt.parallel_calls,
        history=[*earlier, *made_in_turn(attempts, before=attempt.position)],
        schema=schema,
        count_earlier=count_earlier,
    )


def made_in_turn(attempts: Iterable[Attempt], *, before: int | None = None) -> list[PastCall]:
    return [
        past_call(attempt, before=before, this_turn=True)
        for attempt in attempts
        if attempt.made and (before is None or attempt.position < before)
    ]


def delivered_texts(attempts: Sequence[Attempt], earlier: Sequence[PastCall], reply: str) -> list[Said]:
    """The remarks that came with calls, each where it was first made, and then the reply."""
    positions: dict[str, int] = {}
    for attempt in attempts:
        if attempt.assistant_text and not attempt.text_withheld:
            positions.setdefault(attempt.assistant_text, attempt.position)
    remarks = [
        Said(text, False, [*earlier, *made_in_turn(attempts, before=position)])
        for text, position in positions.items()
    ]
    return [*remarks, Said(reply, True, [*earlier, *made_in_turn(attempts)], held_in(attempts))]


def held_in(attempts: Iterable[Attempt]) -> list[str]:
    return [attempt.name for attempt in attempts if attempt.decision == Decision.HOLD and not attempt.made]


def past_call(
    attempt: Attempt, *, before: int | None = None, this_turn: bool = False, result: Later | None = None
) -> PastCall:
    """`result` is for an attempt that was loaded without its own."""
    arguments = attempt.arguments if attempt.edited_arguments is None else attempt.edited_arguments
    args = arguments if isinstance(arguments, dict) else {}
    if not _is_settled(attempt, before):
        return PastCall(attempt.name, args, settled=False, this_turn=this_turn)
    return PastCall(attempt.name, args, result or attempt.result, is_ok(attempt.outcome), this_turn=this_turn)


def _is_settled(attempt: Attempt, seen_from: int | None) -> bool:
    """Whether a call at this position, or after the turn, can have seen the attempt's result."""
    if attempt.settled_from is None:
        return False
    return seen_from is None or seen_from >= attempt.settled_from


def earlier_calls(
    generation: Generation, *, as_of_its_start: bool = False, answered_by: datetime | None = None
) -> list[PastCall]:
    """The conversation's calls, after any that were supplied before we had a record of it."""
    supplied = generation.transcript.prior_calls
    if generation.conversation_id is None:
        return load_calls(supplied)
    others = Generation.objects.filter(conversation_id=generation.conversation_id).exclude(pk=generation.pk)
    if as_of_its_start:
        others = others.filter(created_at__lt=generation.created_at)
    supplied = supplied or _last_supplied(generation.project_id, others)
    made = ToolCall.objects.filter(generation__in=others, made=True)
    if answered_by:
        made = made.filter(finished_at__lte=answered_by)
    results = _Results(made)
    attempts = made.defer("result").order_by("generation__created_at", "position")
    return [*load_calls(supplied), *(past_call(each, result=results.of(each.pk)) for each in attempts)]


class _Results:
    """They are fetched together when a rule first reads one, and parsed one by one."""

    def __init__(self, calls: QuerySet[ToolCall]) -> None:
        self._calls = calls

    def of(self, call_id: int) -> Later:
        return Later(lambda: json.loads(self._texts.get(call_id) or "null"))

    @cached_property
    def _texts(self) -> dict[int, str | None]:
        return dict(self._calls.values_list("pk", Cast("result", TextField())))


def revealed(call: PastCall, reveal: Callable[[Any], Any]) -> PastCall:
    return replace(call, args=reveal(call.args), result=Later(lambda: reveal(call.result)))


def _last_supplied(project_id: str, turns: QuerySet[Generation]) -> list[dict[str, Any]]:
    newest_first = turns.filter(transcript__prior_calls_part__isnull=False).order_by("-created_at")
    root = newest_first.values_list("transcript__prior_calls_part", flat=True).first()
    return LINES.read(Texts(project_id, [root]).get(root))


def dump_calls(calls: Iterable[PastCall]) -> list[dict[str, Any]]:
    return [
        {"name": call.name, "args": call.args, "result": call.result, "ok": call.ok, "settled": call.settled}
        for call in calls
    ]


def load_calls(stored: Iterable[dict[str, Any]]) -> list[PastCall]:
    return [PastCall(**call) for call in stored]
