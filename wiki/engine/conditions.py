"""CEL conditions: compiled once, and evaluated to true, false or `Undecidable`."""

import re
from functools import lru_cache

import cel

CALL_VARIABLES = frozenset(
    {"args", "tool", "message", "calls", "assistant_text", "parallel_calls", "end_user", "tenant", "metadata"}
)
_TYPE_NAMES = frozenset({"int", "uint", "double", "string", "bool", "bytes", "list", "map", "null_type"})
_LOOP_VARIABLE = re.compile(r"\.\s*(?:all|exists|exists_one|existsOne|map|filter)\s*\(\s*(\w+)\s*,")


class BadCondition(ValueError):
    """The text is not a condition that could ever be evaluated."""


class Condition:
    def __init__(self, source: str) -> None:
        try:
            self._program = cel.compile(source)
        except ValueError as error:
            place = re.search(r"<input>:\d+:(\d+)", str(error))
            where = f" near character {place[1]}" if place else ""
            raise BadCondition(f"it cannot be read{where}. Write it like args.amount > 50.") from error
        self.variables = frozenset(self._program.variables()) - set(_LOOP_VARIABLE.findall(source))

    def require_known_names(self, variables: frozenset[str]) -> None:
        if unknown := sorted(self.variables - variables - _TYPE_NAMES):
            known = ", ".join(sorted(variables))
            raise BadCondition(f'"{unknown[0]}" is unknown. Did you mean args.{unknown[0]}? It sees {known}.')


@lru_cache(maxsize=20_000)
def compile_condition(source: str) -> Condition:
    return Condition(source)
