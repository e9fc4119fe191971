"""An agent's tools, under the names that its model sees."""

import logging
import re
import time
from dataclasses import dataclass
from typing import Any

from django.core.cache import cache

from naturali.agents.calling import list_operations
from naturali.agents.mcp import Operation
from naturali.agents.models import Agent, Tool
from naturali.core.crypto import digest
from naturali.core.errors import ServiceError

logger = logging.getLogger(__name__)

MAX_NAME_LENGTH = 64  # what providers accept
LISTING_SECONDS = 60
RELIST_AFTER_FAILURE_SECONDS = 15
KEEP_LISTING_SECONDS = 86_400


@dataclass(frozen=True, slots=True)
class OfferedTool:
    name: str
    description: str
    parameters: dict[str, Any] | None
    tool: Tool
    action: str = ""  # the operation of an MCP tool


def offered_tools(agent: Agent) -> dict[str, OfferedTool]:
    """May ask MCP servers for their operations, so call it outside a transaction."""
    offered: dict[str, OfferedTool] = {}
    for binding in agent.tool_bindings.select_related("tool"):
        for offer in _offers(binding.tool):
            # A server chooses its operations' names, and must not take over another tool's calls with one.
            if not (offer.action and offer.name in offered):
                offered[offer.name] = offer
    return offered


def offered_name(tool: Tool, action: str = "") -> str:
    """The name that models and rules know the tool, or this operation of it, by."""
    name = f"{tool.name}_{action}" if action and tool.type == Tool.Type.MCP else tool.name
    allowed = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if allowed == name and len(name) <= MAX_NAME_LENGTH:
        return name
    return f"{allowed[: MAX_NAME_LENGTH - 7]}_{digest(name)[:6]}"  # so that two such names stay apart


def _offers(tool: Tool) -> list[OfferedTool]:
    if tool.type != Tool.Type.MCP:
        return [OfferedTool(tool.name, tool.description, _without_presets(tool.parameters, tool), tool)]
    return [
        OfferedTool(
            offered_name(tool, operation.name),
            operation.description or tool.description,
            _without_presets(operation.parameters, tool),
            tool,
            operation.name,
        )
        for operation in _known_operations(tool)
    ]


def _known_operations(tool: Tool) -> list[Operation]:
    """While the server is down its last listing stands, so the model hears of the fault when it calls."""
    key = f"mcp-operations:{tool.project_id}:{tool.id}:{tool.updated_at.timestamp()}"
    fresh_until, operations = cache.get(key, (0, []))
    if time.time() >= fresh_until:
        try:
            operations, lasts = list_operations(tool), LISTING_SECONDS
        except ServiceError as error:
            logger.warning("The operations of the tool %s are unknown: %s", tool.id, error.message)
            lasts = RELIST_AFTER_FAILURE_SECONDS
        cache.set(key, (time.time() + lasts, operations), KEEP_LISTING_SECONDS)
    return list(operations)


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
