from typing import Any

from django import forms
from django.forms.models import model_to_dict

from naturali.agents.models import Tool
from naturali.agents.services.tools import METHODS
from naturali.web.forms import Cards, Form, JsonObjectField, Section, TextField

_TYPE_HINTS = {
    "http": "Naturali sends a request to your address.",
    "client": "The turn pauses, and your application runs it.",
    "mcp": "Every operation of an MCP server.",
}
_SCHEMA_EXAMPLE = """{
  "type": "object",
  "properties": {"id": {"type": "string"}},
  "required": ["id"]
}"""
_BLANK_VALUES = {"string": "", "number": 0, "integer": 0, "boolean": False, "array": [], "object": {}}


class HeadersField(TextField):
    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return "\n".join(f"{name}: {text}" for name, text in value.items())

    def clean(self, value: Any) -> dict[str, str]:
        headers = {}
        for line in filter(str.strip, super().clean(value).splitlines()):
            name, colon, text = line.partition(":")
            if not colon:
                raise forms.ValidationError(f"Write “{line.strip()}” as Name: value.")
            headers[name.strip()] = text.strip()
        return headers


class ToolForm(Form):
    name = forms.CharField(help_text="Letters, digits, _ and -, such as send_email.")
    description = TextField(required=False, rows=2, help_text="The model decides from this when to call it.")
    type = forms.ChoiceField(choices=Tool.Type.choices, initial=Tool.Type.HTTP, widget=Cards(_TYPE_HINTS))
    url = forms.CharField(
        label="Address",
        required=False,
        help_text="For an HTTP tool, {id} in the address takes that argument.",
    )
    method = forms.ChoiceField(choices=[(method, method) for method in METHODS], initial="POST")
    headers = HeadersField(
        required=False,
        rows=3,
        mono=True,
        help_text="One Name: value per line. Name a secret instead of pasting a token.",
    )
    parameters = JsonObjectField(label="Arguments, as a JSON Schema", rows=9, placeholder=_SCHEMA_EXAMPLE)
    preset_parameters = JsonObjectField(
        label="Fixed arguments", rows=3, help_text="A JSON object. The model neither sees nor changes these."
    )

    sections = [
        Section("Tool", "What the model is told about it.", ["name", "description", "type"]),
        Section("Connection", "Where a call goes.", ["url", "method", "headers"], "type=http,mcp"),
        Section(
            "Arguments",
            "Rules and the reviewers’ edit form use their types too.",
            ["parameters", "preset_parameters"],
        ),
    ]
    field_for = {"execute": "url", "mcp": "url"}
    show_when = {"method": "type=http", "parameters": "type=http,client"}

    def __init__(self, tool: Tool | None, **options: Any) -> None:
        super().__init__(**options)
        if tool:
            self.initial = model_to_dict(tool, exclude=["secrets"]) | (tool.execute or tool.mcp or {})

    def clean_url(self) -> str:
        url: str = self.cleaned_data["url"]
        if not url and self.cleaned_data.get("type") != Tool.Type.CLIENT:
            raise forms.ValidationError("This type of tool needs an address.")
        return url

    def tool_fields(self) -> dict[str, Any]:
        fields = dict(self.cleaned_data)
        endpoint = {"url": fields.pop("url"), "headers": fields.pop("headers")}
        method = fields.pop("method")
        fields["execute"] = fields["mcp"] = None
        if fields["type"] == Tool.Type.HTTP:
            fields["execute"] = {**endpoint, "method": method}
        elif fields["type"] == Tool.Type.MCP:
            fields["mcp"] = endpoint
        return fields


class CallForm(Form):
    action = forms.CharField(label="Operation")
    arguments = JsonObjectField(rows=5)

    def __init__(self, tool: Tool, **options: Any) -> None:
        blanks = {
            argument["name"]: _BLANK_VALUES.get(argument["type"], "") for argument in list_arguments(tool)
        }
        super().__init__(initial={"arguments": blanks}, **options)
        if tool.type != Tool.Type.MCP:
            del self.fields["action"]


def list_arguments(tool: Tool) -> list[dict[str, Any]]:
    """The top level of the tool's schema, for people who do not read JSON Schema."""
    schema = tool.parameters or {}
    return [
        {
            "name": name,
            "type": str(details.get("type", "any")),
            "description": details.get("description", ""),
            "is_required": name in schema.get("required", []),
        }
        for name, details in schema.get("properties", {}).items()
        if isinstance(details, dict)
    ]
