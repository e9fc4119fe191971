"""What we know of a project's tools, its callers' own included."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nsmallest
from typing import Any

from django.db.models import Q, QuerySet

from naturali.agents.models import Agent, Tool
from naturali.core import sql
from naturali.turns.models import SeenTool, ToolCall

Schema = dict[str, Any]
_COLUMNS = ("name", "description", "parameters")
_MOST_SKETCHED = 1000  # arguments: every later call to the tool reads its schema


@dataclass(frozen=True, slots=True)
class KnownTool:
    name: str
    description: str
    parameters: Schema | None


def known_tools(project_id: str, agent_id: str | None = None, *, name: str = "") -> list[KnownTool]:
    """One for each name: as this agent offers it, else as the project defines it, else as another agent does."""
    wanted = Q(project_id=project_id)
    if name:
        wanted &= Q(name=name)
    seen = SeenTool.objects.filter(wanted).order_by("id")
    defined = Tool.objects.filter(wanted).exclude(type=Tool.Type.MCP)
    tools = _by_name(seen) | _by_name(defined)
    if agent_id:
        tools |= _by_name(seen.filter(agent_id=agent_id))
    return [tools[name] for name in sorted(tools)]


def _by_name(rows: QuerySet[SeenTool] | QuerySet[Tool]) -> dict[str, KnownTool]:
    return {name: KnownTool(name, about, schema) for name, about, schema in rows.values_list(*_COLUMNS)}


def tool_schemas(project_id: str, agent_id: str | None) -> dict[str, Schema]:
    return {tool.name: tool.parameters or {} for tool in known_tools(project_id, agent_id)}


def offered_schema(project_id: str, name: str, agent_id: str | None) -> sql.LookUp:
    statement = """
        SELECT COALESCE(parameters, '{}') FROM turns_seentool WHERE project_id = %s AND agent_id = %s AND name = %s
    """
    return sql.LookUp(statement, (project_id, agent_id, name))


def tool_schema(
    project_id: str, name: str, agent_id: str | None = None, found: sql.Found | None = None
) -> Schema | None:
    """`tool_schemas(...).get(name)`, from `offered_schema` alone for a tool that the agent offers."""
    found = sql.Found() if found is None else found
    if agent_id and (offered := found[offered_schema(project_id, name, agent_id)]):
        return dict(json.loads(offered) or {})
    schemas = {tool.name: tool.parameters or {} for tool in known_tools(project_id, name=name)}
    return schemas.get(name)


def changed_tools(agent: Agent, functions: Sequence[dict[str, Any]]) -> list[SeenTool]:
    """Rows for the definitions that are new or differ, so that an ordinary turn writes none."""
    offered = {function["name"]: _definition(function) for function in functions}
    if not offered:
        return []
    statement = f"""
        SELECT * FROM turns_seentool
        WHERE project_id = %s AND agent_id = %s AND name IN ({sql.placeholders(offered)})
    """
    for seen in sql.rows(SeenTool, statement, [agent.project_id, agent.id, *offered]):
        if offered[seen.name] == (seen.description, seen.parameters):
            del offered[seen.name]
    return [
        SeenTool(project_id=agent.project_id, agent=agent, name=name, description=about, parameters=schema)
        for name, (about, schema) in sorted(offered.items())
    ]


def save_tools(rows: Sequence[SeenTool]) -> None:
    SeenTool.objects.bulk_create(
        sorted(rows, key=lambda tool: tool.name),  # as erasing takes them, or each could wait for the other
        update_conflicts=True,
        unique_fields=["agent", "name"],
        update_fields=["description", "parameters"],
    )


def learn_schema(attempt: ToolCall, found: sql.Found | None = None) -> Schema:
    """The tool's schema. One that nobody defined is sketched from this call, so that rules can name it."""
    project_id, agent_id = attempt.project_id, attempt.generation.agent_id
    schema = tool_schema(project_id, attempt.name, agent_id, found)
    if schema is None:
        schema = sketch_of(attempt)
        sketched = SeenTool(project_id=project_id, agent_id=agent_id, name=attempt.name, parameters=schema)
        SeenTool.objects.bulk_create([sketched], ignore_conflicts=True)
    return schema


def sketch_of(attempt: ToolCall) -> Schema:
    given = attempt.arguments if isinstance(attempt.arguments, dict) else {}
    names = nsmallest(_MOST_SKETCHED, given) if len(given) > _MOST_SKETCHED else given
    return {"type": "object", "properties": {name: _sketch(given[name]) for name in names}}


def _sketch(value: Any) -> dict[str, str]:
    # Text stays untyped: "240" may be a number that the model quoted.
    types = {bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}
    return {"type": types[type(value)]} if type(value) in types else {}


def _definition(function: dict[str, Any]) -> tuple[str, Schema | None]:
    description, parameters = function.get("description"), function.get("parameters")
    return (
        description if isinstance(description, str) else "",
        parameters if isinstance(parameters, dict) else None,
    )
