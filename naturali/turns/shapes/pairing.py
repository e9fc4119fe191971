"""Ids for calls that have none, and the call that each result answers."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from naturali.agents.projections.messages import short_digest
from naturali.core.text import json_or_text
from naturali.turns.shapes.keys import as_name
from naturali.turns.shapes.pieces import Call, Result

MOST_CALLS = 1000  # at once. More are refused later, and must not cost much before that.
MADE_UP = "call_unnamed_"
NO_CALL = f"{MADE_UP}none"  # for a result that answers none


def is_made_up(call_id: str) -> bool:
    return call_id.startswith(MADE_UP)


def given_id(value: Any) -> str:
    name = as_name(value)
    return name if isinstance(name, str) else ""


def arguments_of(call: Call) -> Any:
    if isinstance(call.arguments, str):
        return json_or_text(call.arguments.strip() or "{}")
    return {} if call.arguments is None else call.arguments


class Pairing:
    def __init__(self) -> None:
        # The id and name of each of the latest calls without a result.
        self.waiting: list[tuple[str, str]] = []
        self._made_up: Counter[str] = Counter()

    def begin_turn(self) -> None:
        """So that a call has the same id in its turn's own messages as in the whole conversation."""
        self._made_up.clear()

    def id_for(self, call: Call) -> str:
        if call_id := given_id(call.id):
            return call_id
        digest = short_digest([call.name, arguments_of(call)])
        self._made_up[digest] += 1
        return f"{MADE_UP}{digest}_{self._made_up[digest]}"

    def expect(self, calls: Iterable[tuple[str, str]], *, with_earlier: bool) -> None:
        """A call that never got a result must not take that of a later one."""
        if not with_earlier:
            self.waiting.clear()
        self.waiting += calls
        del self.waiting[:-MOST_CALLS]

    def answer(self, result: Result) -> str | None:
        """The id of its call: the one that it names, else the first to its tool that is still waiting."""
        result_id = given_id(result.call_id)
        named = (each for each in self.waiting if result_id and each[0] == result_id)
        fitting = (each for each in self.waiting if _may_answer(result_id, result.name, *each))
        call = next(named, None) or next(fitting, None)
        if call is None:
            return result_id or None
        self.waiting.remove(call)
        return call[0]


def _may_answer(result_id: str, result_name: Any, call_id: str, call_name: str) -> bool:
    if result_id and (is_made_up(result_id) or not is_made_up(call_id)):
        return False
    return not result_name or result_name == call_name
