"""Strict input: nothing is accepted and ignored."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from django.db import models
from rest_framework import serializers

from naturali.api.fields import Text, Time
from naturali.core.errors import Invalid

_MISSING_CODES = {"required", "null", "blank", "empty"}


class Shape(serializers.Serializer[Any]):
    """A JSON object with fixed keys, for input or output."""


class Resource(serializers.ModelSerializer[Any]):
    """A model's fields, for input and output. It never saves: services do."""

    serializer_field_mapping = {
        **serializers.ModelSerializer.serializer_field_mapping,
        models.CharField: Text,
        models.TextField: Text,
        models.DateTimeField: Time,
    }

    def build_property_field(self, field_name: str, model_class: Any) -> Any:
        if field_name == "project_id":
            return Text, {"read_only": True}
        return super().build_property_field(field_name, model_class)

    def get_validators(self) -> list[Any]:
        return []


class ErrorDetailSerializer(Shape):
    code = Text()
    message = Text()
    meta = serializers.DictField(required=False)


class ErrorSerializer(Shape):
    error = ErrorDetailSerializer()


class _Problem(NamedTuple):
    path: str  # dotted, and empty for the input as a whole
    message: str
    is_missing: bool  # a required field is absent, null or empty

    def __str__(self) -> str:
        if self.is_missing:
            return f"{self.path} is required."
        if self.path:
            return f"{self.path}: {self.message}"
        return str(self.message)


def validate(shape: type[serializers.Serializer[Any]], data: Any, *, partial: bool = False) -> dict[str, Any]:
    """The validated input, or `Invalid` naming every unknown, missing and malformed field."""
    serializer = _narrowed(shape, data) if partial else _shared(shape)
    unknown = list(_unknown_fields(serializer, data))
    try:
        fields = serializer.run_validation(data)
    except serializers.ValidationError as error:
        raise _refusal(unknown, list(_problems(error.detail, serializer))) from None
    if unknown:
        raise _refusal(unknown, [])
    return dict(fields)


def _refusal(unknown: list[str], problems: list[_Problem]) -> Invalid:
    sentences = [f"Unknown field: {path}." for path in unknown]
    sentences += [str(problem) for problem in problems]
    meta: dict[str, Any] = {}
    if unknown:
        meta["unknownFields"] = unknown
    if missing := [problem.path for problem in problems if problem.is_missing]:
        meta["missingFields"] = missing
    return Invalid(" ".join(sentences[:10]), **meta)


def render(shape: type[serializers.Serializer[Any]], instance: Any) -> dict[str, Any]:
    """Like `shape(instance).data`, without building the fields again."""
    return dict(_shared(shape).to_representation(instance))


@cache
def _shared(shape: type[serializers.Serializer[Any]]) -> serializers.Serializer[Any]:
    """Building the fields costs more than using them, and ours keep no state."""
    return shape()


def _narrowed(shape: type[serializers.Serializer[Any]], data: Any) -> serializers.Serializer[Any]:
    """An update is partial at the top only: lists and objects are replaced whole, so they must be whole."""
    serializer = shape()
    for name in set(serializer.fields) - set(data):
        del serializer.fields[name]
    return serializer


def _unknown_fields(field: Any, data: Any, prefix: str = "") -> Iterator[str]:
    if isinstance(field, serializers.Serializer) and isinstance(data, dict):
        for name, value in data.items():
            if name not in field.fields or field.fields[name].read_only:
                yield f"{prefix}{name}"
            else:
                yield from _unknown_fields(field.fields[name], value, f"{prefix}{name}.")
    elif isinstance(field, serializers.ListSerializer) and isinstance(data, list):
        for index, item in enumerate(data):
            yield from _unknown_fields(field.child, item, f"{prefix}{index}.")


def _problems(errors: Any, field: Any, path: str = "") -> Iterator[_Problem]:
    """DRF's nested errors as a flat list."""
    if isinstance(errors, str):
        is_missing = getattr(errors, "code", "") in _MISSING_CODES and field.required
        yield _Problem(path, errors, is_missing)
        return
    entries = errors.items() if isinstance(errors, Mapping) else enumerate(errors)
    for key, nested in entries:
        if isinstance(nested, str) or key == "non_field_errors":
            yield from _problems(nested, field, path)
        else:
            child = field.child if hasattr(field, "child") else field.fields[key]
            yield from _problems(nested, child, f"{path}.{key}".lstrip("."))
