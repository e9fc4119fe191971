"""Reading and writing OpenAI's chat format."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from naturali.agents.projections import messages as projecting
from naturali.core.errors import Invalid
from naturali.core.models import NAME_LENGTH, OWNER_LENGTH
from naturali.core.text import as_text, json_or_text, text_of
from naturali.turns.shapes import require_messages
from naturali.turns.tool_results import ToolResult, read_result

Message = dict[str, Any]
SYSTEM_ROLES = projecting.SYSTEM_ROLES
ROLES = (*SYSTEM_ROLES, "user", "assistant", "tool")
MAX_MESSAGES, MAX_TOOLS = 10_000, 1000  # in one request
MAX_TURN_CALLS = 1000  # each call is judged against all those before it


@dataclass(slots=True)
class CallRequest:
    """A tool call as a model wrote it."""

    id: str
    name: str
    arguments: Any  # an object, or JSON text
    assistant_text: str = ""
    parallel_calls: int = 1

    def __post_init__(self) -> None:
        if isinstance(self.arguments, str):
            self.arguments = json_or_text(self.arguments.strip() or "{}")


@dataclass(slots=True)
class WrittenCall:
    """A call found in a list of messages, with its result if one follows."""

    request: CallRequest
    message_index: int
    result: ToolResult | None = None


def check_messages(messages: Any, *, field: str = "messages", start: int = 0) -> list[Message]:
    """Only what we read is checked. Other keys belong to the provider, and pass through."""
    if not isinstance(messages, list):
        raise Invalid(f"{field} must be a list.", field=field)
    check_count(len(messages), MAX_MESSAGES, field)
    for index, message in enumerate(messages[start:], start):
        if problem := _problem(message):
            raise Invalid(f"{field}.{index}: {problem}", field=field)
    return messages


def read_chat(messages: list[Any]) -> list[Message]:
    """A request's messages, which may be in any format that `shapes` reads."""
    check_count(len(messages), MAX_MESSAGES, "messages")
    return require_messages(messages)


def check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Invalid(f"{count:,} {what} are too many; the limit is {limit:,}.")


def _problem(message: Any) -> str:
    if not isinstance(message, dict) or message.get("role") not in ROLES:
        return f"a message is an object whose role is one of {', '.join(ROLES)}."
    if message["role"] == "tool":
        return "" if isinstance(message.get("tool_call_id"), str) else "a tool message needs a tool_call_id."
    if not isinstance(message.get("content"), str | list | None):
        return "content is text, a list of parts, or null."
    calls = message.get("tool_calls") or []
    if not isinstance(calls, list) or not all(map(_is_call, calls)):
        return 'tool_calls is a list of {"id", "function": {"name", "arguments"}}.'
    return ""


def _is_call(call: Any) -> bool:
    match call:
        case {"id": str(id), "function": {"name": str(name)}}:
            return _fits(id, name)
        case {"id": str(id), "custom": {"name": str(name)}}:
            return _fits(id, name)
    return False


def _fits(call_id: str, tool_name: str) -> bool:
    return len(call_id) <= OWNER_LENGTH and 0 < len(tool_name) <= NAME_LENGTH


def check_tools(tools: Any) -> list[dict[str, Any]]:
    """The `function` (or `custom`) part of each tool definition. A provider's own tool types have none."""
    if not isinstance(tools, list) or not all(isinstance(tool, dict) for tool in tools):
        raise Invalid("tools must be a list of objects.", field="tools")
    check_count(len(tools), MAX_TOOLS, "tools")
    functions = []
    for index, tool in enumerate(tools):
        match tool.get("function", tool.get("custom")):
            case {"name": str(name)} as function if 0 < len(name) <= NAME_LENGTH:
                functions.append(dict(function))
            case None if tool.get("type") not in (None, "function", "custom"):
                continue
            case _:
                shape = '{"type": "function", "function": {"name", "parameters"}}'
                raise Invalid(f"tools.{index}: a tool is {shape}.", field="tools")
    return functions


def requested_calls(message: Message) -> list[CallRequest]:
    if message["role"] != "assistant":
        return []
    calls = message.get("tool_calls") or []
    text = text_of(message.get("content"))
    return [CallRequest(call["id"], *_name_and_arguments(call), text, len(calls)) for call in calls]


def call_ids_of(message: Message) -> list[str]:
    calls = message.get("tool_calls") if message["role"] == "assistant" else None
    return [call["id"] for call in calls or []]


def _name_and_arguments(call: dict[str, Any]) -> tuple[str, Any]:
    function = call.get("function")
    if isinstance(function, dict) and "name" in function:
        arguments = function.get("arguments")
        return function["name"], "{}" if arguments is None else arguments
    return call["custom"]["name"], {"input": call["custom"].get("input")}


def written_calls(messages: Sequence[Message]) -> list[WrittenCall]:
    """Call ids may repeat, so a result belongs to the nearest earlier message with that id unanswered."""
    calls: list[WrittenCall] = []
    waiting: dict[str, list[WrittenCall]] = {}
    for index, message in enumerate(messages):
        written = [WrittenCall(request, index) for request in requested_calls(message)]
        calls += written
        for call in reversed(written):
            waiting.setdefault(call.request.id, []).append(call)
        if message["role"] == "tool" and waiting.get(message["tool_call_id"]):
            waiting[message["tool_call_id"]].pop().result = result_of(message)
    return calls


def result_of(message: Message) -> ToolResult:
    """Anthropic's converters leave `is_error` on a tool message, and LangChain's leave `status`."""
    content, flag = message.get("content"), message.get("is_error")
    if isinstance(content, list) and (text := text_of(content)):
        content = text
    if message.get("isError") is True or message.get("status") == "error":
        flag = True
    return read_result(content, is_error=flag if isinstance(flag, bool) else None)


def tool_message(call_id: str, result: Any) -> Message:
    return {"role": "tool", "tool_call_id": call_id, "content": as_text(result)}


def call_message(call_id: str, name: str, arguments: Any) -> Message:
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": as_text(arguments)}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def tool_definition(name: str, description: str, parameters: dict[str, Any] | None) -> dict[str, Any]:
    schema = parameters or {"type": "object", "properties": {}}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


def last_user_index(messages: Sequence[Message]) -> int | None:
    for index in reversed(range(len(messages))):
        if messages[index]["role"] == "user":
            return index
    return None


def new_user_text(messages: Sequence[Message]) -> str:
    """What the user said since the assistant last spoke."""
    said = []
    for message in reversed(messages):
        if message["role"] == "assistant":
            break
        if message["role"] == "user":
            said.append(text_of(message.get("content")))
    return "\n".join(filter(None, reversed(said)))


def shown_text(message: Message) -> str:
    """All of an assistant's message that a client may show or play to its user."""
    audio = message.get("audio")
    spoken = audio.get("transcript") if isinstance(audio, dict) else None
    return "\n".join(filter(None, map(text_of, [message.get("content"), message.get("refusal"), spoken])))


def reply_text(messages: Sequence[Message]) -> str:
    """What the assistant said, leaving out remarks that only accompany a tool call."""
    replies = [each for each in messages if each["role"] == "assistant" and not each.get("tool_calls")]
    texts = [text_of(reply.get("content") or reply.get("refusal")) for reply in replies]
    return "\n\n".join(text for text in texts if text)


def build_prompt(input: Sequence[Message], instructions: str, context: str) -> list[Message]:
    """The messages with a turn's instructions and recalled text, as a trace or a preview shows them."""
    messages = list(input)
    if context:
        latest = last_user_index(messages)
        messages.insert(len(messages) if latest is None else latest, {"role": "user", "content": context})
    if instructions:
        own_prompt = list(takewhile(lambda message: message["role"] in SYSTEM_ROLES, messages))
        messages.insert(len(own_prompt), {"role": "system", "content": instructions})
    return messages
