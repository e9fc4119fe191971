"""What a condition may cost. Steps are counted in place of time, so a gate and a backtest stop at one place."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

MAX_STEPS = 1_000_000
_CHARACTERS_IN_A_STEP = 50
_STEPS_OF_THE_LARGEST_PATTERN = 50_000  # that the library accepts
_REPEAT_COUNT = re.compile(r"[{,](\d{1,6}),?\}")
_WIDE_CLASS = re.compile(r"\\[wWpP]")
_READ_ONE_LEVEL = {"each"}
_READ_ONE_ENTRY = {"size", "filled"}


class TooCostly(Exception):
    """Unlike an error in the values, no `||` or `&&` passes over it."""


class Meter:
    def __init__(self) -> None:
        self._left = MAX_STEPS

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise TooCostly

    def spend_on_values(self, values: Sequence[Any]) -> None:
        """A step for each value, at any depth, and more for a long text."""
        self.spend(len(values))
        for value in values:
            if isinstance(value, str | bytes):
                self.spend(len(value) // _CHARACTERS_IN_A_STEP)
            elif isinstance(value, list):
                self.spend_on_values(value)
            elif not isinstance(value, int | float | None) and isinstance(value, Mapping):
                self.spend_on_values([*value, *value.values()])

    def spend_on_call(self, function: str, arguments: Sequence[Any]) -> None:
        """Before it is made, and so before it builds anything larger than what it was given."""
        if function in _READ_ONE_LEVEL:
            self.spend(sum(len(each) for each in arguments if isinstance(each, list | dict)))
        elif function not in _READ_ONE_ENTRY:
            self.spend_on_values(arguments)
            self.spend(_steps_beyond_reading(function, arguments))


def _steps_beyond_reading(function: str, arguments: Sequence[Any]) -> int:
    match function, arguments:
        case "replace", [str(text), str(old), str(new), *_]:
            return text.count(old) * len(new) // _CHARACTERS_IN_A_STEP
        case "join", [list(items), str(separator)]:
            return len(items) * len(separator) // _CHARACTERS_IN_A_STEP
        case "split", [str(text), str(separator), *_]:
            return text.count(separator)
        case "matches", [_, str(pattern)]:
            return _steps_to_compile(pattern)
    return 0


def _steps_to_compile(pattern: str) -> int:
    """The library does so at each call. A class such as `\\w` has all of Unicode's letters, for each repeat."""
    repeats = math.prod(int(count) or 1 for count in _REPEAT_COUNT.findall(pattern)[:20])
    steps = 50 + len(pattern) + repeats * (2 + 150 * len(_WIDE_CLASS.findall(pattern)))
    return min(steps, _STEPS_OF_THE_LARGEST_PATTERN)
