"""Serializer fields for the API's conventions."""

from datetime import UTC, datetime
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from naturali.core import clock
from naturali.core.models import OWNER_LENGTH
from naturali.core.tags import check_tags, parse_tag_filters


class Text(serializers.CharField):
    """A string, and never a number that would pass for one."""

    default_error_messages = {"invalid": "Must be a string."}

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        return super().to_internal_value(data)


class OptionalText(Text):
    """Null on the wire is the empty string inside, as Django's text columns have it."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"required": False, "allow_null": True, "allow_blank": True, **options})

    def run_validation(self, data: Any = serializers.empty) -> Any:
        if data is None:
            data = ""
        return super().run_validation(data)

    def to_representation(self, value: Any) -> Any:
        return value or None


class Owner(OptionalText):
    """An end user, a tenant or another name that the caller chooses."""

    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=OWNER_LENGTH, **options)


class OptionalId(Text):
    """A reference that null clears."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"required": False, "allow_null": True, **options})


class Time(serializers.DateTimeField):
    def to_representation(self, value: datetime) -> str:
        return clock.iso(value.astimezone(UTC))


class ObjectField(serializers.Field):  # type: ignore[type-arg]
    """Passes a JSON object on as it is. A subclass says what the OpenAPI document shows."""

    default_error_messages = {"invalid": "Must be an object."}

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict):
            self.fail("invalid")
        return data

    def to_representation(self, value: Any) -> Any:
        return value


@extend_schema_field({"type": "object", "additionalProperties": True})
class JsonObject(ObjectField):
    """An object whose keys are the caller's own."""


@extend_schema_field({"type": "object", "additionalProperties": {"type": "string"}})
class Tags(JsonObject):
    def to_internal_value(self, data: Any) -> dict[str, str]:
        return check_tags(data)


class TagFilter(serializers.ListField):
    """`?tags=key:value`, repeatable, as a dict."""

    def __init__(self) -> None:
        super().__init__(child=Text(), required=False, help_text="key:value; repeat it to require several.")

    def to_internal_value(self, data: Any) -> Any:
        return parse_tag_filters(super().to_internal_value(data))


@extend_schema_field({"description": "Any JSON value."})
class Json(serializers.JSONField):
    def __init__(self, **options: Any) -> None:
        super().__init__(**{"allow_null": True, **options})


def error_flag_field() -> serializers.BooleanField:
    return serializers.BooleanField(
        required=False,
        allow_null=True,
        help_text="Whether the tool failed. Left out, `output` is read to tell.",
    )
