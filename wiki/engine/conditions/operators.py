"""Arithmetic and comparison on JSON's values: one kind of number, decimal, which a model may have quoted."""

import operator
import re
from collections.abc import Callable, Hashable, Mapping
from datetime import datetime, timedelta
from decimal import Context, Decimal, localcontext
from typing import Any

from naturali.core.folding import normalize
from wiki.engine.coercion import coerce

ANY_CASE = ".anyCase()"

_ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
}
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_EXACT = Context(prec=60)
_AS_A_FLOAT_HOLDS = Context(prec=15)  # so that (1 / 3) * 3 is 1
_IDENTIFIER = re.compile(
    r"(?i:(?:^|[\W_])(?:u?u?ids?|key|token|secret|password|hash))$|[a-z](?:Ids?|ID|Key|Token)$"
    r"|^(?:tenant|end_user|tool)$"
)
# "$300" sorts before "$90", so such texts have no order.
_CURRENCY, _DIGITS = r"(?:[^\w\s]|[A-Z]{3})", r"\d[\d.,' ]*"
_WRITTEN_SUM = re.compile(rf"{_CURRENCY} ?{_DIGITS}|{_DIGITS}{_CURRENCY}|\d{{1,3}}(?:,\d{{3}})*(?:\.\d+)?")
_CEL_INTEGERS = range(-(2**63), 2**63)


def for_cel(value: Any) -> Any:
    """The library would round a whole number beyond 64 bits. As digits it still compares exactly."""
    if isinstance(value, Mapping):
        return {name: for_cel(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [for_cel(item) for item in value]
    return within_64_bits(value)


def within_64_bits(value: Any) -> Any:
    """A longer whole number, such as a tracking number, is its digits."""
    return str(value) if type(value) is int and value not in _CEL_INTEGERS else value


def calculate(first: Any, *steps: Any) -> Any:
    """`steps` are an operator, an operand, an operator, and so on."""
    result = first
    for sign, operand in zip(steps[::2], steps[1::2], strict=True):
        result = _apply(result, sign, operand)
    if not isinstance(result, Decimal):
        return result
    if not _is_whole(result) and steps[-2] != "/":
        result = _AS_A_FLOAT_HOLDS.plus(result)
    return for_cel(int(result)) if _is_whole(result) else float(result)


def negate(value: Any) -> Any:
    if type(value) not in (int, float, timedelta):
        raise TypeError("- needs a number")
    return -value


def _is_whole(number: Decimal) -> bool:
    return number == number.to_integral_value()


def _apply(left: Any, sign: str, right: Any) -> Any:
    one, other = _number(left), _number(right)
    if one is not None and other is not None:
        with localcontext(_EXACT):
            return _ARITHMETIC[sign](one, other)
    joins = sign == "+" and type(left) is type(right) and isinstance(left, str | bytes | list)
    are_times = isinstance(left, datetime | timedelta) and isinstance(right, datetime | timedelta)
    if joins or (are_times and sign in "+-"):
        return _ARITHMETIC[sign](left, right)
    raise TypeError(f"{sign} needs numbers")


def compare(left: Any, sign: str, right: Any) -> bool:
    if sign == "==":
        return _equal(left, right)
    if sign == "!=":
        return not _equal(left, right)
    if sign == "in":
        if not isinstance(right, list | Mapping):
            raise TypeError("in needs a list or a map")
        return any(_equal(left, item) for item in right)
    one, other = _number(left), _number(right)
    if one is not None and other is not None:
        return bool(_ORDERINGS[sign](one, other))
    has_one_number = one is not None or other is not None
    are_sums = all(isinstance(side, str) and _WRITTEN_SUM.fullmatch(side) for side in (left, right))
    if has_one_number or are_sums or type(left) is not type(right) or isinstance(left, list):
        raise TypeError(f"{sign} needs two values of one kind")
    return bool(_ORDERINGS[sign](left, right))


def compare_any_case(left: Any, sign: str, right: Any) -> bool:
    return compare(any_case(left), sign, any_case(right))


def any_case(value: Any) -> Any:
    """One spelling for "In transit", "in-transit" and "IN_TRANSIT"."""
    if isinstance(value, list):
        return [any_case(item) for item in value]
    if not isinstance(value, str):
        return value
    folded = normalize("NFKC", value).casefold().strip()
    return re.sub(r"[\s_]+|(?<=\w)-(?=\w)", " ", folded).replace("cancelled", "canceled")


def is_identifier(path: str) -> bool:
    """Whether the field holds an id or a secret, in which case matters."""
    return _IDENTIFIER.search(path.rstrip('"]')) is not None


def _equal(left: Any, right: Any) -> bool:
    """240 is "240.0", but two texts are equal only letter by letter: "007" is not "7"."""
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(_equal, left, right))
    if isinstance(left, str) and isinstance(right, str):
        return left == right
    if type(left) is type(right) is int:
        return left == right
    if isinstance(left, bool) or isinstance(right, bool):
        return coerce(left, {"type": "boolean"}) is coerce(right, {"type": "boolean"})
    one, other = _number(left), _number(right)
    if one is None or other is None:
        return bool(left == right)
    return one == other and not (_is_padded(left) or _is_padded(right))


def likeness(value: Any) -> Hashable:
    """The same for any two values that are equal, and seldom for others, so that one can be found by hash."""
    if isinstance(value, list):
        return tuple(map(likeness, value))
    if isinstance(value, Mapping):
        return frozenset((name, likeness(item)) for name, item in value.items())
    value = coerce(value, {"type": "boolean"})
    number = _number(value)
    plain: Hashable = value if number is None else number
    return plain


def _is_padded(value: Any) -> bool:
    return isinstance(value, str) and re.match(r"0\d", value) is not None


def _number(value: Any) -> Decimal | None:
    if isinstance(value, Decimal):
        return value
    if isinstance(value, str) and not isinstance(coerce(value, {"type": "number"}), str):
        return Decimal(value)
    if type(value) not in (int, float):
        return None
    if not (number := Decimal(repr(value))).is_finite():
        raise ValueError("not a finite number")
    return number


def _items(arguments: tuple[Any, ...]) -> list[Any]:
    """`sum([1, 2])` and `sum(1, 2)` are the same."""
    is_one_list = len(arguments) == 1 and isinstance(arguments[0], list)
    return list(arguments[0] if is_one_list else arguments)


def _sum(*arguments: Any) -> Any:
    items = _items(arguments)
    nothing = timedelta() if items and isinstance(items[0], timedelta) else 0
    return calculate(nothing, *(step for item in items for step in ("+", item)))


def _extreme(sign: str) -> Callable[..., Any]:
    def pick(*arguments: Any) -> Any:
        best, *others = _items(arguments)
        for item in others:
            if compare(item, sign, best):
                best = item
        return best

    return pick


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "anyCase": any_case,
    "size": len,  # the library's own counts bytes, where CEL counts characters
    "sum": _sum,
    "min": _extreme("<"),
    "max": _extreme(">"),
}
