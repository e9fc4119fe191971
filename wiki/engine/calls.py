"""A tool call as checks and conditions see it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from naturali.core.text import shorten
from naturali.turns.facts import Call, PastCall, TurnFacts
from wiki.engine.coercion import coerce
from wiki.engine.conditions import Missing, Undecidable, compile_condition
from wiki.engine.name_lists import NameList
from wiki.engine.records import Records
from wiki.engine.tool_names import as_spelt_in
from wiki.engine.wording import join_words

MAX_READ_BY_CLAUSE = 100_000


def arguments_of(call: Call) -> Mapping[str, Any]:
    if call.args is None:
        raise Undecidable("the arguments are not a JSON object")
    return call.args


def require_readable(*messages: str) -> None:
    """For checks that read clause by clause. Any part may take a yes back, so none can be left out."""
    if max(map(len, messages)) > MAX_READ_BY_CLAUSE:
        raise Undecidable(f"the user's message has more than {MAX_READ_BY_CLAUSE:,} characters")


def condition_holds(
    source: str, call: Call, facts: TurnFacts, lists: Sequence[NameList] = (), **own: Any
) -> bool:
    """`own` has the variables that only this kind's conditions see. Raises `Undecidable`."""
    condition = compile_condition(source)
    records = Records(call)

    def look_up(name: str) -> Any:
        match name:
            case "args":
                return coerce(arguments_of(call), call.schema)
            case "records":
                seen = {thing: records.get(thing) for thing in condition.records}
                return {thing: record for thing, record in seen.items() if record is not None}
            case "calls":
                return [_SeenCall(past, condition.texts) for past in call.history]
            case "tool":
                return as_spelt_in(condition.texts, call.name)
            case "assistant_text" | "parallel_calls":
                return getattr(call, name)
            case _:
                return own[name] if name in own else getattr(facts, name)

    try:
        return condition.holds(look_up, lists)
    except Undecidable as why:
        raise _doubt_about(condition.records, records, call, why) from None


def _doubt_about(things: Sequence[str], records: Records, call: Call, why: Undecidable) -> Undecidable:
    """A record that was not seen, or only in passing, explains the doubt better than a missing field does."""
    if call.args is None:
        return why
    unseen = [thing for thing in things if records.get(thing) is None]
    doubts = filter(None, map(records.doubt_about, unseen or (things if isinstance(why, Missing) else ())))
    return next(doubts, why)


def describe_arguments(args: Mapping[str, Any]) -> str:
    """To follow a tool's name: ` with order_id "A1"`, or nothing."""
    pairs = [f"{name} {shorten(json.dumps(value, ensure_ascii=False), 80)}" for name, value in args.items()]
    return f" with {join_words(pairs, 'and')}" if pairs else ""


class _SeenCall(Mapping[str, Any]):
    """One of `calls`. Its result is read only if the condition asks for it."""

    _FIELDS = ("name", "args", "result", "ok")

    def __init__(self, past: PastCall, texts: Sequence[str]) -> None:
        self._past, self._name = past, as_spelt_in(texts, past.name)

    def __getitem__(self, field: str) -> Any:
        if field not in self._FIELDS:
            raise KeyError(field)
        return self._name if field == "name" else getattr(self._past, field)

    def __iter__(self) -> Iterator[str]:
        return iter(self._FIELDS)

    def __len__(self) -> int:
        return len(self._FIELDS)
