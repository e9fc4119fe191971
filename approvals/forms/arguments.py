"""A form for a call's arguments, from the tool's schema. What is typed comes back in the schema's types."""

import json
from dataclasses import dataclass
from typing import Any

from django import forms

from approvals.arguments import in_order, presets, schema_of
from approvals.call_words import label
from approvals.models import Approval
from naturali.core.text import as_text, load_json
from naturali.masking.kinds import STAND_IN
from naturali.web.forms import Form, JsonObjectField, TextField
from wiki.engine.coercion import coerce

_ABSENT: Any = object()
_KINDS = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}
_LINE_LENGTH = 70


@dataclass(frozen=True)
class Argument:
    name: str
    schema: dict[str, Any]
    value: Any

    @property
    def kind(self) -> str:
        """The declared type, null aside; failing that, the type of the agent's value."""
        declared = _declared_types(self.schema)
        own = _KINDS.get(type(self.value), "string")
        if declared and own not in declared:
            return declared[0]
        return own

    @property
    def choices(self) -> list[Any]:
        if self.schema.get("enum"):
            return list(self.schema["enum"])
        if self.kind == "boolean":
            return [True, False]
        return []

    @property
    def is_free_text(self) -> bool:
        return self.kind == "string" and not self.choices

    @property
    def text(self) -> str:
        if self.value is _ABSENT or self.value is None:
            return ""
        if self.is_free_text or STAND_IN.fullmatch(str(self.value)):
            return as_text(self.value).replace("\r\n", "\n")
        return json.dumps(coerce(self.value, self.schema), ensure_ascii=False)

    def field(self) -> forms.Field:
        options: dict[str, Any] = {
            "label": label(self.name),
            "required": False,
            "initial": self.text,
            "help_text": self.schema.get("description", ""),
        }
        if self.choices:
            choices = [(json.dumps(choice, ensure_ascii=False), display(choice)) for choice in self.choices]
            return forms.ChoiceField(choices=[("", "Not given"), *choices], **options)
        if self.kind in ("array", "object") or "\n" in self.text or len(self.text) > _LINE_LENGTH:
            return TextField(rows=3, mono=self.kind != "string", strip=False, **options)
        attributes = {"autocomplete": "off"}
        if self.kind != "string":
            attributes["inputmode"] = "decimal"
        return forms.CharField(widget=forms.TextInput(attributes), strip=False, **options)

    def read(self, text: str) -> Any:
        """A field that was left alone keeps the agent's value, which its text may only approximate."""
        if text == self.text:
            return coerce(self.value, self.schema)
        if self.is_free_text:
            return text
        if not text.strip():
            return _ABSENT
        if self.kind in ("number", "integer") and not self.choices:
            return _read_number(text)
        return _read_json(text)


class EditForm(Form):
    reason = forms.CharField(
        label="Why the change?",
        required=False,
        help_text="Optional. The agent is told, and it can become a rule.",
    )

    def __init__(self, item: Approval, **options: Any) -> None:
        super().__init__(auto_id="edit-%s", **options)
        given = item.pending_arguments or item.readable_arguments
        schema = schema_of(item)
        properties = schema.get("properties", {})
        declared = {name: part for name, part in properties.items() if isinstance(part, dict)}
        fixed = presets(item)
        # An argument may have any name, so it is prefixed to stay clear of the form's own fields.
        self.arguments = {
            f"arguments.{name}": Argument(name, declared.get(name, {}), given.get(name, _ABSENT))
            for name in in_order(given | declared, schema)
            if name not in fixed
        }
        fields = {key: argument.field() for key, argument in self.arguments.items()}
        if not fields:
            fields = {"arguments": JsonObjectField(label="Arguments, as JSON")}
        self.fields = fields | self.fields  # the reason comes last

    def clean(self) -> dict[str, Any]:
        values = {}
        for key, argument in self.arguments.items():
            try:
                values[argument.name] = argument.read(self.cleaned_data.get(key, argument.text))
            except forms.ValidationError as error:
                self.add_error(key, error)
        arguments = {name: value for name, value in values.items() if value is not _ABSENT}
        return {
            "arguments": self.cleaned_data.get("arguments") or arguments,
            "reason": self.cleaned_data.get("reason", ""),
        }


def display(value: Any) -> str:
    """An argument's value, for a reviewer who is no programmer."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, list) and value and all(type(part) in (str, int, float) for part in value):
        return ", ".join(map(str, value))
    return json.dumps(value, indent=2, ensure_ascii=False)


def _declared_types(schema: dict[str, Any]) -> list[str]:
    """Its own and those of its `anyOf`, but for null."""
    alternatives = [part for part in schema.get("anyOf", []) if isinstance(part, dict)]
    types: list[str] = []
    for part in (schema, *alternatives):
        declared = part.get("type", [])
        if isinstance(declared, str):
            declared = [declared]
        types += declared
    return [name for name in types if name != "null"]


def _read_number(text: str) -> Any:
    number = coerce(text, {"type": "number"})
    if isinstance(number, str):
        raise forms.ValidationError("Enter a number in digits, such as 30 or 29.95.")
    return number


def _read_json(text: str) -> Any:
    try:
        return load_json(text)
    except ValueError as error:
        raise forms.ValidationError(f"This is not valid JSON: {error}.") from None
