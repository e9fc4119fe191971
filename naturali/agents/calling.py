"""Running a tool on the server."""

import re
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import httpx2

from naturali.agents.mcp import McpFailure, McpServer, Operation
from naturali.agents.models import Tool
from naturali.agents.secrets import ToolSecrets
from naturali.core.db import release_connection
from naturali.core.errors import Invalid, UpstreamError
from naturali.core.ids import new_id
from naturali.core.outbound import http_client
from naturali.core.text import as_text, json_or_text, shorten

TOOL_TIMEOUT_SECONDS = 60
LISTING_TIMEOUT_SECONDS = 30  # for the handshake and every page together
MAX_RESULT_BYTES = 1_000_000

_ARGUMENT = re.compile(r"(?<!\{)\{([\w.-]+)\}(?!\})")
_UNREACHED = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)
_UNSENDABLE = (httpx2.LocalProtocolError, httpx2.InvalidURL)
# A proxy answers these when the tool behind it hung up or took too long. The last two are Cloudflare's.
_LOST_BY_A_PROXY = (502, 504, 520, 524)


class ToolError(UpstreamError):
    default_code = "TOOL_HTTP_ERROR"


class OutcomeUnknown(ToolError):
    """The request left, but no answer came back: the tool may have acted."""


class NotSent(ToolError):
    """The tool could not be reached, so it is safe to try again."""


def run_tool(
    tool: Tool,
    arguments: Mapping[str, Any],
    *,
    action: str = "",
    idempotency_key: str = "",
    timeout_seconds: float = TOOL_TIMEOUT_SECONDS,
) -> Any:
    """The tool's result, parsed as JSON where possible. Presets win over `arguments`. Raises `ToolError`."""
    arguments = {**arguments, **(tool.preset_parameters or {})}
    headers = {"Idempotency-Key": idempotency_key or new_id("call")}
    if tool.type == Tool.Type.MCP:
        return _run_mcp(tool, resolve_action(tool, action), arguments, headers, timeout_seconds)
    return _run_http(tool, arguments, headers, timeout_seconds)


def list_operations(tool: Tool) -> list[Operation]:
    """What an MCP tool's server offers right now. Raises `ToolError`."""
    try:
        return McpServer(tool, timeout_seconds=LISTING_TIMEOUT_SECONDS).list_operations()
    except McpFailure as failure:
        raise ToolError(str(failure)) from None


def resolve_action(tool: Tool, action: str) -> str:
    """The operation that a call would run. An MCP tool that has only one needs no `action`."""
    if action or tool.type != Tool.Type.MCP:
        return action
    names = [operation.name for operation in list_operations(tool)]
    if len(names) != 1:
        offered = shorten(", ".join(names), 500) or "it has none"
        message = f"Set action to one of the operations of {tool.name}: {offered}."
        raise Invalid(message, field="action", missingFields=["action"])
    return names[0]


def _run_mcp(
    tool: Tool, action: str, arguments: dict[str, Any], headers: dict[str, str], timeout_seconds: float
) -> Any:
    try:
        result = McpServer(tool, timeout_seconds=timeout_seconds, headers=headers).call(action, arguments)
    except McpFailure as failure:
        if not failure.was_sent:
            raise NotSent(str(failure)) from None
        if failure.may_have_run:
            raise OutcomeUnknown(str(failure)) from None
        raise ToolError(str(failure)) from None
    _check_size(len(as_text(result).encode()))
    return result


def _check_size(size: int) -> None:
    if size > MAX_RESULT_BYTES:
        raise OutcomeUnknown(f"The tool's answer is over {MAX_RESULT_BYTES:,} bytes.")


def _run_http(tool: Tool, arguments: dict[str, Any], headers: dict[str, str], timeout_seconds: float) -> Any:
    secrets = ToolSecrets(tool)
    release_connection()
    try:
        request = _build_request(tool.execute or {}, arguments, secrets, headers, timeout_seconds)
        status, text = _send(request, time.monotonic() + timeout_seconds)
    except UnicodeEncodeError:
        raise ToolError(f"A secret of {tool.name} has characters that HTTP does not allow.") from None
    except _UNREACHED as error:
        raise NotSent(secrets.hide(f"{tool.name} could not be reached: {error}")) from None
    except _UNSENDABLE as error:
        raise ToolError(secrets.hide(f"{tool.name} could not be reached: {error}")) from None
    except httpx2.HTTPError as error:
        raise OutcomeUnknown(
            secrets.hide(f"{tool.name} did not answer: {str(error) or 'timed out'}")
        ) from None
    result = secrets.hide_within(json_or_text(secrets.hide(text)))
    if not httpx2.codes.is_success(status):
        kind = OutcomeUnknown if status in _LOST_BY_A_PROXY else ToolError
        raise kind(f"{tool.name} answered {status}: {shorten(as_text(result), 500)}", status=status)
    return result


def _build_request(
    execute: Mapping[str, Any],
    arguments: dict[str, Any],
    secrets: ToolSecrets,
    headers: dict[str, str],
    timeout: float,
) -> httpx2.Request:
    in_url = set(_ARGUMENT.findall(execute["url"]))
    with_arguments = _ARGUMENT.sub(lambda match: _url_part(match[1], arguments), execute["url"])
    url = httpx2.URL(secrets.fill(with_arguments))
    rest = {name: value for name, value in arguments.items() if name not in in_url}
    method = execute.get("method", "POST")
    headers = secrets.fill_headers(execute.get("headers")) | headers
    if method not in ("GET", "DELETE"):
        return http_client().build_request(method, url, json=rest, headers=headers, timeout=timeout)
    query = {name: _query_value(value) for name, value in rest.items() if name not in url.params}
    return http_client().build_request(method, url.copy_merge_params(query), headers=headers, timeout=timeout)


def _url_part(name: str, arguments: Mapping[str, Any]) -> str:
    value = arguments.get(name)
    if value is None or as_text(value) in ("", ".", ".."):  # each would change which path is called
        raise ToolError(f"The argument {name} is missing or cannot be part of an address.")
    return quote(as_text(value), safe="")


def _query_value(value: Any) -> str | list[str]:
    return [as_text(item) for item in value] if isinstance(value, list) else as_text(value)


def _send(request: httpx2.Request, deadline: float) -> tuple[int, str]:
    response = http_client().send(request, stream=True)
    body = bytearray()
    try:
        for chunk in response.iter_bytes():
            body += chunk
            _check_size(len(body))
            if time.monotonic() > deadline:
                raise httpx2.ReadTimeout("timed out")
    finally:
        response.close()
    return response.status_code, body.decode(response.encoding or "utf-8", errors="replace")
