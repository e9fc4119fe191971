"""Talking to a tool's MCP server, over Streamable HTTP. Each exchange has a connection of its own."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import httpx2

from naturali.agents.models import Tool
from naturali.agents.secrets import ToolSecrets
from naturali.core.db import release_connection
from naturali.core.outbound import async_http_client
from naturali.core.text import as_text, clean_text, json_or_text, load_json, shorten

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import CallToolResult

T = TypeVar("T")
MAX_PAGES = 20  # of a listing, whose cursor may never end


class McpFailure(Exception):
    """Its message holds no secret."""

    def __init__(self, message: str, *, may_have_run: bool = False) -> None:
        super().__init__(message)
        self.may_have_run = may_have_run


@dataclass(frozen=True, slots=True)
class Operation:
    name: str
    description: str
    parameters: dict[str, Any]


class McpServer:
    """Its methods raise `McpFailure`, and return nothing that holds one of the tool's secrets."""

    def __init__(
        self, tool: Tool, *, timeout_seconds: float, headers: Mapping[str, str] | None = None
    ) -> None:
        endpoint = tool.mcp or {}
        self._name = tool.name
        self._secrets = ToolSecrets(tool)
        self._url = self._secrets.fill(endpoint["url"])
        self._headers = {**self._secrets.fill_headers(endpoint.get("headers")), **(headers or {})}
        self._timeout_seconds = timeout_seconds
        self._status = 0  # of the latest POST: the SDK's errors leave it out
        self._has_called = False

    def list_operations(self) -> list[Operation]:
        async def read_pages(client: "Client") -> list[Operation]:
            found, cursor = [], None
            for _ in range(MAX_PAGES):
                page = await client.list_tools(cursor=cursor)
                found += [(tool.name, tool.description or "", tool.input_schema) for tool in page.tools]
                if not (cursor := page.next_cursor):
                    break
            return [Operation(*each) for each in self._without_secrets(found)]

        return self._exchange(read_pages)

    def call(self, action: str, arguments: Mapping[str, Any]) -> Any:
        """The operation's result, parsed as JSON where possible."""

        async def send(client: "Client") -> tuple[bool, Any]:
            self._has_called = True
            result = await client.call_tool(action, dict(arguments))
            return result.is_error, self._without_secrets(_value_of(result))

        failed, value = self._exchange(send)
        if failed:
            raise McpFailure(f"{self._name} failed: {shorten(as_text(value), 500)}")
        return value

    def _exchange(self, talk: Callable[["Client"], Awaitable[T]]) -> T:
        release_connection()
        try:
            with ThreadPoolExecutor(1) as pool:  # the caller's thread may have an event loop already
                return pool.submit(asyncio.run, self._connect(talk)).result()
        except Exception as error:  # the SDK lets httpx's, pydantic's and anyio's errors through
            raise self._explain(error) from None

    async def _connect(self, talk: Callable[["Client"], Awaitable[T]]) -> T:
        from mcp import Client  # slow to import, and most processes never need it
        from mcp.client.streamable_http import streamable_http_client

        options = {"headers": self._headers, "event_hooks": {"response": [self._note_status]}}
        async with (
            asyncio.timeout(self._timeout_seconds),
            async_http_client(timeout=httpx2.Timeout(None, connect=10), **options) as http,
            Client(
                streamable_http_client(self._url, http_client=http), validate_tool_results=False
            ) as client,
        ):
            return await talk(client)

    async def _note_status(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._status = response.status_code

    def _explain(self, error: BaseException) -> McpFailure:
        from mcp.shared.exceptions import ConnectionClosedError, MCPError

        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        cause = shorten(clean_text(self._secrets.hide(str(error))), 500) or "timed out"
        if self._status >= httpx2.codes.BAD_REQUEST:
            return McpFailure(f"{self._name} answered {self._status}: {cause}")
        if not self._has_called:
            return McpFailure(f"{self._name} could not be reached as an MCP server: {cause}")
        if isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError):
            return McpFailure(f"{self._name} failed: {cause}")
        return McpFailure(f"{self._name} did not answer: {cause}", may_have_run=True)

    def _without_secrets(self, value: Any) -> Any:
        return self._secrets.hide_within(load_json(json.dumps(value)))  # no database stores NaN


def _value_of(result: "CallToolResult") -> Any:
    parts = (part.text if part.type == "text" else f"[{part.type} left out]" for part in result.content)
    written = json_or_text("\n".join(parts))
    match result.structured_content:
        case None:
            return written
        # Servers wrap what is not an object, since structured content has had to be one.
        case {"result": value, **rest} if not rest and written != result.structured_content:
            return json_or_text(value) if isinstance(value, str) else value
    return result.structured_content
