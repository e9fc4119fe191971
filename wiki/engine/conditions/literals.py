"""Mistakes that CEL would find only on a call: a broken pattern, a date that is none."""

import re
from collections.abc import Sequence

import cel

from wiki.engine.conditions.syntax import BadCondition, is_string

_EXPECTED = {
    "timestamp": 'a time. Write it like "2030-01-31T09:00:00Z"',
    "duration": 'a duration. Write it like "72h" or "1h30m"; there is no unit for days',
    "int": "a whole number",
    "uint": "a whole number",
    "double": "a number",
}
# The library stops reading at what it does not know, so that "1h 30m" would be one hour.
_DURATION = re.compile(r"[-+]?(?:0|(?:(?:\d+(?:\.\d*)?|\.\d+)(?:h|ms|m|s|us|µs|ns))+)")


def require_sound_literals(tokens: Sequence[str]) -> None:
    padded = ["", *tokens, ""]
    for at in range(len(padded) - 4):
        before, name, bracket, argument, after = padded[at : at + 5]
        if bracket != "(":
            continue
        if name == "matches" and before != ".":
            raise BadCondition('matches() follows the text, as in args.email.matches("@acme").')
        if name.startswith("get") and argument != ")":
            raise BadCondition(f"{name}() takes no time zone.")
        if after != ")":
            continue
        if name == "matches" and (is_string(argument) or argument[0].isdigit()):
            _require_pattern(argument)
        elif name in _EXPECTED and is_string(argument):
            _require_value(name, argument)


def _require_pattern(literal: str) -> None:
    try:
        cel.evaluate(f'"".matches({literal})')
    except (RuntimeError, TypeError) as error:
        found = re.search(r"^error: (.+?)\. Check function", str(error), re.MULTILINE)
        cause = f": {found[1]}" if found else ""
        raise BadCondition(f"{literal} is not a valid pattern for matches(){cause}.") from error


def _require_value(function: str, literal: str) -> None:
    refusal = BadCondition(f"{literal} is not {_EXPECTED[function]}.")
    try:
        cel.evaluate(f"{function}({literal})")
    except (ArithmeticError, RuntimeError, TypeError, ValueError) as error:
        raise refusal from error
    if function == "duration" and not _DURATION.fullmatch(cel.evaluate(literal)):
        raise refusal
