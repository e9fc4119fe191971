"""A condition, compiled and run."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import cel
from cel.stdlib import EXTENSIONS

from wiki.engine.coercion import coerce
from wiki.engine.conditions import functions, operators
from wiki.engine.conditions.cost import MAX_STEPS, Meter, TooCostly
from wiki.engine.conditions.listed import ListTest, titles_in
from wiki.engine.conditions.literals import require_sound_literals
from wiki.engine.conditions.patterns import Patterns
from wiki.engine.conditions.program import VALUE_ERRORS, NoSuchField, Run, build_program
from wiki.engine.conditions.syntax import BadCondition, is_string, read_tokens
from wiki.engine.conditions.terms import IN_LIST
from wiki.engine.name_lists import NameList

CALL_VARIABLES = frozenset(
    {"args", "records", "now", "tool", "message", "calls", "assistant_text", "parallel_calls"}
    | {"end_user", "tenant", "metadata"}
)
STRING = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""

_TYPE_NAMES = frozenset({"int", "uint", "double", "string", "bool", "bytes", "list", "map", "null_type"})
_BUILT_IN_FUNCTIONS = _TYPE_NAMES | {
    *("size", "contains", "startsWith", "endsWith", "matches", "type", "dyn", "timestamp", "duration"),
    *("getFullYear", "getMonth", "getDate", "getDayOfMonth", "getDayOfWeek", "getDayOfYear"),
    *("getHours", "getMinutes", "getSeconds", "getMilliseconds"),
}
_FUNCTIONS = {**EXTENSIONS["core"], **EXTENSIONS["strings"], **operators.FUNCTIONS, **functions.FUNCTIONS}
_LOOP_VARIABLE = re.compile(r"\.\s*(?:all|exists|exists_one|existsOne|map|filter)\s*\(\s*(\w+)\s*,")
_FIELD = r"(?<![\w.])(?P<field>(?:args|records|result|metadata)(?:\.\w+)+)(?:\.anyCase\(\))?(?![\w(\[.])"
_LITERAL = rf"(?P<literal>{STRING}|-?\d[\d.]*|true\b|false\b)"
_COMPARED = (
    re.compile(rf"{_FIELD}\s*(?:[=!<>]=|[<>]|in\s*\[)\s*{_LITERAL}"),
    re.compile(rf"(?<![\w.]){_LITERAL}\s*(?:[=!<>]=|[<>])\s*{_FIELD}"),
)
_KIND_BY_FIRST_CHARACTER = {'"': "string", "'": "string", "t": "boolean", "f": "boolean"}
_TOO_COSTLY = f"the condition takes more than {MAX_STEPS:,} steps on lists or texts of this size"


class Undecidable(Exception):
    """The condition is neither true nor false for this call. The message says why."""


class Missing(Undecidable):
    """It reads a field that is not there."""


class Condition:
    def __init__(self, source: str) -> None:
        self._tokens = read_tokens(source)
        try:
            as_written = cel.compile(source)
        except ValueError as error:
            place = re.search(r"<input>:\d+:(\d+)", str(error))
            where = f" near character {place[1]}" if place else ""
            raise BadCondition(f"it cannot be read{where}. Write it like args.amount > 50.") from error
        self.variables = frozenset(as_written.variables()) - set(_LOOP_VARIABLE.findall(source))
        self._called = {name for name in as_written.functions() if name[0].isalpha()}
        self._program = build_program(self._tokens)
        self._compared = _compared_fields(source)
        self.list_titles = titles_in(self._tokens)

    def require_known_names(self, variables: frozenset[str]) -> None:
        if unknown := sorted(self.variables - variables - _TYPE_NAMES):
            known = ", ".join(sorted(variables))
            raise BadCondition(f'"{unknown[0]}" is unknown. Did you mean args.{unknown[0]}? It sees {known}.')
        if unknown := sorted(self._called - _BUILT_IN_FUNCTIONS - _FUNCTIONS.keys() - {IN_LIST}):
            raise BadCondition(f"there is no function {unknown[0]}().")
        if "" in self.records:
            raise BadCondition("say which record is meant, as in records.order.status.")

    @cached_property
    def records(self) -> list[str]:
        """The names that follow `records.`, with an empty one wherever none does."""
        if "records" not in self.variables:
            return []
        padded = ["", *self._tokens, "", ""]
        places = [at for at, token in enumerate(padded) if token == "records" and padded[at - 1] != "."]
        return list(dict.fromkeys(padded[at + 2] if padded[at + 1] == "." else "" for at in places))

    def require_sound_literals(self) -> None:
        require_sound_literals(self._tokens)

    @cached_property
    def texts(self) -> list[str]:
        """What its string literals say."""
        values = (cel.evaluate(token) for token in self._tokens if is_string(token))
        return [value for value in values if isinstance(value, str)]

    def holds(self, look_up: Callable[[str], Any], lists: Sequence[NameList] = ()) -> bool:
        """`look_up` is asked only for the variables in use."""
        values = {name: look_up(name) for name in self.variables - _TYPE_NAMES}
        for path, kind in self._compared.items():
            values = _with_type(values, path, kind)
        in_list = ListTest(lists)
        callable_here = _FUNCTIONS | {IN_LIST: in_list} if self.list_titles else _FUNCTIONS
        meter = Meter()
        try:
            answer = self._program(Run(values, callable_here, meter, Patterns(meter)))
        except TooCostly:
            raise Undecidable(_TOO_COSTLY) from None
        except NoSuchField as error:
            raise Missing(f"{error.args[0]} is missing") from error
        except VALUE_ERRORS as error:
            raise Undecidable(in_list.doubt or "the condition does not work on these values") from error
        if not isinstance(answer, bool):
            raise Undecidable("the condition gives neither true nor false")
        return answer


@lru_cache(maxsize=20_000)
def compile_condition(source: str) -> Condition:
    return Condition(source)


def _compared_fields(source: str) -> dict[tuple[str, ...], str]:
    """The JSON type of each field, judged by the literals it is compared with, where those agree."""
    kinds: dict[tuple[str, ...], set[str]] = {}
    for pattern in _COMPARED:
        for found in pattern.finditer(source):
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
