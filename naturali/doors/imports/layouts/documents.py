"""The rows of a file, each with its line, out of whatever arrays and wrappers hold them."""

import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from naturali.core.errors import Invalid
from naturali.core.json_rows import locate_members, locate_rows, with_plain_line_ends
from naturali.core.text import clean_json
from naturali.turns.shapes.dispatching import message_fields
from naturali.turns.shapes.keys import fields_of, snake_case, without
from naturali.turns.shapes.pieces import Json

# For each 100 MB, which is the most that the page takes.
MAX_ROWS = 500_000
MAX_OBJECTS = 10_000_000
MAX_REPEATED = 500_000_000  # characters of what wrappers say, counted for each of their rows
_UNIT = 100 * 2**20
_REPEATED = "characters of tools and prompts, once each conversation has its own copy of those that all share"

_WRAPPERS = (
    *("conversations", "sessions", "threads", "chats", "dialogues", "transcripts", "trajectories"),
    *("simulations", "data", "items", "results", "rows", "records", "logs", "entries", "runs", "traces"),
    *("requests", "examples"),
)
_LIST_OF_ROWS = re.compile(
    rf'(\{{\s*"(?:{"|".join(_WRAPPERS)})"\s*:\s*)?\[(?!\s*\{{\s*"(role|content|from|value|parts|lc)")'
)
_SHARED = ("tools", "functions", "system", "system_prompt", "end_user", "user_id", "tenant", "tenant_id")
_DEEPEST_ROW = 4
# Python writes NaN for a value that is missing, and Infinity, though JSON has neither.
_decoder = json.JSONDecoder(
    strict=False, parse_constant={"Infinity": "Infinity", "-Infinity": "-Infinity"}.get
)


@dataclass(frozen=True)
class Item:
    line: int
    value: Any = None
    problem: str = ""
    key: str = ""  # where an object holds conversations by their ids
    shared: Json = field(default_factory=dict)  # what its wrappers say of all their rows


def read_items(text: str, is_row: Callable[[Any], bool]) -> list[Item]:
    """Whatever is no row, and holds none, is an item too, for the caller to report. All can be stored."""
    document = _Document(with_plain_line_ends(text), is_row)
    return list(document.items())


class _Document:
    def __init__(self, text: str, is_row: Callable[[Any], bool]) -> None:
        self._text, self._is_row = text, is_row
        self._scale = max(1, math.ceil(len(text) / _UNIT))
        self._position, self._line = 0, 1
        self._rows = self._repeated = 0

    def items(self) -> Iterator[Item]:
        self._check(self._text.count("{") + self._text.count("["), MAX_OBJECTS, "objects and lists")
        values = self._values()
        if values and values[0][2]:  # if it is an array that is broken, a broken row costs only itself
            values = self._values(_LIST_OF_ROWS) or values
        self._count_rows(len(values))
        for position, value, problem in values:
            if problem:
                yield Item(self._line_at(position), problem=problem)
            else:
                yield from map(_cleaned, self._unpacked(position, Item(self._line_at(position), value)))

    def _values(self, list_of_rows: re.Pattern[str] | None = None) -> list[tuple[int, Any, str]]:
        """One more than may be, at most."""
        return list(islice(locate_rows(self._text, list_of_rows, _decoder), MAX_ROWS * self._scale + 1))

    def _count_rows(self, more: int, repeated: int = 0) -> None:
        self._rows += more
        self._repeated += repeated
        self._check(self._rows, MAX_ROWS, "rows")
        self._check(self._repeated, MAX_REPEATED, _REPEATED)

    def _check(self, count: int, limit: int, what: str) -> None:
        if count > limit * self._scale:
            raise Invalid(
                f"The file has more than {limit * self._scale:,} {what}. Split it.", field="content"
            )

    def _line_at(self, position: int) -> int:
        """Counted from the last one that was asked for."""
        self._line += self._text.count("\n", self._position, position)
        self._line -= self._text.count("\n", position, self._position)
        self._position = position
        return self._line

    def _unpacked(self, position: int, item: Item, depth: int = 0) -> Iterator[Item]:
        value, members = item.value, None
        if isinstance(value, list | dict):  # before each of them is looked at
            self._check(len(value), MAX_ROWS, "rows")
        if depth < _DEEPEST_ROW and not self._is_row(value):
            members = self._members_to_read(value)
        if members is None:
            yield item
            return
        if self._is_an_envelope(value, members):
            yield replace(item, value=without(value, *members) | value[members[0]])
            return
        said = _cleaned(
            Item(item.line, {key: each for key, each in fields_of(value).items() if key in _SHARED})
        )
        shared = item.shared | (said.value or {})
        self._count_rows(len(members) - 1, len(members) * len(str(shared)))
        positions = locate_members(self._text, position)
        for member in members:
            key = "" if isinstance(member, int) or _is_a_wrappers(member) else member
            inner = Item(
                self._line_at(positions[member]), value[member], said.problem or item.problem, key, shared
            )
            yield from self._unpacked(positions[member], inner, depth + 1)

    def _is_an_envelope(self, value: Any, members: list[Any]) -> bool:
        """One row under a name of the log's own, which is no id. What stands beside it belongs to it."""
        match members:
            case [str(key)] if isinstance(value[key], dict) and len(value) > 1 and not _is_a_wrappers(key):
                return key.replace("_", "").isalpha() and self._is_row(value[key])
        return False

    def _members_to_read(self, value: Any) -> list[Any] | None:
        """Beside the rows, a wrapper has such things as a count or the date of the export."""
        if isinstance(value, list):
            return list(range(len(value)))
        if not isinstance(value, dict):
            return None
        keys = [key for key, member in value.items() if self._holds_rows(key, member)]
        if len(keys) > 1 and not any(map(_is_a_wrappers, keys)):  # they are ids, so none is left out
            return [
                key for key, member in value.items() if isinstance(member, list | dict) and key not in _SHARED
            ]
        return keys or None

    def _holds_rows(self, key: str, member: Any) -> bool:
        if not isinstance(member, list | dict):
            return False
        if isinstance(member, dict) and message_fields(member) is not None:
            return False  # out of its row, it would lose its session
        is_a_list_of_rows = isinstance(member, list) and any(map(self._is_row, member))
        return _is_a_wrappers(key) or is_a_list_of_rows or self._is_row(member)


def _cleaned(item: Item) -> Item:
    try:
        return replace(item, value=clean_json(item.value), key=clean_json(item.key))
    except ValueError as error:
        return Item(item.line, problem=f"This is not a conversation: {error}.")


def _is_a_wrappers(key: str) -> bool:
    return snake_case(key) in (*_WRAPPERS, "row", "messages")
