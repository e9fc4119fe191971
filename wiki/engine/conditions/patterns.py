"""`matches()`. The library compiles its pattern at each call, which a loop cannot afford.

Pydantic has the same engine, Rust's, in which `\\w` and `\\d` are Unicode's. In RE2 they are ASCII's.
"""

import math
import re

from pydantic_core import SchemaError, SchemaValidator, ValidationError, core_schema

from wiki.engine.conditions.cost import Meter

_STEPS_OF_THE_LARGEST_PATTERN = 50_000  # that the engine accepts
_STEPS_OF_A_WIDE_CLASS = 150  # it has all of Unicode's letters
_TRIES_IN_A_STEP = 500  # at worst, each repeat is tried at each character
_REPEAT = re.compile(r"(\)?)\{(?:\d{1,6},)?(\d{1,6}),?\}")
_WIDE_CLASS = re.compile(r"\\[wWpP]")


class Patterns:
    """Those of one run of a condition. Each is compiled, and paid for, once."""

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._compiled: dict[str, tuple[SchemaValidator, int]] = {}

    def matches(self, text: str, pattern: str) -> bool:
        validator, repeats = self._compiled.get(pattern) or self._compile(pattern)
        self._meter.spend(len(text) * repeats // _TRIES_IN_A_STEP)
        try:
            validator.validate_python(text)
        except ValidationError as error:
            if error.errors()[0]["type"] == "string_pattern_mismatch":
                return False
            raise
        return True

    def _compile(self, pattern: str) -> tuple[SchemaValidator, int]:
        repeats = _count_repeats(pattern)
        each = 2 + _STEPS_OF_A_WIDE_CLASS * len(_WIDE_CLASS.findall(pattern))
        self._meter.spend(len(pattern) + min(50 + repeats * each, _STEPS_OF_THE_LARGEST_PATTERN))
        try:
            validator = SchemaValidator(core_schema.str_schema(pattern=pattern, strict=True))
        except SchemaError as error:
            raise ValueError("not a pattern") from error
        self._compiled[pattern] = validator, repeats
        return validator, repeats


def _count_repeats(pattern: str) -> int:
    """Counts in a row add up. That of a group may multiply any of them."""
    counts = [(bool(bracket), int(count) or 1) for bracket, count in _REPEAT.findall(pattern)]
    in_a_row = sum(count for is_of_group, count in counts if not is_of_group) or 1
    return in_a_row * math.prod([count for is_of_group, count in counts if is_of_group][:20])
