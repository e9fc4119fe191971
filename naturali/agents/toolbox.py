"""An agent's tools, under the names that its model sees."""

from dataclasses import dataclass, field
from typing import Any

from naturali.agents.calling import ToolError
from naturali.agents.listings import listing_of
from naturali.agents.mcp import Operation
from naturali.agents.models import Agent, Tool
from naturali.core.tool_names import KEPT_LENGTH, name_for_models


@dataclass(frozen=True, slots=True)
class OfferedTool:
    name: str
    description: str
    parameters: dict[str, Any] | None
    tool: Tool
    action: str = ""  # the operation of an MCP tool


@dataclass(frozen=True, slots=True)
class Toolbox:
    offers: dict[str, OfferedTool] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)  # why each MCP tool that offers nothing does not


def open_toolbox(agent: Agent) -> Toolbox:
    """May ask MCP servers for their operations, so call it outside a transaction."""
    toolbox = Toolbox()
    for tool in _tools_of(agent):
        if tool.type != Tool.Type.MCP:
            toolbox.offers[tool.name] = _offer(tool)
            continue
        listing = listing_of(tool)
        if listing.operations is None:
            toolbox.missing[tool.name] = listing.problem
        # A server chooses its operations' names, and must not take over another tool's calls with one.
        for offer in _operation_offers(tool, listing.operations):
            toolbox.offers.setdefault(offer.name, offer)
    return toolbox


def offered_tools(agent: Agent) -> dict[str, OfferedTool]:
    return open_toolbox(agent).offers


def find_offer(agent: Agent, name: str) -> OfferedTool | None:
    """None if the agent surely has no such tool. Raises `ToolError` if a server that may own it cannot be listed."""
    tools = _tools_of(agent)
    for tool in tools:
        if tool.type != Tool.Type.MCP and tool.name == name:
            return _offer(tool)
    problem = ""
    for tool in tools:
        if tool.type != Tool.Type.MCP or not name.startswith(f"{tool.name}_"[:KEPT_LENGTH]):
            continue
        listing = listing_of(tool, retry_now=True)
        for offer in _operation_offers(tool, listing.operations):
            if offer.name == name:
                return offer
        problem = problem or listing.problem
    if problem:
        raise ToolError(problem)
    return None


def offered_name(tool: Tool, action: str = "") -> str:
    """The name that models know the tool, or this operation of it, by. A rule may use either name."""
    if action and tool.type == Tool.Type.MCP:
        return name_for_models(f"{tool.name}_{action}")
    return name_for_models(tool.name)


def _tools_of(agent: Agent) -> list[Tool]:
    return [binding.tool for binding in agent.tool_bindings.select_related("tool")]


def _offer(tool: Tool) -> OfferedTool:
    return OfferedTool(tool.name, tool.description, _without_presets(tool.parameters, tool), tool)


def _operation_offers(tool: Tool, operations: list[Operation] | None) -> list[OfferedTool]:
    return [
        OfferedTool(
            offered_name(tool, operation.name),
            operation.description or tool.description,
            _without_presets(operation.parameters, tool),
            tool,
            operation.name,
        )
        for operation in operations or []
    ]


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
