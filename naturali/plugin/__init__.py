"""Everything that a plugin may import. These names are a public promise; docs/plugins.md is the guide."""

from naturali.site.plugins.ctx.context import Context
from naturali.site.plugins.definition import Plugin, SetupContext
from naturali.site.plugins.errors import PluginCallerError, PluginError, PluginMemoryError
from naturali.site.plugins.shapes import (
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
