"""How a value is written as pieces of text, and read from the same pieces joined."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Generic, TypeVar
from zlib import crc32

import msgspec

from naturali.core.memo import Memo
from naturali.core.text import dump_json

Value = TypeVar("Value")
Json = dict[str, Any]

USUAL_PIECE = 1500  # characters; each piece costs about 250 bytes more
SHORTEST_PIECE = 500
LONGEST_TO_CUT = 256_000  # so that one huge value is not thousands of rows

_PROMPT_ROLES = ("system", "developer")
_CUTTING_POINT = re.compile(r"\\n|\. |\},")  # in JSON: after a line, a sentence or an object
_DECODER = msgspec.json.Decoder()
_cuts: Memo[list[int]] = Memo(1000)  # every request repeats its prompt and its tools


@dataclass(frozen=True)
class Format(Generic[Value]):
    """An empty value has no pieces."""

    write: Callable[[Value], list[str]]
    read: Callable[[str], Value]


def uncut_stretch(text: str) -> str:
    """The longest part of a text that one piece is sure to hold, as it is written there."""
    return max(_CUTTING_POINT.split(dump_json(text).decode()[1:-1]), key=len)


def _write_lines(items: list[Json]) -> list[str]:
    pieces = []
    for item in items:
        line = _line(item)
        if item.get("role") in _PROMPT_ROLES:  # a long prompt comes back with, say, only its time changed
            pieces += _cut(line)
        else:
            pieces.append(line)
    return pieces


def _read_lines(text: str) -> list[Json]:
    try:
        return _DECODER.decode_lines(text)
    except ValueError:  # half a surrogate pair, or NaN
        return [json.loads(line) for line in text.split("\n")[:-1]]


def _write_object(value: Json) -> list[str]:
    return _cut(_line(value)) if value else []


def _write_names(names: list[str]) -> list[str]:
    return [_line(names)] if names else []


def _line(value: Any) -> str:
    """JSON escapes NUL and line ends."""
    return dump_json(value).decode() + "\n"


def _cut(line: str) -> list[str]:
    if not 2 * USUAL_PIECE < len(line) <= LONGEST_TO_CUT:
        return [line]
    cuts = _cuts.get(line.encode(), lambda: _find_cuts(line))
    return [line[start:end] for start, end in pairwise([*cuts, len(line)])]


def _find_cuts(line: str) -> list[int]:
    """Each sentence decides by its own words whether a piece ends with it, so an edit moves no distant cut."""
    cuts, sentence_start = [0], 0
    for point in _CUTTING_POINT.finditer(line):
        sentence = line[sentence_start : point.end()]
        sentence_start = point.end()
        ends_a_piece = crc32(sentence.encode()) % USUAL_PIECE < len(sentence)
        if ends_a_piece and point.end() - cuts[-1] >= SHORTEST_PIECE:
            cuts.append(point.end())
    return cuts


LINES: Format[list[Json]] = Format(_write_lines, _read_lines)
OBJECT: Format[Json] = Format(_write_object, lambda text: json.loads(text or "{}"))
# These two are one piece each, so a query can join the part and look into its text.
NAMES: Format[list[str]] = Format(_write_names, lambda text: json.loads(text or "[]"))
TEXT: Format[str] = Format(lambda text: [text] if text else [], str)
