"""The tokens of a condition, and its brackets."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

_TOKEN = re.compile(
    r"""//[^\n]*
    | (?i:b?r|rb)(?:\"\"\".*?\"\"\"|'''.*?'''|"[^"]*"|'[^']*')
    | [bB]?(?:\"\"\"(?:\\.|.)*?\"\"\"|'''(?:\\.|.)*?'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')
    | \d*\.\d+(?:[eE][-+]?\d+)? | \d+[eE][-+]?\d+ | \w+ | [=!<>]= | && | \|\| | \S""",
    re.VERBOSE | re.DOTALL,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
RELATIONS = {"==", "!=", "<", "<=", ">", ">=", "in"}
SUMS, PRODUCTS = {"+", "-"}, {"*", "/", "%"}
_OPERATORS = {",", "?", ":", "&&", "||", "!"} | RELATIONS | SUMS | PRODUCTS


class BadCondition(ValueError):
    """The text is not a condition that could ever be evaluated."""


class Brackets(NamedTuple):
    opener: str
    items: tuple["str | Brackets", ...]


Items = Sequence[str | Brackets]


def read_tokens(source: str) -> list[str]:
    return [token for token in _TOKEN.findall(source) if not token.startswith("//")]


def is_string(token: str) -> bool:
    return token[-1] in "\"'"


def nest(tokens: Iterator[str], closer: str = "") -> tuple[str | Brackets, ...]:
    """Each pair of brackets becomes one item. For a condition that the library has compiled, so they match."""
    return tuple(
        Brackets(token, nest(tokens, _CLOSERS[token])) if token in _CLOSERS else token
        for token in iter(lambda: next(tokens, closer), closer)
    )


def split(items: Items, operators: Collection[str]) -> tuple[list[Items], list[str]]:
    """The operands, and the operators between them. A minus that follows no value is a sign."""
    operands: list[Items] = []
    found, start = [], 0
    for at, item in enumerate(items):
        if isinstance(item, str) and item in operators and at > start and _is_a_value(items[at - 1]):
            operands.append(items[start:at])
            found.append(item)
            start = at + 1
    return [*operands, items[start:]], found


def listed_in(brackets: Brackets) -> list[Items]:
    """What the commas part. A list may end with one."""
    return [each for each in split(brackets.items, {","})[0] if each and each[0] != ","]


def _is_a_value(item: str | Brackets) -> bool:
    return isinstance(item, Brackets) or item not in _OPERATORS
