"""The tokens of a condition, and its operators rewritten as calls of `operators.py`.

CEL has three kinds of number, and 90 / 100 is 0 in it. JSON has one. The library lets us add functions but
not change an operator, so `a / b > 0.5` is run as `_compare(_calculate(a, "/", b), ">", 0.5)`.
"""

import re
from collections.abc import Collection, Iterator, Sequence

_TOKEN = re.compile(
    r"""//[^\n]*
    | (?i:b?r|rb)(?:\"\"\".*?\"\"\"|'''.*?'''|"[^"]*"|'[^']*')
    | [bB]?(?:\"\"\"(?:\\.|.)*?\"\"\"|'''(?:\\.|.)*?'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')
    | \d*\.\d+(?:[eE][-+]?\d+)? | \d+[eE][-+]?\d+ | \w+ | [=!<>]= | && | \|\| | \S""",
    re.VERBOSE | re.DOTALL,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_SEPARATORS = {",", "?", ":", "&&", "||"}
_RELATIONS = {"==", "!=", "<", "<=", ">", ">=", "in"}
_SUMS, _PRODUCTS = {"+", "-"}, {"*", "/", "%"}
_OPERATORS = _SEPARATORS | _RELATIONS | _SUMS | _PRODUCTS | {"!"}


class BadCondition(ValueError):
    """The text is not a condition that could ever be evaluated."""


def read_tokens(source: str) -> list[str]:
    return [token for token in _TOKEN.findall(source) if not token.startswith("//")]


def is_string(token: str) -> bool:
    return token[-1] in "\"'"


def rewrite(tokens: Sequence[str]) -> str:
    """For a condition that the library has compiled, so its brackets match."""
    return _group(iter(tokens), "")


def _group(tokens: Iterator[str], closer: str) -> str:
    """Up to the closing bracket. Each inner pair of brackets becomes one item."""
    items: list[str] = []
    for token in tokens:
        if token == closer:
            break
        if token not in _CLOSERS:
            items.append(token)
            continue
        inner = _group(tokens, _CLOSERS[token])
        if token == "[" and _ends_on_a_value(items):
            inner = f"_index({inner})"
        elif token == "(" and items[-1:] == ["size"]:
            items[-1] = "_size"
        items.append(f"{token}{inner}{_CLOSERS[token]}")
    parts, separators = _split(items, _SEPARATORS)
    written = [_relation(part) for part in parts]
    return " ".join(_interleave(written, separators))


def _relation(items: list[str]) -> str:
    sides, signs = _split(items, _RELATIONS)
    # Beside a text in quotes, + joins: `args.area + args.line == "0301"`.
    only_adds = "+" in items and not set(items) & {"-", *_PRODUCTS}
    joins = only_adds and any(map(is_string, items))
    written, *others = (" ".join(side) if joins else _arithmetic(side, _SUMS) for side in sides)
    any_case = any(side[-2:] == ["anyCase", "()"] for side in sides)
    function = "_compareAnyCase" if any_case else "_compare"
    for sign, side in zip(signs, others, strict=True):
        written = f'{function}({written}, "{sign}", {side})'
    return written


def _arithmetic(items: list[str], operators: Collection[str]) -> str:
    operands, signs = _split(items, operators)
    if operators is _SUMS:
        written = [_arithmetic(operand, _PRODUCTS) for operand in operands]
    else:
        written = [" ".join(operand) for operand in operands]
    if not signs:
        return written[0]
    quoted = [f'"{sign}"' for sign in signs]
    return f"_calculate({', '.join(_interleave(written, quoted))})"


def _split(items: list[str], operators: Collection[str]) -> tuple[list[list[str]], list[str]]:
    """The operands, and the operators between them. A minus that follows no value is a sign."""
    operands: list[list[str]] = [[]]
    found = []
    for item in items:
        if item in operators and _ends_on_a_value(operands[-1]):
            found.append(item)
            operands.append([])
        else:
            operands[-1].append(item)
    return operands, found


def _ends_on_a_value(items: Sequence[str]) -> bool:
    return bool(items) and items[-1] not in _OPERATORS


def _interleave(operands: Sequence[str], operators: Sequence[str]) -> list[str]:
    mixed = [operands[0]]
    for operator, operand in zip(operators, operands[1:], strict=True):
        mixed += [operator, operand]
    return mixed
