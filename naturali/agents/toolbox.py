"""An agent's tools, under the names that its model sees."""

from dataclasses import dataclass
from typing import Any

from naturali.agents.models import Agent, Tool


@dataclass(frozen=True, slots=True)
class OfferedTool:
    name: str
    description: str
    parameters: dict[str, Any] | None
    tool: Tool
    action: str = ""  # the operation of an MCP tool


def offered_tools(agent: Agent) -> dict[str, OfferedTool]:
    tools = [binding.tool for binding in agent.tool_bindings.select_related("tool")]
    return {offer.name: offer for tool in tools for offer in _offers(tool)}


def offered_name(tool: Tool, action: str = "") -> str:
    """The name that models and rules know the tool, or this operation of it, by."""
    return f"{tool.name}_{action}" if action and tool.type == Tool.Type.MCP else tool.name


def _offers(tool: Tool) -> list[OfferedTool]:
    return [OfferedTool(tool.name, tool.description, _without_presets(tool.parameters, tool), tool)]


def _without_presets(schema: dict[str, Any] | None, tool: Tool) -> dict[str, Any] | None:
    if not (schema and tool.preset_parameters):
        return schema
    hidden = tool.preset_parameters
    return schema | {
        "properties": {
            name: value for name, value in schema.get("properties", {}).items() if name not in hidden
        },
        "required": [name for name in schema.get("required", []) if name not in hidden],
    }
