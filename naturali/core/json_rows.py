"""The rows of a file of JSON Lines, or of one JSON array."""

import json
import re
from collections.abc import Iterator
from typing import Any

_BETWEEN_ROWS = re.compile(r"(?m)(?:[\s,\ufeff\x1a\0]|^(?:```|//|#).*)*+")  # comments and code fences too
_FIRST_WINDOW = 16_384  # characters
_LONGEST_TOKEN = 32  # one that a window cuts off fails, or reads as another number, within this of the cut
_decoder = json.JSONDecoder(strict=False)


def read_rows(text: str, list_of_rows: re.Pattern[str]) -> Iterator[tuple[int, Any, str]]:
    """Each row's line, with its value or what is wrong with it. Reading goes on after a broken row.

    `list_of_rows` matches the opening of an array of rows. Its first group is an object's key before that.
    """
    text = with_plain_line_ends(text)
    line = 1
    previous = 0
    for position, value, problem in locate_rows(text, list_of_rows):
        line += text.count("\n", previous, position)
        previous = position
        yield line, value, problem


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def locate_rows(
    text: str, list_of_rows: re.Pattern[str] | None = None, decoder: json.JSONDecoder = _decoder
) -> Iterator[tuple[int, Any, str]]:
    """The position of each row, with its value or what is wrong with it."""
    position = _skip(text, 0)
    if list_of_rows and (opening := list_of_rows.match(text, position)):
        position = _skip(text, opening.end())
        text = _without_closing(text, is_in_object=bool(opening[1]))
    while position < len(text):
        try:
            value, end = _decode_at(text, position, decoder)
            yield position, value, ""
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is nested too deeply").lower()
            yield position, None, f"This is not JSON: {cause}."
            end = _end_of_broken_row(text, position)
        position = _skip(text, end)


def _decode_at(text: str, start: int, decoder: json.JSONDecoder) -> tuple[Any, int]:
    """Through a window, as the decoder counts all the lines before an error, and every line may have one."""
    size = _FIRST_WINDOW
    while True:
        window = text[start : start + size]
        is_last, sure_until = start + size >= len(text), size - _LONGEST_TOKEN
        try:
            value, end = decoder.raw_decode(window)
            if is_last or end < sure_until:
                return value, start + end
        except json.JSONDecodeError as error:
            if is_last or (error.pos < sure_until and not error.msg.startswith("Unterminated string")):
                raise
        size *= 16


def locate_members(text: str, start: int) -> dict[int | str, int]:
    """The position of each member, by its index or key, of the well-formed array or object at `start`."""
    positions: dict[int | str, int] = {}
    position = _skip(text, start + 1)
    while text[position] not in "]}":
        key: int | str = len(positions)
        if text[start] == "{":
            key, end = _decoder.raw_decode(text, position)
            position = _skip(text, text.index(":", end) + 1)
        positions[key] = position
        position = _skip(text, _decoder.raw_decode(text, position)[1])
    return positions


def _end_of_broken_row(text: str, start: int) -> int:
    """A row goes on while its lines are indented further or close a bracket. The next line starts another."""
    before = text[text.rfind("\n", 0, start) + 1 : start]
    indent = len(before) - len(before.lstrip())
    following = re.compile(rf"\n[ \t]{{0,{indent}}}[^\s\]}}]").search(text, start)
    return following.start() if following else len(text)


def _skip(text: str, position: int) -> int:
    between = _BETWEEN_ROWS.match(text, position)
    return between.end() if between else position


def _without_closing(text: str, *, is_in_object: bool) -> str:
    """Without the bracket that ends the list of rows, and the brace of an object round it."""
    text = text.rstrip(" \t\n\x1a\0`")
    if is_in_object:
        return re.sub(r"\]\s*\}?$", "", text)
    return text.removesuffix("]")
