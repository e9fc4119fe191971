"""Models send "240" where a tool declares a number. Conditions see the declared type."""

import math
import re
from collections.abc import Mapping
from typing import Any

_NUMBER = re.compile(r"\s*[-+]?(?:\d{1,30}(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?\s*")


def coerce(value: Any, schema: object) -> Any:
    """`value` with the types of a JSON Schema wherever that loses nothing, and unchanged elsewhere."""
    if not isinstance(schema, Mapping):
        return value
    options = [schema, *_listed(schema.get("anyOf")), *_listed(schema.get("oneOf"))]
    options = [option for option in options if isinstance(option, Mapping)]
    if isinstance(value, Mapping):
        declared = (option.get("properties") for option in options)
        known: Mapping[str, Any] = next((each for each in declared if isinstance(each, Mapping)), {})
        return {name: coerce(item, known.get(name)) for name, item in value.items()}
    if isinstance(value, list):
        items = next((option["items"] for option in options if "items" in option), None)
        return [coerce(item, items) for item in value]
    return _coerce_scalar(value, [kind for option in options for kind in _listed(option.get("type"))])


def same_value(first: Any, second: Any) -> bool:
    """Order 1001 is order "1001", but "007" is not "7"."""
    as_text = {"type": "string"}
    return bool(coerce(first, as_text) == coerce(second, as_text))


def number_or_text(text: str) -> int | float | str:
    if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        return text
    is_whole = text.strip().lstrip("+-").isdecimal()
    return int(text) if is_whole else float(text)


def _coerce_scalar(value: Any, kinds: list[Any]) -> Any:
    numeric = "number" in kinds or "integer" in kinds
    if isinstance(value, str) and "string" not in kinds:
        if numeric and not isinstance(number := number_or_text(value), str):
            return number
        if "boolean" in kinds:
            return {"true": True, "false": False}.get(value.strip().lower(), value)
    if type(value) in (int, float) and "string" in kinds and not numeric:
        return str(value).removesuffix(".0")
    return value


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]
