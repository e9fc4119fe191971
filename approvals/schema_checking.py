"""Checking a value against a JSON Schema that a caller wrote, at a cost that the caller cannot choose."""

import re
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from time import thread_time
from typing import Any

import attrs
import re2
from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match
from jsonschema.validators import extend
from referencing import Registry

from naturali.core.text import canonical_json

MAX_SECONDS = 0.25  # of processor time, so that a busy server gives the same answer
MAX_MATCH_STEPS = 50_000_000  # a pattern's size times the text's length, which is RE2's worst case

Errors = Iterator[ValidationError]
_STOCK = Draft202012Validator.VALIDATORS
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\.")
_QUIET = re2.Options()
_QUIET.log_errors = False
_deadline: ContextVar[float] = ContextVar("deadline")
_root: ContextVar[Any] = ContextVar("root")


class Uncheckable(Exception):
    """The schema has a reference that cannot be followed, or takes too long."""


def is_schema(schema: Any) -> bool:
    try:
        return find_problem(Draft202012Validator.META_SCHEMA, schema) is None
    except Uncheckable:
        return False


def find_problem(schema: Any, value: Any) -> ValidationError | None:
    _deadline.set(thread_time() + MAX_SECONDS)
    _root.set(schema)
    try:
        # An empty registry, or a `$ref` would make us fetch an address of the caller's choosing.
        problem: ValidationError | None = best_match(
            _Validator(schema, registry=Registry()).iter_errors(value)
        )
    except Exception as error:  # a `$ref` may lead nowhere, in a circle, or to any JSON that is no schema
        raise Uncheckable from error
    return problem


def _check_time() -> None:
    if thread_time() > _deadline.get():
        raise Uncheckable


def _matches(pattern: str, text: str) -> bool | None:
    """None if RE2 cannot tell. It never backtracks, so it has no look-arounds or back-references."""
    _check_time()
    try:
        compiled = re2.compile(_ESCAPE.sub(_respell_for_re2, pattern), _QUIET)
    except re2.error:
        return None
    if compiled.programsize * len(text) > MAX_MATCH_STEPS:
        return None
    return bool(compiled.search(text))


def _respell_for_re2(escape: re.Match[str]) -> str:
    """It writes a code point's digits in braces. Any other escape stays."""
    if digits := escape[1]:
        return rf"\x{{{digits}}}"
    return escape[0]


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Errors:
    if isinstance(value, str) and _matches(pattern, value) is False:
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, patterns: dict[str, Any], value: Any, schema: Any) -> Errors:
    if not isinstance(value, dict):
        return
    for name in value:
        for pattern, part in patterns.items():
            if _matches(pattern, name):
                yield from validator.descend(value[name], part, path=name, schema_path=pattern)


def _additional_properties(validator: Any, allowed: Any, value: Any, schema: Any) -> Errors:
    if not isinstance(value, dict):
        return
    patterns = schema.get("patternProperties", {})
    unmatched = {name: value[name] for name in value if _surely_matches_none(patterns, name)}
    without_patterns = {"properties": schema.get("properties", {})}
    yield from _STOCK["additionalProperties"](validator, allowed, unmatched, without_patterns)


def _surely_matches_none(patterns: Iterable[str], name: str) -> bool:
    return all(_matches(pattern, name) is False for pattern in patterns)


def _unevaluated_properties(validator: Any, allowed: Any, value: Any, schema: Any) -> Errors:
    """The library would run any `patternProperties` that it can reach from here with Python's own engine."""
    if "patternProperties" not in str(_root.get()):
        yield from _STOCK["unevaluatedProperties"](validator, allowed, value, schema)


def _unique_items(validator: Any, wanted: bool, value: Any, schema: Any) -> Errors:
    """The library compares every pair of objects."""
    if wanted and isinstance(value, list) and len(set(map(canonical_json, value))) < len(value):
        yield ValidationError(f"{value!r} has non-unique elements")


def _evolve(validator: Any, **changes: Any) -> Any:
    """Called for each subschema. The library's own goes back to a stock validator at a nested `$schema`."""
    _check_time()
    return attrs.evolve(validator, **changes)


_Validator = extend(  # type: ignore[no-untyped-call]
    Draft202012Validator,
    {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        "unevaluatedProperties": _unevaluated_properties,
        "uniqueItems": _unique_items,
    },
)
_Validator.evolve = _evolve
