"""Everything that a plugin may import. These names are a public promise; docs/plugins.md is the guide."""

from naturali.plugin_host.ctx.context import Context
from naturali.plugin_host.definition import Plugin, SetupContext
from naturali.plugin_host.errors import PluginCallerError, PluginError, PluginMemoryError
from naturali.plugin_host.values import (
    Agent,
    Caller,
    Hit,
    MemoryFile,
    Overview,
    Project,
    Proposal,
    Request,
    Response,
    Rule,
    RuleEvent,
)

__all__ = [
    "Agent",
    "Caller",
    "Context",
    "Hit",
    "MemoryFile",
    "Overview",
    "Plugin",
    "PluginCallerError",
    "PluginError",
    "PluginMemoryError",
    "Project",
    "Proposal",
    "Request",
    "Response",
    "Rule",
    "RuleEvent",
    "SetupContext",
]
