"""Talking to a tool's MCP server, over Streamable HTTP. Each exchange has a connection of its own."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import httpx2

from naturali.agents.answers import TooLong
from naturali.agents.models import Tool
from naturali.agents.secrets import ToolSecrets
from naturali.core.db import release_connection
from naturali.core.outbound import async_http_client
from naturali.core.text import as_text, clean_text, json_or_text, load_json, shorten

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import CallToolResult, ContentBlock

T = TypeVar("T")
MAX_PAGES = 20  # of a listing, whose cursor may never end
MAX_EXCHANGE_BYTES = 16 * 1024 * 1024  # once unzipped; a result's pictures count here, and are then left out
_NOT_CONNECTED = (httpx2.ConnectError, httpx2.ConnectTimeout)


class McpFailure(Exception):
    """The call never left, or the server answered it with an error, or it may have run.

    The message holds no secret.
    """

    def __init__(self, message: str, *, was_sent: bool = True, may_have_run: bool = False) -> None:
        super().__init__(message)
        self.was_sent = was_sent
        self.may_have_run = may_have_run


@dataclass(frozen=True, slots=True)
class Operation:
    name: str
    description: str
    parameters: dict[str, Any]


class _CountedBody(httpx2.AsyncByteStream):
    """Takes the place of a response's body, which it unzips, so that `count` hears of all that the SDK will hold."""

    def __init__(self, response: httpx2.Response, count: Callable[[int], None]) -> None:
        self._sent = httpx2.Response(
            response.status_code, headers=response.headers, stream=response.stream, request=response.request
        )
        self._count = count

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._sent.aiter_bytes():
            self._count(len(chunk))
            yield chunk

    async def aclose(self) -> None:
        await self._sent.aclose()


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
        # Of the call itself: None until it leaves, and 0 until it is answered.
        self._call_status: int | None = None
        self._received = 0  # bytes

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
        """The operation's result, parsed as JSON where possible. One marked `isError` raises."""

        async def send(client: "Client") -> tuple[bool, Any]:
            result = await client.call_tool(action, dict(arguments))
            return result.is_error, self._without_secrets(_value_of(result))

        failed, value = self._exchange(send)
        if failed:
            raise McpFailure(f"{self._name} failed: {shorten(as_text(value), 500)}")
        return value

    def _exchange(self, talk: Callable[["Client"], Awaitable[T]]) -> T:
        release_connection()
        self._received = 0
        answers: list[T] = []
        try:
            with ThreadPoolExecutor(1) as pool:  # the caller's thread may have an event loop already
                pool.submit(asyncio.run, self._connect(talk, answers)).result()
        except Exception as error:  # the SDK lets httpx's, pydantic's and anyio's errors through
            if not answers:  # an answer stands, even if the session then fails to close
                raise self._explain(error) from None
        return answers[0]

    async def _connect(self, talk: Callable[["Client"], Awaitable[T]], answers: list[T]) -> None:
        from mcp import Client  # slow to import, and most processes never need it
        from mcp.client.streamable_http import streamable_http_client

        hooks = {"request": [self._note_request], "response": [self._note_response]}
        options = {"headers": self._headers, "event_hooks": hooks}
        self._time_limit = asyncio.timeout(self._timeout_seconds)
        async with (
            self._time_limit,
            async_http_client(timeout=httpx2.Timeout(None, connect=10), **options) as http,
            Client(
                streamable_http_client(self._url, http_client=http), validate_tool_results=False
            ) as client,
        ):
            answers.append(await talk(client))

    async def _note_request(self, request: httpx2.Request) -> None:
        if await _is_call(request):
            self._call_status = 0

    async def _note_response(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._status = response.status_code
        if await _is_call(response.request):
            self._call_status = response.status_code
        response.stream = _CountedBody(response, self._count)
        response.headers.pop("Content-Encoding", None)

    def _count(self, size: int) -> None:
        self._received += size
        if self._received > MAX_EXCHANGE_BYTES:
            if not self._time_limit.expired():
                self._time_limit.reschedule(0)  # or the SDK would connect again, for more
            raise TooLong(MAX_EXCHANGE_BYTES)

    def _explain(self, error: BaseException) -> McpFailure:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if self._received > MAX_EXCHANGE_BYTES:
            message, was_sent = (
                f"{self._name} failed: {TooLong(MAX_EXCHANGE_BYTES)}",
                self._call_status is not None,
            )
            return McpFailure(message, was_sent=was_sent, may_have_run=was_sent)
        cause = shorten(clean_text(self._secrets.hide(str(error))), 500) or "timed out"
        status = self._call_status
        if status is None or (status == 0 and isinstance(error, _NOT_CONNECTED)):
            return McpFailure(self._why_unreached(error, cause), was_sent=False)
        if status >= httpx2.codes.MULTIPLE_CHOICES:
            is_unsure = status == httpx2.codes.REQUEST_TIMEOUT or httpx2.codes.is_server_error(status)
            return McpFailure(f"{self._name} answered {status}: {cause}", may_have_run=is_unsure)
        if _is_refusal(error):
            return McpFailure(f"{self._name} failed: {cause}")
        return McpFailure(f"{self._name} did not answer: {cause}", may_have_run=True)

    def _why_unreached(self, error: BaseException, cause: str) -> str:
        if isinstance(error, TimeoutError):
            return f"{self._name} did not answer within {self._timeout_seconds:g} seconds."
        if self._status >= httpx2.codes.BAD_REQUEST:
            return f"{self._name} answered {self._status}: {cause}"
        return f"{self._name} could not be reached as an MCP server: {cause}"

    def _without_secrets(self, value: Any) -> Any:
        return self._secrets.hide_within(load_json(json.dumps(value)))  # no database stores NaN


async def _is_call(request: httpx2.Request) -> bool:
    return request.method == "POST" and json.loads(await request.aread()).get("method") == "tools/call"


def _is_refusal(error: BaseException) -> bool:
    """The SDK also raises `MCPError` for an answer that never came, or that it cannot read."""
    from mcp.shared.exceptions import MCPError
    from mcp.types import CONNECTION_CLOSED, INVALID_REQUEST, PARSE_ERROR, REQUEST_TIMEOUT

    if not isinstance(error, MCPError):
        return False
    if error.code == CONNECTION_CLOSED:  # servers use the same number for errors of their own
        return type(error) is MCPError
    return error.code not in (INVALID_REQUEST, PARSE_ERROR, REQUEST_TIMEOUT)


def _value_of(result: "CallToolResult") -> Any:
    """An object stays an object beside resources and links, so that rules can still read its fields."""
    value = _main_value(result)
    attachments = [_in_words(part) for part in result.content if part.type != "text"]
    if not attachments:
        return value
    if isinstance(value, dict) and "attachments" not in value:
        return value | {"attachments": attachments}
    return "\n".join(filter(None, [as_text(value), *attachments]))


def _main_value(result: "CallToolResult") -> Any:
    written = json_or_text("\n".join(part.text for part in result.content if part.type == "text"))
    match result.structured_content:
        case None:
            return written
        # Servers wrap what is not an object, since structured content has had to be one.
        case {"result": value, **rest} if not rest and written != result.structured_content:
            return json_or_text(value) if isinstance(value, str) else value
    return result.structured_content


def _in_words(part: "ContentBlock") -> str:
    from mcp.types import EmbeddedResource, ResourceLink, TextResourceContents

    match part:
        case ResourceLink():
            return f"[link to {part.title or part.name}: {part.uri}] {part.description or ''}".rstrip()
        case EmbeddedResource(resource=TextResourceContents() as resource):
            return f"[resource {resource.uri}]\n{resource.text}"
        case EmbeddedResource():
            return f"[resource {part.resource.uri}, which is not text]"
    return f"[{part.type} left out]"
