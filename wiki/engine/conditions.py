"""CEL conditions: compiled once, and evaluated to true, false or `Undecidable`."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import cel
from cel.stdlib import EXTENSIONS

from wiki.engine.coercion import coerce, with_floats

CALL_VARIABLES = frozenset(
    {"args", "tool", "message", "calls", "assistant_text", "parallel_calls", "end_user", "tenant", "metadata"}
)
STRING = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""

_TYPE_NAMES = frozenset({"int", "uint", "double", "string", "bool", "bytes", "list", "map", "null_type"})
_BUILT_IN_FUNCTIONS = _TYPE_NAMES | {
    *("size", "contains", "startsWith", "endsWith", "matches", "type", "dyn", "timestamp", "duration"),
    *("getFullYear", "getMonth", "getDate", "getDayOfMonth", "getDayOfWeek", "getDayOfYear"),
    *("getHours", "getMinutes", "getSeconds", "getMilliseconds"),
}
# The library's own size() counts bytes, where CEL counts characters.
_FUNCTIONS: dict[str, Callable[..., Any]] = {**EXTENSIONS["core"], **EXTENSIONS["strings"], "characters": len}
_LOOP_VARIABLE = re.compile(r"\.\s*(?:all|exists|exists_one|existsOne|map|filter)\s*\(\s*(\w+)\s*,")
_SIZE = re.compile(rf"({STRING})|\bsize(?=\s*\()")
_WHOLE_NUMBER = re.compile(rf"({STRING}|\[\s*\d+\s*\])|(?<![\w.])\d+(?![\w.])")
_FIELD = r"(?<![\w.])(?P<field>(?:args|result|metadata)(?:\.\w+)+)(?![\w(\[.])"
_LITERAL = rf"(?P<literal>{STRING}|-?\d[\d.]*|true\b|false\b)"
_COMPARED = (
    re.compile(rf"{_FIELD}\s*(?:[=!<>]=|[<>]|in\s*\[)\s*{_LITERAL}"),
    re.compile(rf"(?<![\w.]){_LITERAL}\s*(?:[=!<>]=|[<>])\s*{_FIELD}"),
)
_KIND_BY_FIRST_CHARACTER = {'"': "string", "'": "string", "t": "boolean", "f": "boolean"}
_LIBRARY_ERRORS = (ArithmeticError, LookupError, RuntimeError, TypeError, ValueError)


class BadCondition(ValueError):
    """The text is not a condition that could ever be evaluated."""


class Undecidable(Exception):
    """The condition is neither true nor false for this call. The message says why."""


class Condition:
    def __init__(self, source: str) -> None:
        try:
            as_written = cel.compile(source)
        except ValueError as error:
            place = re.search(r"<input>:\d+:(\d+)", str(error))
            where = f" near character {place[1]}" if place else ""
            raise BadCondition(f"it cannot be read{where}. Write it like args.amount > 50.") from error
        self.variables = frozenset(as_written.variables()) - set(_LOOP_VARIABLE.findall(source))
        self._called = {name for name in as_written.functions() if name[0].isalpha()}
        self._source = _SIZE.sub(lambda found: found[1] or "characters", source)
        self._program = cel.compile(self._source) if "size" in self._called else as_written
        self._functions = {name: _FUNCTIONS[name] for name in self._program.functions() if name in _FUNCTIONS}
        self._compared = _compared_fields(source)

    def require_known_names(self, variables: frozenset[str]) -> None:
        if unknown := sorted(self.variables - variables - _TYPE_NAMES):
            known = ", ".join(sorted(variables))
            raise BadCondition(f'"{unknown[0]}" is unknown. Did you mean args.{unknown[0]}? It sees {known}.')
        if unknown := sorted(self._called - _BUILT_IN_FUNCTIONS - _FUNCTIONS.keys()):
            raise BadCondition(f"there is no function {unknown[0]}().")

    def holds(self, look_up: Callable[[str], Any]) -> bool:
        """`look_up` is asked only for the variables in use: handing CEL a long history is slow."""
        values = {name: look_up(name) for name in self.variables - _TYPE_NAMES}
        for path, kind in self._compared.items():
            values = _with_type(values, path, kind)
        try:
            answer = self._execute(values)
        except KeyError as error:
            raise Undecidable(f"{error.args[0]} is missing") from error
        except _LIBRARY_ERRORS as error:
            raise Undecidable("the condition does not work on these values") from error
        if not isinstance(answer, bool):
            raise Undecidable("the condition gives neither true nor false")
        return answer

    def _execute(self, values: dict[str, Any]) -> Any:
        try:
            return self._program.execute(cel.Context(values, self._functions))
        except TypeError:
            # CEL refuses 240.5 * 2. JSON has one kind of number, so try again with floats throughout.
            source = _WHOLE_NUMBER.sub(lambda found: found[1] or f"{found[0]}.0", self._source)
            return cel.evaluate(source, cel.Context(with_floats(values), self._functions))


@lru_cache(maxsize=20_000)
def compile_condition(source: str) -> Condition:
    return Condition(source)


def _compared_fields(source: str) -> dict[tuple[str, ...], str]:
    """The JSON type of each field, judged by the literals it is compared with, where those agree."""
    kinds: dict[tuple[str, ...], set[str]] = {}
    for found in (found for pattern in _COMPARED for found in pattern.finditer(source)):
        kind = _KIND_BY_FIRST_CHARACTER.get(found["literal"][0], "number")
        kinds.setdefault(tuple(found["field"].split(".")), set()).add(kind)
    return {path: seen.pop() for path, seen in kinds.items() if len(seen) == 1}


def _with_type(value: Any, path: tuple[str, ...], kind: str, at: int = 0) -> Any:
    """In CEL `"240" == 240` is silently false, which would let a call slip past its rule."""
    if at < len(path):
        if not isinstance(value, Mapping) or path[at] not in value:
            return value
        return {**value, path[at]: _with_type(value[path[at]], path, kind, at + 1)}
    value = coerce(value, {"type": kind})
    expected = {"string": (str,), "boolean": (bool,), "number": (int, float)}[kind]
    if value is not None and type(value) not in expected:
        noun = {"string": "text", "boolean": "true or false", "number": "a number"}[kind]
        raise Undecidable(f"{path[-1]} is not {noun}")
    return value
