"""A condition as nested functions that run on Python's values.

The library checks the syntax, reads the literals and has the standard functions. It does not run the whole:
its arithmetic is not JSON's (90 / 100 is 0), it cannot be stopped, it wants every value converted first, and
its `filter`, `map` and `[]` copy a whole list at each step.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import cel

from wiki.engine.conditions import operators
from wiki.engine.conditions.cost import Meter
from wiki.engine.conditions.patterns import Patterns
from wiki.engine.conditions.syntax import (
    PRODUCTS,
    RELATIONS,
    SUMS,
    Brackets,
    Items,
    is_string,
    listed_in,
    nest,
    split,
)

VALUE_ERRORS = (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)
_LOOPS = {"all", "exists", "exists_one", "existsOne", "filter", "map"}


class NoSuchField(LookupError):
    pass


@dataclass(slots=True)
class Run:
    variables: dict[str, Any]
    functions: Mapping[str, Callable[..., Any]]
    meter: Meter
    patterns: Patterns


Program = Callable[[Run], Any]  # raises one of `VALUE_ERRORS`, or `TooCostly`


def build_program(tokens: Sequence[str]) -> Program:
    """For a condition that the library has compiled."""
    return _expression(nest(iter(tokens)))


# From the operator that binds least to the one that binds most


def _expression(items: Items) -> Program:
    if "?" not in items:
        return _logic(items, "||")
    question, colon = items.index("?"), items.index(":")
    test, then, otherwise = map(
        _expression, (items[:question], items[question + 1 : colon], items[colon + 1 :])
    )
    return lambda run: then(run) if _truth(test(run)) else otherwise(run)


def _logic(items: Items, sign: str) -> Program:
    sides = [_logic(side, "&&") if sign == "||" else _relation(side) for side in split(items, {sign})[0]]
    return partial(_decide, sides, sign == "||") if len(sides) > 1 else sides[0]


def _decide(sides: Sequence[Program], deciding: bool, run: Run) -> bool:
    """One side that decides is enough, even after another has failed."""
    failure: Exception | None = None
    for side in sides:
        try:
            value = side(run)
        except VALUE_ERRORS as error:
            failure = error
            continue
        if isinstance(value, bool) and value == deciding:
            return deciding
        if not isinstance(value, bool):
            failure = failure or TypeError("true or false is needed")
    if failure:
        raise failure
    return not deciding


def _relation(items: Items) -> Program:
    sides, signs = split(items, RELATIONS)
    tokens = {item for item in items if isinstance(item, str)}
    # Beside a text in quotes, + joins: `args.area + args.line == "0301"`.
    joins = any(map(is_string, tokens)) and not tokens & {"-", *PRODUCTS}
    program, *others = (_joined(side) if joins else _arithmetic(side, SUMS) for side in sides)
    any_case = any(tuple(side[-2:]) == ("anyCase", Brackets("(", ())) for side in sides)
    for sign, other in zip(signs, others, strict=True):
        if any_case:
            program = _operation(operators.compare_any_case, [program, other], [sign])
        else:
            program = partial(_compare, program, sign, other)
    return program


def _compare(left: Program, sign: str, right: Program, run: Run) -> bool:
    one, other = left(run), right(run)
    run.meter.spend_on_comparison(one, sign, other)
    return operators.compare(one, sign, other)


def _joined(items: Items) -> Program:
    operands = [_unary(each) for each in split(items, {"+"})[0]]
    return _standard(" + ".join(_names(operands)), operands) if len(operands) > 1 else operands[0]


def _arithmetic(items: Items, level: set[str]) -> Program:
    parts, signs = split(items, level)
    operands = [_arithmetic(each, PRODUCTS) if level is SUMS else _unary(each) for each in parts]
    return _operation(operators.calculate, operands, signs) if signs else operands[0]


def _operation(apply: Callable[..., Any], operands: Sequence[Program], signs: Sequence[str]) -> Program:
    def operate(run: Run) -> Any:
        first, *others = values = [operand(run) for operand in operands]
        run.meter.spend_on_values(values)
        return apply(first, *(each for step in zip(signs, others, strict=True) for each in step))

    return operate


def _unary(items: Items) -> Program:
    sign = items[0]
    if sign not in ("!", "-"):
        return _member(items)
    if list(items) == ["-", str(2**63)]:  # without its sign it is no literal
        return lambda run: -(2**63)
    count = next(at for at, item in enumerate(items) if item != sign)
    operand = _unary(items[count:])
    if count % 2 == 0:
        return operand
    return lambda run: not _truth(operand(run)) if sign == "!" else operators.negate(operand(run))


def _member(items: Items) -> Program:
    """Read from its end, as in `args.items[0].name.trim()`."""
    match items:
        case [*owner, ".", str(name), Brackets("(") as arguments] if owner:
            return _method(_member(owner), name, listed_in(arguments))
        case [*owner, ".", str(name)] if owner:
            record = _member(owner)
            return lambda run: _field(record(run), name)
        case [*owner, Brackets("[", inner)] if owner:
            container, key = _member(owner), _expression(inner)
            return lambda run: _entry(container(run), key(run))
    return _primary(items)


def _primary(items: Items) -> Program:
    match items:
        case ["has", Brackets("(", [*owner, ".", str(name)])]:
            record = _expression(owner)
            return lambda run: name in _record(record(run))
        case ["has", Brackets("(", [Brackets("(") as inner])]:
            return _primary(["has", inner])
        case [str(name), Brackets("(") as arguments]:
            return _call(name, [_expression(each) for each in listed_in(arguments)], is_method=False)
        case [Brackets("(", inner)]:
            return _expression(inner)
        case [Brackets("[") as brackets]:
            members = [_expression(each) for each in listed_in(brackets)]
            return lambda run: [member(run) for member in members]
        case [Brackets("{") as brackets]:
            pairs = [_pair(each) for each in listed_in(brackets)]
            return lambda run: {_key(key(run)): value(run) for key, value in pairs}
        case [str(token)]:
            return lambda run: run.variables[token] if token in run.variables else _literal(token)
    return _unsupported


def _pair(items: Items) -> tuple[Program, Program]:
    """The key ends at the first colon that no `?` claims."""
    colons = (at for at, item in enumerate(items) if item == ":")
    end = next(at for count, at in enumerate(colons) if items[:at].count("?") == count)
    return _expression(items[:end]), _expression(items[end + 1 :])


# Loops


def _method(owner: Program, name: str, arguments: Sequence[Items]) -> Program:
    if name in _LOOPS and len(arguments) in (2, 3) and (name == "map" or len(arguments) == 2):
        return _loop(owner, name, arguments[0], arguments[1:])
    return _call(name, [owner, *map(_expression, arguments)], is_method=True)


def _loop(owner: Program, name: str, variable: Items, bodies: Sequence[Items]) -> Program:
    variable_name = next(token for token in _tokens_of(variable))
    steps = sum(1 for body in bodies for _ in _tokens_of(body)) // 2 + 1
    *tests, body = map(_expression, bodies)

    def loop(outer: Run) -> Any:
        run = replace(outer, variables=dict(outer.variables))
        rounds = _rounds(run, variable_name, owner(outer), steps)
        if name == "map":
            return [body(run) for _ in rounds if all(_truth(test(run)) for test in tests)]
        if name == "all":
            return all(_truth(body(run)) for _ in rounds)
        if name == "exists":
            return any(_truth(body(run)) for _ in rounds)
        kept = [value for value in rounds if _truth(body(run))]
        return kept if name == "filter" else len(kept) == 1

    return loop


def _rounds(run: Run, variable: str, values: Any, steps: int) -> Iterator[Any]:
    if not isinstance(values, list):
        run.meter.spend(len(_record(values)))
        values = sorted(values, key=str)  # PostgreSQL does not keep the order of keys
    for value in map(operators.within_64_bits, values):
        run.meter.spend(steps)
        run.variables[variable] = value
        yield value


def _tokens_of(items: Items) -> Iterator[str]:
    for item in items:
        yield from _tokens_of(item.items) if isinstance(item, Brackets) else [item]


# Functions


def _call(name: str, arguments: Sequence[Program], *, is_method: bool) -> Program:
    first, *others = _names(arguments) or [""]
    source = f"{first}.{name}({', '.join(others)})" if is_method else f"{name}({', '.join([first, *others])})"

    def call(run: Run) -> Any:
        values = [argument(run) for argument in arguments]
        if name == "type":
            values = list(map(_emptied, values))
        run.meter.spend_on_call(name, values)
        match name, values:
            case "matches", [str(text), str(pattern)] if is_method:
                return run.patterns.matches(text, pattern)
        return run.functions[name](*values) if name in run.functions else _in_library(source, values)

    return call


def _emptied(value: Any) -> Any:
    """Of the same type, with nothing to convert."""
    if isinstance(value, list):
        return []
    return {} if isinstance(value, Mapping) else value


def _standard(source: str, arguments: Sequence[Program]) -> Program:
    def call(run: Run) -> Any:
        values = [argument(run) for argument in arguments]
        run.meter.spend_on_values(values)
        return _in_library(source, values)

    return call


def _in_library(source: str, values: Sequence[Any]) -> Any:
    variables = dict(zip(_names(values), map(operators.for_cel, values), strict=True))
    return _compiled(source).execute(cel.Context(variables))


def _names(arguments: Sequence[Any]) -> list[str]:
    return [f"a{at}" for at in range(len(arguments))]


_compiled = lru_cache(maxsize=1000)(cel.compile)
_literal = lru_cache(maxsize=20_000)(cel.evaluate)


# Values


def _truth(value: Any) -> bool:
    if not isinstance(value, bool):
        raise TypeError("true or false is needed")
    return value


def _record(value: Any) -> Mapping[Any, Any]:
    if not isinstance(value, dict | Mapping):
        raise TypeError("a map is needed")
    return value


def _field(record: Any, name: Any) -> Any:
    if name not in _record(record):
        raise NoSuchField(name)
    return operators.within_64_bits(record[name])


def _entry(container: Any, key: Any) -> Any:
    key = _key(int(key) if isinstance(key, float) and key.is_integer() else key)
    if not isinstance(container, list):
        if isinstance(key, int) and key in _record(container) and repr(key) not in map(repr, container):
            raise NoSuchField(key)  # to Python, true is 1
        return _field(container, key)
    if type(key) is not int or key < 0:
        raise IndexError(key)
    return operators.within_64_bits(container[key])


def _key(value: Any) -> Any:
    if not isinstance(value, str | int):
        raise TypeError("a key is a text, a whole number, true or false")
    return value


def _unsupported(run: Run) -> Any:
    raise TypeError("this has no meaning for JSON's values")
