"""Which earlier calls a call can see. The live gate and the backtest both ask here."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, Protocol
from uuid import UUID

from naturali.core import sql
from naturali.core.on_demand import Later
from naturali.turns.calls import made_in_other_turns
from naturali.turns.facts import Call, Counter, PastCall, Said
from naturali.turns.models import Decision, Generation, is_ok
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


class MadeInTurn:
    """`made_in_turn` for many places in one turn, without building each call again for each place."""

    def __init__(
        self, attempts: Iterable[Attempt], shown: Callable[[PastCall], PastCall] = lambda call: call
    ) -> None:
        self._made, self._shown = [attempt for attempt in attempts if attempt.made], shown
        self.at_the_end = list(map(shown, made_in_turn(self._made)))

    def before(self, position: int) -> Iterator[PastCall]:
        for attempt, call in zip(self._made, self.at_the_end, strict=True):
            if attempt.position >= position:
                continue
            if call.settled and not _is_settled(attempt, position):
                yield self._shown(past_call(attempt, before=position, this_turn=True))
            else:
                yield call


def delivered_texts(attempts: Sequence[Attempt], earlier: Sequence[PastCall], reply: str) -> list[Said]:
    """The remarks that came with calls, each where it was first made, and then the reply."""
    positions: dict[str, int] = {}
    for attempt in attempts:
        if attempt.assistant_text and not attempt.text_withheld:
            positions.setdefault(attempt.assistant_text, attempt.position)
    made = MadeInTurn(attempts)
    remarks = [Said(text, False, [*earlier, *made.before(position)]) for text, position in positions.items()]
    return [*remarks, Said(reply, True, [*earlier, *made.at_the_end], held_in(attempts))]


def held_in(attempts: Iterable[Attempt]) -> list[str]:
    return [attempt.name for attempt in attempts if attempt.decision == Decision.HOLD and not attempt.made]


def past_call(attempt: Attempt, *, before: int | None = None, this_turn: bool = False) -> PastCall:
    arguments = attempt.arguments if attempt.edited_arguments is None else attempt.edited_arguments
    args = arguments if isinstance(arguments, dict) else {}
    if not _is_settled(attempt, before):
        return PastCall(attempt.name, args, settled=False, this_turn=this_turn)
    result = Later(lambda: attempt.result)
    return PastCall(attempt.name, args, result, is_ok(attempt.outcome), this_turn=this_turn)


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
    others = "SELECT id FROM turns_generation WHERE conversation_id = %s AND id != %s"
    parameters = [generation.conversation_id, generation.id]
    if as_of_its_start:
        others += " AND created_at < %s"
        parameters.append(sql.time(generation.created_at))
    supplied = supplied or _last_supplied(generation.project_id, others, parameters)
    made = made_in_other_turns(generation, others, parameters)
    if answered_by:
        made = [each for each in made if each.finished_at and each.finished_at <= answered_by]
    return [*load_calls(supplied), *map(past_call, made)]


def revealed(call: PastCall, reveal: Callable[[Any], Any]) -> PastCall:
    return replace(call, args=reveal(call.args), result=Later(lambda: reveal(call.result)))


def _last_supplied(project_id: str, turns: str, parameters: Sequence[Any]) -> list[dict[str, Any]]:
    statement = f"""
        SELECT prior_calls_part_id FROM turns_transcript JOIN turns_generation AS turn ON turn.id = generation_id
        WHERE CAST(turn.project_id AS text) = %s AND turn.id IN ({turns}) AND prior_calls_part_id IS NOT NULL
        ORDER BY turn.created_at DESC LIMIT 1
    """
    roots = [UUID(str(root)) for root in sql.column(statement, [project_id, *parameters])]
    return LINES.read(Texts(project_id, roots).get(roots[0])) if roots else []


def dump_calls(calls: Iterable[PastCall]) -> list[dict[str, Any]]:
    return [
        {"name": call.name, "args": call.args, "result": call.result, "ok": call.ok, "settled": call.settled}
        for call in calls
    ]


def load_calls(stored: Iterable[dict[str, Any]]) -> list[PastCall]:
    return [PastCall(**call) for call in stored]
