import re
from typing import Any
from urllib.parse import urlsplit

from django.db import transaction
from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for

from naturali.agents.calling import run_tool
from naturali.agents.models import Tool
from naturali.agents.secrets import PLACEHOLDER, named_secret_ids
from naturali.core.access import access, refer
from naturali.core.actor import Actor, Can
from naturali.core.db import Fields, delete_unused, save_fields
from naturali.core.errors import Forbidden, Invalid
from naturali.core.outbound import check_url
from naturali.projects.audit import record_event
from naturali.projects.models import Secret

METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]
_ENDPOINT_FIELD: dict[str, str] = {Tool.Type.HTTP: "execute", Tool.Type.MCP: "mcp"}


@transaction.atomic
def create_tool(*, actor: Actor, fields: Fields) -> Tool:
    actor.require(Can.MANAGE)
    tool = _save(actor, Tool(project_id=actor.project_id), fields)
    record_event(actor, "tool.created", tool)
    return tool


@transaction.atomic
def update_tool(*, actor: Actor, tool_id: str, fields: Fields) -> Tool:
    tool = _save(actor, _access_for_change(actor, tool_id), fields)
    record_event(actor, "tool.updated", tool, fields=sorted(fields))
    return tool


@transaction.atomic
def delete_tool(*, actor: Actor, tool_id: str) -> None:
    tool = _access_for_change(actor, tool_id)
    record_event(actor, "tool.deleted", tool)
    delete_unused(tool, code="TOOL_HAS_DEPENDENTS")


def call_tool(*, actor: Actor, tool_id: str, arguments: dict[str, Any], action: str = "") -> Any:
    """Call a tool outside any turn. No rule sees this, which is why it takes an admin."""
    tool = access(Tool, actor, tool_id, Can.ADMINISTER)
    if tool.type == Tool.Type.CLIENT:
        raise Invalid("A client tool runs in your own application, so Naturali cannot call it.")
    if action and tool.type != Tool.Type.MCP:
        raise Invalid("action picks an operation of an MCP tool. Put arguments in input.", field="action")
    record_event(actor, "tool.called", tool)
    return run_tool(tool, arguments, action=action)


def _access_for_change(actor: Actor, tool_id: str) -> Tool:
    tool = access(Tool, actor, tool_id, Can.MANAGE, lock=True)
    _secrets_used(actor, tool)
    return tool


def _save(actor: Actor, tool: Tool, fields: Fields) -> Tool:
    if fields.get("type", tool.type) != tool.type:
        tool.execute = tool.mcp = None
    save_fields(tool, fields)
    _check_endpoint(tool)
    _check_schema(tool.parameters)
    tool.secrets.set(_secrets_used(actor, tool))
    return tool


def _secrets_used(actor: Actor, tool: Tool) -> list[Secret]:
    """Whoever edits such a tool could send its secret anywhere."""
    ids = named_secret_ids(tool.execute or tool.mcp or {})
    if ids and not actor.can(Can.ADMINISTER):
        raise Forbidden("Only an admin may change a tool that uses a secret.")
    return [refer(Secret, actor, id, field="", code="SECRET_NOT_FOUND") for id in sorted(ids)]


def _check_endpoint(tool: Tool) -> None:
    for kind, field in _ENDPOINT_FIELD.items():
        endpoint = getattr(tool, field)
        if kind != tool.type:
            if endpoint:
                raise Invalid(f"{field} is only for tools of type {kind}.", field=field)
        elif not endpoint or not endpoint.get("url"):
            raise Invalid(f"A tool of type {kind} needs {field}.url.", field=field, missingFields=[field])
        else:
            _check_address(endpoint["url"], field)
            _check_headers(endpoint.get("headers") or {}, field)


def _check_address(url: str, field: str) -> None:
    url = check_url(PLACEHOLDER.sub("secret", url), field=f"{field}.url")
    if "{" in urlsplit(url).netloc:
        raise Invalid(
            "The model must not choose the host: put {arguments} in the path or query.", field=field
        )


def _check_headers(headers: dict[str, str], field: str) -> None:
    for name, value in headers.items():
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) or not re.fullmatch(r"[ -~]*", value):
            raise Invalid(
                f"The header “{name}” has characters that HTTP does not allow.", field=f"{field}.headers"
            )


def _check_schema(schema: Any) -> None:
    if schema is None:
        return
    if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
        raise Invalid("parameters must be a JSON Schema object.", field="parameters")
    try:
        validator_for(schema, Draft202012Validator).check_schema(schema)
    except SchemaError as error:
        raise Invalid(f"parameters is not a JSON Schema: {error.message}", field="parameters") from None
    except (OverflowError, RecursionError):
        raise Invalid("parameters has a pattern that is too large to read.", field="parameters") from None
