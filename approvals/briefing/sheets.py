"""A tool's result of any size and shape as a few labelled lines."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from approvals.briefing.rule_fields import Place
from approvals.call_words import label
from approvals.readings.facts import describe_value
from naturali.core.text import shorten
from wiki.engine.conditions.functions import read_date
from wiki.engine.records.names import is_id, is_keyed, parts_of

_FACTS_ON_SHOW, _MOST_FACTS = 5, 25
_MOST_ENTRIES, _MOST_PARTS, _DEEPEST = 3, 8, 2
_LABEL_LENGTH, _SHORT_LENGTH, _LINE_LENGTH, _TEXT_LENGTH = 60, 60, 140, 400
# The last words of the fields that tell most in any business, best first.
_TELLING = ("name", "title", "status", "total", "amount", "balance", "price", "type", "state")
_OF_A_TIME = ("at", "on", "date", "time", "timestamp", "created", "updated")
_ABSENT = object()


@dataclass(frozen=True)
class Fact:
    label: str  # empty if the result has no fields
    lines: Sequence[str]
    unlisted: int = 0  # the entries of a list that have no line
    is_read: bool = False  # by a rule that held the call

    @property
    def is_long(self) -> bool:
        return sum(map(len, self.lines)) > _SHORT_LENGTH


@dataclass(frozen=True)
class Sheet:
    title: str
    facts: Sequence[Fact]
    folded: Sequence[Fact] = ()
    left_out: int = 0  # the fields that only the trace has

    @property
    def is_bare(self) -> bool:
        """It is a text, a number or a list, and has no fields."""
        return len(self.facts) == 1 and not self.facts[0].label


def make_sheet(title: str, result: Any, read: Sequence[Place] = ()) -> Sheet:
    """`read` are the fields that come first, whether or not the result has them. Other long ones are folded."""
    title = shorten(title, _LINE_LENGTH)
    if not isinstance(result, Mapping) or not result or is_keyed(result):
        return Sheet(title, [_fact((), result)])
    first = [_fact(place, _value_in(result, place), is_read=True) for place in dict.fromkeys(read)]
    names = [name for name in _in_order(result) if (name,) not in read]
    others = [_fact((name,), result[name]) for name in names[:_MOST_FACTS]]
    others.sort(key=lambda fact: fact.is_long)
    short = sum(not fact.is_long for fact in others)
    room = min(short, max(_FACTS_ON_SHOW - len(first), 0))
    if not first and not room:
        room = 1
    return Sheet(title, [*first, *others[:room]], others[room:], left_out=len(names) - len(others))


def describe_briefly(value: Any) -> str:
    return shorten(_words(value), _LINE_LENGTH)


def has_place(result: Any, place: Place) -> bool:
    return _value_in(result, place) is not _ABSENT


def _value_in(result: Any, place: Place) -> Any:
    for name in place:
        result = result.get(name, _ABSENT) if isinstance(result, Mapping) else _ABSENT
    return result


def _in_order(record: Mapping[str, Any]) -> list[str]:
    """Never that of the keys, which PostgreSQL does not keep."""
    return sorted(record, key=lambda name: _rank(name, record[name]))


def _rank(name: str, value: Any) -> tuple[bool, bool, bool, int, str]:
    last_word = "".join(parts_of(name)[-1:])
    telling = _TELLING.index(last_word) if last_word in _TELLING else len(_TELLING)
    return value in (None, "", [], {}), is_id(name), isinstance(value, dict | list), telling, name


def _fact(place: Place, value: Any, *, is_read: bool = False) -> Fact:
    name = shorten(label(" ".join(place)[: _LABEL_LENGTH * 2]), _LABEL_LENGTH)
    if value is _ABSENT:
        return Fact(name, ["not known"], is_read=is_read)
    entries = _entries(value)
    if not entries:
        length = _LINE_LENGTH if place else _TEXT_LENGTH
        return Fact(name, [shorten(_words(_as_date(name, value)), length)], is_read=is_read)
    lines = [describe_briefly(entry) for entry in entries[:_MOST_ENTRIES]]
    return Fact(name, lines, len(entries) - len(lines), is_read)


def _entries(value: Any) -> list[Any]:
    """Those of a list or a map of records, which get a line each."""
    if is_keyed(value):
        return [{"id": id, **value[id]} for id in sorted(value)]
    if isinstance(value, list) and any(isinstance(entry, dict | list) for entry in value):
        return value
    return []


def _as_date(name: str, value: Any) -> Any:
    """Unix time, in a field whose name says that it is a time."""
    if type(value) in (int, float) and "".join(parts_of(name)[-1:]) in _OF_A_TIME:
        with suppress(ValueError):
            return read_date(value).isoformat()
    return value


def _words(value: Any, depth: int = 0) -> str:
    if not isinstance(value, dict | list) or not value:
        return describe_value(value)
    if depth > _DEEPEST:
        return "…"
    if isinstance(value, list):
        parts = [_words(entry, depth + 1) for entry in value[:_MOST_PARTS]]
    else:
        names = _in_order(value)[:_MOST_PARTS]
        parts = [_named(name, value[name], depth) for name in names]
    if len(value) > len(parts):
        parts.append(f"and {len(value) - len(parts):,} more")
    return (" · " if isinstance(value, dict) and not depth else ", ").join(parts)


def _named(name: str, value: Any, depth: int) -> str:
    words = _words(_as_date(name, value), depth + 1)
    if isinstance(value, dict) and value:
        words = f"({words})"
    return f"{label(name[:_LABEL_LENGTH])}: {words}"
