"""From a file of conversations to rows for the import. No Django here: the command line uses it too."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from naturali.core.decoding import decode
from naturali.core.text import canonical_json, clean_json

MAX_BATCH = 100
_BETWEEN_ROWS = re.compile(r"(?m)(?:[\s,\ufeff\x1a\0]|^(?:```|//|#).*)*")  # comments and code fences too
_LIST_OF_ROWS = re.compile(r'(\{\s*"conversations"\s*:\s*)?\[(?!\s*\{\s*"(role|content)")')
_decoder = json.JSONDecoder(strict=False)


@dataclass(frozen=True)
class Row:
    line: int
    conversation: dict[str, Any] | None = None  # in the import's shape
    problem: str = ""


def read_conversations(data: bytes) -> list[Row]:
    """JSON Lines or a JSON array. A row that cannot be read is reported, and reading goes on after it."""
    text = re.sub(r"\r\n?", "\n", decode(data))
    rows, line, counted = [], 1, 0
    for position, value, problem in _values(text):
        line, counted = line + text.count("\n", counted, position), position
        rows.append(Row(line, problem=problem) if problem else _row(line, value))
    return rows


def _row(line: int, value: Any) -> Row:
    try:
        return Row(line, _conversation(clean_json(value)))
    except ValueError as error:
        return Row(line, problem=f"This is not a conversation: {error}.")


def _values(text: str) -> Iterator[tuple[int, Any, str]]:
    """The position of each row, with its value or what is wrong with it."""
    position = _skip(text, 0)
    if opening := _LIST_OF_ROWS.match(text, position):
        position = _skip(text, opening.end())
        text = re.sub(r"\]\s*\}?$" if opening[1] else r"\]$", "", _trim(text))
    while position < len(text):
        try:
            value, end = _decoder.raw_decode(text, position)
            yield position, value, ""
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is nested too deeply").lower()
            yield position, None, f"This is not JSON: {cause}."
            end = _end_of_broken_row(text, position)
        position = _skip(text, end)


def _end_of_broken_row(text: str, start: int) -> int:
    """A row goes on while its lines are indented further or close a bracket. The next line starts another."""
    before = text[text.rfind("\n", 0, start) + 1 : start]
    indent = len(before) - len(before.lstrip())
    following = re.compile(rf"\n[ \t]{{0,{indent}}}[^\s\]}}]").search(text, start)
    return following.start() if following else len(text)


def _skip(text: str, position: int) -> int:
    return match.end() if (match := _BETWEEN_ROWS.match(text, position)) else position


def _trim(text: str) -> str:
    return text.rstrip(" \t\n\x1a\0`")


def _conversation(value: Any) -> dict[str, Any]:
    """Logs carry other keys too, such as a model's name or a score. They are left behind."""
    row = {"messages": value} if isinstance(value, list) else value
    if not isinstance(row, dict) or not isinstance(row.get("messages"), list):
        raise ValueError('it needs a list of "messages"')
    # Without an id of its own, a conversation is known by its content, so that a second import skips it.
    fallback = hashlib.sha256(canonical_json(row["messages"]).encode()).hexdigest()[:32]
    fields = {
        "id": _name(_first(row, "id", "conversation_id")) or fallback,
        "messages": [_with_plain_role(message) for message in row["messages"]],
        "tools": row.get("tools"),
        "end_user": _name(_first(row, "end_user", "user")),
        "tenant": _name(row.get("tenant")),
        "created_at": _time(row.get("created_at")),
    }
    return {name: value for name, value in fields.items() if value is not None}


def _with_plain_role(message: Any) -> Any:
    if isinstance(message, dict) and isinstance(message.get("role"), str):
        return message | {"role": unicodedata.normalize("NFKC", message["role"]).strip(" .").lower()}
    return message


def _first(row: dict[str, Any], *keys: str) -> Any:
    return next((row[key] for key in keys if row.get(key) is not None), None)


def _name(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value) if type(value) is int else value


def _time(value: Any) -> Any:
    """Unix time in seconds or milliseconds becomes ISO 8601. Anything else is left for the import to judge."""
    if type(value) in (int, float):
        with suppress(OverflowError, OSError, ValueError):
            return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC).isoformat()
    return None if value == "" else value
