"""Changing the strings and numbers of a JSON value, or of JSON that is written in a text, and nothing else of it."""

import json
import re
from collections.abc import Callable
from operator import is_
from typing import Any

# Given a string or a number, and the name of its field. That of a key is `KEY`.
Change = Callable[[Any, str], Any]
KEY = "\x00"

_TOKEN = re.compile(r'(?P<string>"(?:[^"\\]++|\\.)*+")(?P<colon>\s*+:)?|-?\d[\d.eE+-]*+|\}')
_CHARACTER = re.compile(r"\\u(?i:d[89ab]..)\\u(?i:d[c-f]..)|\\u....|\\.|.", re.DOTALL)  # within a string
_LINE = re.compile(r"^([\[{].*[\]}])$", re.MULTILINE)


def changed(value: Any, change: Change, name: str = "") -> Any:
    """Whatever stays the same is shared with `value`."""
    if isinstance(value, str):
        return change(value, name)
    if isinstance(value, dict):
        return _changed_object(value, change)
    if isinstance(value, list | tuple):
        items = [changed(item, change, name) for item in value]
        return value if all(map(is_, items, value)) else items
    if isinstance(value, int | float) and not isinstance(value, bool):
        return change(value, name)
    return value


def _changed_object(value: dict[Any, Any], change: Change) -> dict[Any, Any]:
    pairs, is_same = {}, True
    for key, item in value.items():
        new_key, new_item = _key(key, change), changed(item, change, str(key))
        pairs[new_key] = new_item
        is_same = is_same and new_item is item and new_key == key
    return value if is_same else pairs


def _key(key: Any, change: Change) -> Any:
    return str(change(key, KEY)) if isinstance(key, str) else key


def changed_text(text: str, in_json: Change, in_prose: Callable[[str], str]) -> str:
    """If it is JSON, or has lines that are, these stay JSON with their spacing and their order."""
    if _is_json(text):
        return _changed_json(text, in_json)
    pieces, position = [], 0
    for line in _LINE.finditer(text):
        if _is_json(line[0]):
            pieces += [in_prose(text[position : line.start()]), _changed_json(line[0], in_json)]
            position = line.end()
    return "".join([*pieces, in_prose(text[position:])])


def _is_json(text: str) -> bool:
    if not text.lstrip().startswith(("{", "[", '"')):
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _changed_json(text: str, change: Change) -> str:
    name = ""

    def rewritten(token: re.Match[str]) -> str:
        nonlocal name
        if token[0] == "}":
            name = ""
            return token[0]
        written = token["string"] or token[0]
        old = json.loads(written)
        if token["colon"]:
            name, new = old, _key(old, change)
        else:
            new = change(old, name)
        if new == old:
            return token[0]
        return _written_like(written, old, new) + (token["colon"] or "")

    return _TOKEN.sub(rewritten, text)


def _written_like(written: str, old: Any, new: Any) -> str:
    """`new` as JSON, with each character escaped as it was in `old`, so that a provider gets the same text again."""
    if not isinstance(new, str):
        return json.dumps(new)
    spellings = {}
    if isinstance(old, str):
        spellings = dict(zip(old, _CHARACTER.findall(written[1:-1]), strict=True))
    for character in set(new) - spellings.keys():
        is_escaped = "\\u" in written or "\ud800" <= character <= "\udfff"
        spellings[character] = json.dumps(character, ensure_ascii=is_escaped)[1:-1]
    return '"' + "".join(map(spellings.__getitem__, new)) + '"'
