"""What a condition may cost. Steps are counted in place of time, so a gate and a backtest stop at one place."""

from collections.abc import Mapping, Sequence
from typing import Any

MAX_STEPS = 1_000_000
_CHARACTERS_IN_A_STEP = 50
_SEARCHED_IN_A_STEP = 500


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

    def spend_on_comparison(self, left: Any, sign: str, right: Any) -> None:
        """Only for what is read: `result != null` and `"id" in result` cost little however large it is."""
        if sign == "in":
            self.spend_on_values([left, list(right) if isinstance(right, Mapping) else right])
        elif _differ_at_a_glance(left, right):
            self.spend(2)
        else:
            self.spend_on_values([left, right])

    def spend_on_call(self, function: str, arguments: Sequence[Any]) -> None:
        """Before it is made, and so before it builds anything larger than what it was given."""
        match function, arguments:
            case "size", _:
                pass
            case "each", _:
                self.spend(sum(len(each) for each in arguments if isinstance(each, list | dict)))
            case "filled", [Mapping() as record, str(name)]:
                text = record.get(name)
                self.spend(len(text) // _SEARCHED_IN_A_STEP if isinstance(text, str) else 0)
            case "contains" | "startsWith" | "endsWith", [str(text), str(part)]:
                self.spend(2 + (len(text) + len(part)) // _SEARCHED_IN_A_STEP)
            case _:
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
    return 0


def _differ_at_a_glance(left: Any, right: Any) -> bool:
    """One is a list or a map, and the other is not one of its kind and size."""
    for kind in (list, Mapping):
        if isinstance(left, kind) or isinstance(right, kind):
            return not (isinstance(left, kind) and isinstance(right, kind) and len(left) == len(right))
    return False
