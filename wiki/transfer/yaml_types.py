"""YAML is loaded with every value as text. A field's own type then says what the text is."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from wiki.checks import CHECKS
from wiki.engine.coercion import number_or_text
from wiki.engine.review import Review
from wiki.engine.spec import ScopeFields
from wiki.engine.strict import StrictModel
from wiki.kinds.registry import Registry
from wiki.triggers import TRIGGERS

_CHOICES = ("type", "priority", "mode", "kind", "tier", "status")
_OBJECTS: dict[str, type[StrictModel]] = {"scope": ScopeFields, "review": Review}
_KINDS: dict[str, Registry[Any]] = {"trigger": TRIGGERS, "check": CHECKS}
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}


def with_types(fields: Any) -> Any:
    """For the fields of a rule or a space. So "2" in quotes is a count too, and `no` a phrase."""
    if not isinstance(fields, dict):
        return fields
    return {name: _typed_field(name, value) for name, value in fields.items()}


def _typed_field(name: str, value: Any) -> Any:
    if name in _CHOICES and isinstance(value, str):
        return _as_choice(value)
    if name in _OBJECTS and isinstance(value, dict):
        return _typed_object(value, _OBJECTS[name])
    if name in _KINDS and isinstance(value, dict) and isinstance(value.get("type"), str):
        draft = value | {"type": _as_choice(value["type"])}
        kind = _KINDS[name].kind_of(draft)
        return _typed_object(draft, kind) if kind else draft
    return value


def _typed_object(fields: dict[str, Any], model: type[StrictModel]) -> dict[str, Any]:
    schemas = _schemas_of(model)
    return {name: _typed_value(value, schemas.get(name, {})) for name, value in fields.items()}


def _typed_value(value: Any, schema: Mapping[str, Any]) -> Any:
    """What does not fit its type stays text, for the field to refuse."""
    options = schema.get("anyOf", [schema])
    if isinstance(value, list):
        items: Any = next((option["items"] for option in options if "items" in option), {})
        return [_typed_value(item, items) for item in value]
    if not isinstance(value, str):
        return value
    types = {option.get("type") for option in options}
    if any("enum" in option for option in options):
        return _as_choice(value)
    if "boolean" in types:
        return _FLAGS.get(value.lower(), value)
    return number_or_text(value) if types & {"integer", "number"} else value


def _as_choice(text: str) -> str:
    return text.lower().rstrip(".")


@cache
def _schemas_of(model: type[StrictModel]) -> dict[str, Any]:
    properties: dict[str, Any] = model.model_json_schema()["properties"]
    return properties
