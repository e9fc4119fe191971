"""Quoted text is data: patterns run on a masked copy, so the "before" in "before tax" is not grammar."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache

_QUOTED = re.compile(
    r"""(?<!\\)"(?:[^"\\\n]|\\.)*" | `[^`\n]+` | “[^“”"\n]*[”“"] | „[^“”„\n]*[“”]
    | «[^«»\n]*» | 「[^「」\n]*」 | (?<!\w)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w))+['’](?!\w)""",
    re.VERBOSE,
)
QUOTE = '"\x01*"'  # what any quoted span looks like once masked
QUOTES = rf"{QUOTE}(?:,? ?(?:or |and )?{QUOTE})*"


def mask(text: str) -> str:
    """Blank the inside of each quoted span, keeping every position."""
    return _QUOTED.sub(lambda span: '"' + "\x01" * (len(span[0]) - 2) + '"', text).replace("’", "'")


@cache
def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


def has(pattern: str, text: str) -> bool:
    return _compile(pattern).search(mask(text)) is not None


def find(pattern: str, text: str) -> dict[str, str] | None:
    """The named groups of the first match, as they stand in `text`. Unmatched groups are empty."""
    found = _compile(pattern).search(mask(text))
    if found is None:
        return None
    return {name: text[found.start(name) : found.end(name)] for name in found.groupdict()}


def cuts(pattern: str, text: str) -> Iterator[tuple[str, str]]:
    """What stands before and after each match."""
    for found in _compile(pattern).finditer(mask(text)):
        yield text[: found.start()].strip(" ,"), text[found.end() :].strip(" ,")


def cut(pattern: str, text: str) -> tuple[str, str] | None:
    return next(cuts(pattern, text), None)


def before(pattern: str, text: str) -> str:
    """The text up to the first match, or all of it."""
    halves = cut(pattern, text)
    return halves[0] if halves else text


def split(pattern: str, text: str) -> list[str]:
    pieces, start = [], 0
    for found in _compile(pattern).finditer(mask(text)):
        pieces.append(text[start : found.start()])
        start = found.end()
    return [piece.strip() for piece in [*pieces, text[start:]] if piece.strip()]


def drop(pattern: str, text: str) -> str:
    return " ".join(split(pattern, text))


def squeeze(text: str) -> str:
    """One space between words, leaving quoted text as it is."""
    return drop(r"\s+", text)


def quoted(text: str) -> list[str]:
    return [_unquote(span) for span in _QUOTED.findall(text)]


def _unquote(span: str) -> str:
    if span.startswith('"'):
        try:
            return str(json.loads(span))
        except ValueError:
            pass  # a person's backslash, as in a Windows path
    return span[1:-1]


def quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def code(text: str) -> str:
    return f"`{text}`" if text and text.isprintable() and "`" not in text else quote(text)


def any_phrase(phrases: Iterable[str]) -> str:
    return " or ".join(map(quote, phrases))


def any_name(names: Iterable[str]) -> str:
    return " or ".join(map(code, names))
