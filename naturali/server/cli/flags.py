"""A command's flags, from its operation in the OpenAPI document."""

import json
from dataclasses import dataclass
from typing import Any

from naturali.server.cli.client import Failure
from naturali.server.cli.files import read_text

Json = dict[str, Any]


@dataclass(frozen=True)
class Flag:
    name: str
    place: str  # path, query or body
    schema: Json
    required: bool

    @property
    def option(self) -> str:
        return f"--{self.name.replace('_', '-')}"

    @property
    def kind(self) -> str:
        return str(self.schema.get("type", "json"))

    @property
    def placeholder(self) -> str:
        choices = [str(choice) for choice in self.schema.get("enum", []) if choice]
        words = {"boolean": "true|false", "string": "TEXT", "object": "JSON", "array": "ITEM"}
        return "|".join(choices) or words.get(self.kind, self.kind.upper())

    @property
    def help(self) -> str:
        # The descriptions of enums only list their values again.
        description = str(self.schema.get("description", "")).split("* `")[0].strip()
        if self.required:
            description = f"(required) {description}"
        return description.replace("%", "%%")  # argparse formats it

    def value(self, given: str | list[str]) -> Any:
        try:
            if isinstance(given, list):
                return self._read_list(given)
            return _read(given, self.schema)
        except ValueError as error:
            raise Failure(f"{self.option} takes {self.placeholder}: {error}") from None

    def _read_list(self, texts: list[str]) -> Any:
        """Several values, the flag repeated, one JSON list, or ids with commas between them."""
        if len(texts) == 1 and (texts[0].lstrip().startswith(("[", "@")) or texts[0] == "null"):
            return read_json(texts[0])
        if self.name.endswith("_ids"):
            texts = [part.strip() for text in texts for part in text.split(",")]
        return [_read(text, self.schema.get("items", {})) for text in texts]


def flags_of(operation: Json, document: Json) -> list[Flag]:
    flags = [
        Flag(each["name"], each["in"], {**each, **each["schema"]}, each.get("required", False))
        for each in operation.get("parameters", [])
        if each["in"] in ("path", "query")
    ]
    content = operation.get("requestBody", {}).get("content", {})
    body = _resolve(content.get("application/json", {}).get("schema", {}), document)
    taken = {flag.name for flag in flags}
    return flags + [
        Flag(name, "body", _resolve(schema, document), name in body.get("required", []))
        for name, schema in body.get("properties", {}).items()
        if name not in taken
    ]


def read_json(text: str) -> Any:
    """JSON as typed, or from `@file`, or from standard input with `@-`."""
    if text.startswith("@"):
        text = read_text(text.removeprefix("@"))
    return json.loads(text)


def _read(text: str, schema: Json) -> Any:
    if text == "null" and schema.get("nullable"):
        return None
    match schema.get("type"):
        case "string":
            return text
        case "boolean" if text.lower() not in ("true", "false"):
            raise ValueError(f"“{text}” is neither")
        case "boolean":
            return text.lower() == "true"
        case "integer":
            return int(text)
        case "number":
            return float(text)
    try:
        return read_json(text)
    except ValueError:
        if schema.keys() & {"type", "$ref"}:
            raise
        return text  # any JSON value will do, and plain text is one


def _resolve(schema: Json, document: Json) -> Json:
    for part in schema.get("allOf", [schema]):
        if "$ref" in part:
            return {**document["components"]["schemas"][part["$ref"].rpartition("/")[2]], **schema}
    return schema
