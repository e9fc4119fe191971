"""What we know of a project's tools, its callers' own included."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from naturali.agents.models import Tool
from naturali.core.prepared import prepared
from naturali.turns.models import SeenTool


@dataclass(frozen=True, slots=True)
class KnownTool:
    name: str
    description: str
    parameters: dict[str, Any] | None


def known_tools(project_id: str) -> list[KnownTool]:
    columns = ("name", "description", "parameters")
    seen = SeenTool.objects.filter(project_id=project_id).values_list(*columns)
    defined = Tool.objects.filter(project_id=project_id).exclude(type=Tool.Type.MCP).values_list(*columns)
    tools = {row[0]: KnownTool(*row) for row in [*seen, *defined]}
    return [tools[name] for name in sorted(tools)]


def tool_schema(project_id: str, name: str) -> dict[str, Any] | None:
    for model in (SeenTool, Tool):
        for _, _, schema in _definitions(model, project_id, [name]):
            return dict(schema or {})
    return None


def changed_tools(project_id: str, functions: Sequence[dict[str, Any]]) -> list[SeenTool]:
    """Rows for the definitions that are new or differ, so that an ordinary turn writes none."""
    offered = {function["name"]: _definition(function) for function in functions}
    for name, *definition in _definitions(SeenTool, project_id, list(offered)):
        if offered[name] == tuple(definition):
            del offered[name]
    return [
        SeenTool(project_id=project_id, name=name, description=description, parameters=parameters)
        for name, (description, parameters) in sorted(offered.items())
    ]


def save_tools(rows: Sequence[SeenTool]) -> None:
    SeenTool.objects.bulk_create(
        rows,
        update_conflicts=True,
        unique_fields=["project", "name"],
        update_fields=["description", "parameters"],
    )


def learn_schema(project_id: str, name: str, arguments: Any) -> dict[str, Any]:
    """The tool's schema. One that nobody defined is sketched from this call, so that rules can name it."""
    schema = tool_schema(project_id, name)
    if schema is None:
        given = arguments if isinstance(arguments, dict) else {}
        schema = {"type": "object", "properties": {key: _sketch(value) for key, value in given.items()}}
        SeenTool.objects.bulk_create(
            [SeenTool(project_id=project_id, name=name, parameters=schema)], ignore_conflicts=True
        )
    return schema


@prepared
def _definitions(model: type[SeenTool | Tool], project_id: str, names: list[str]) -> QuerySet[Any, Any]:
    named = model.objects.filter(project_id=project_id, name__in=names)
    return named.values_list("name", "description", "parameters")


def _sketch(value: Any) -> dict[str, str]:
    # Text stays untyped: "240" may be a number that the model quoted.
    types = {bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}
    return {"type": types[type(value)]} if type(value) in types else {}


def _definition(function: dict[str, Any]) -> tuple[str, dict[str, Any] | None]:
    description, parameters = function.get("description"), function.get("parameters")
    return (
        description if isinstance(description, str) else "",
        parameters if isinstance(parameters, dict) else None,
    )
