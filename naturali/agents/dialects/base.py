"""What a protocol has to do for the model loop.

An *item* is one element of a request's history, in the protocol's own form. Items go to the provider as they
are. Rules, traces and memory read *messages*, which are their projection into the form of chat completions.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Protocol

from naturali.agents.chat import Json
from naturali.core.errors import ServiceError

# Why a reply ended. Any other word is a provider's own.
STOP, TOOL_CALLS, LENGTH, ERROR = "stop", "tool_calls", "length", "error"
REFUSAL, FILTERED, PAUSED = "refusal", "content_filter", "pause_turn"


@dataclass(frozen=True, slots=True)
class Request:
    items: list[Json]
    parameters: Json  # the rest of the body, but for `system`
    system: Any = None  # a system prompt that stands apart from the items
    previous_id: str = ""  # the reply whose history the provider keeps, and `items` continue
    conversation_id: str = ""  # the same, where the provider adds every request and reply to it

    @property
    def is_streamed(self) -> bool:
        return self.parameters.get("stream") is True

    @property
    def continues_stored(self) -> bool:
        return bool(self.previous_id or self.conversation_id)


@dataclass(frozen=True, slots=True)
class Reply:
    body: Json  # whole, as the provider sent it
    items: list[Json]
    finish_reason: str
    input_tokens: int = 0
    output_tokens: int = 0
    error: str = ""  # with `ERROR`


@dataclass(frozen=True, slots=True)
class Answer:
    """What the client gets for one request, however many replies it took."""

    id: str
    shown: list[Json] = field(default_factory=list)  # of those replies, without calls. A stream has had them.
    added: list[Json] = field(default_factory=list)  # the calls that may run, or our own words
    finish_reason: str = ""  # in place of that of `last_reply`
    last_reply: Json = field(default_factory=dict)  # its body, with the usage of them all
    extras: Json = field(default_factory=dict)  # fields of ours

    @property
    def items(self) -> list[Json]:
        return [*self.shown, *self.added]


@dataclass(frozen=True, slots=True)
class ProviderTools:
    """Those whose calls we see only after they have run."""

    names: Sequence[str] = ()
    open_servers: Sequence[str] = ()  # MCP servers, which may have any tool


class Assembler(Protocol):
    """Puts a streamed reply back together."""

    def add(self, event: Json) -> None: ...

    def so_far(self) -> Json:
        """All that it holds."""

    def body(self) -> Json | None:
        """None if the stream broke off."""


class Relay(Protocol):
    """What a streaming client sees: all but calls at once, and as one reply."""

    def pass_on(self, event: Json) -> Iterator[Json]: ...

    def finish(self, answer: Answer) -> Iterator[Json]: ...

    def fail(self, error: Json) -> Json:
        """The event for an error that `word_error` gave."""


class Dialect(ABC):
    name: ClassVar[str]  # stored
    title: ClassVar[str]
    path: ClassVar[str]  # after the provider's address
    items_field: ClassVar[str] = "messages"
    system_field: ClassVar[str] = ""
    id_prefix: ClassVar[str]  # of a reply
    passed_headers: ClassVar[tuple[str, ...]] = ("openai-beta",)
    may_keep_state: ClassVar[bool] = False  # a request may leave its history, or items of it, to the provider
    end_of_stream: ClassVar[str] = ""  # where events have no names
    no_calls: ClassVar[Any] = "none"  # as a tool choice

    # Reading a request

    @abstractmethod
    def read(self, body: Json) -> Request:
        """Raises `Invalid` for what we cannot read or gate. Anything else is the provider's to judge."""

    @abstractmethod
    def end_user(self, parameters: Json) -> Any: ...

    def take_metadata(self, parameters: Json) -> Any:
        """For our rules. It goes on only to a provider that is asked to store it: OpenAI refuses it otherwise."""
        if parameters.get("store") is True:
            return parameters.get("metadata")
        return parameters.pop("metadata", None)

    @abstractmethod
    def tools(self, request: Request) -> list[Json]:
        """Those that the client runs, as chat completions define them."""

    def provider_tools(self, request: Request) -> ProviderTools:
        return ProviderTools()

    @abstractmethod
    def wants_json(self, parameters: Json) -> bool: ...

    def tool_choice(self, parameters: Json) -> Literal["auto", "none", "required", "named"]:
        match parameters.get("tool_choice"):
            case "none":
                return "none"
            case "required" | "any":
                return "required"
            case dict():
                return "named"
        return "auto"

    def may_call(self, parameters: Json, tool_name: str) -> bool:
        """Whether the request's tool choice lets the model call this tool."""
        choice = self.tool_choice(parameters)
        return tool_name in _names_in(parameters["tool_choice"]) if choice == "named" else choice != "none"

    @abstractmethod
    def is_models(self, item: Json) -> bool:
        """Whether the model wrote it."""

    @abstractmethod
    def project(self, items: Sequence[Json]) -> list[Json]: ...

    def reference_in(self, item: Json) -> str:
        """The id of an earlier item, if this one only stands for it."""
        return ""

    # Writing one

    @abstractmethod
    def write(self, messages: Sequence[Json]) -> list[Json]:
        """Items for messages of our own record."""

    @abstractmethod
    def own_request(self, messages: Sequence[Json], tools: Sequence[Json], parameters: Json) -> Request:
        """`parameters` may name `max_tokens` and `reasoning_effort` as chat completions do."""

    @abstractmethod
    def define(self, tool: Json) -> Json:
        """A tool that chat completions define."""

    def unforced(self, tool_choice: Any) -> Any:
        """One that lets the model answer in words. A list of allowed tools stays."""
        match tool_choice:
            case {"allowed_tools": dict(allowed)}:
                return tool_choice | {"allowed_tools": self.unforced(allowed)}
            case {"mode": _}:
                return tool_choice | {"mode": "auto"}
        return "auto"

    @abstractmethod
    def with_text(self, item: Json, text: str) -> Json | None:
        """After a system prompt or results, and before a user's words. None if it needs an item of its own."""

    def system_with(self, system: Any, text: str) -> Any:
        return after(system, text)

    def merged(self, first: Json, second: Json) -> Json | None:
        """As one item, where roles have to alternate."""
        return None

    @abstractmethod
    def renamed(self, item: Json, ids: Mapping[str, str]) -> Json:
        """With other ids on its calls and results."""

    @abstractmethod
    def with_result(self, item: Json, call_id: str, text: str) -> Json:
        """With this in place of the call's result, if it holds that."""

    @abstractmethod
    def result_as_text(self, item: Json, call_id: str, text: str) -> Json:
        """The same, but as text in a user's message."""

    @abstractmethod
    def result_of(self, items: Sequence[Json], call_id: str, text: str, *, is_error: bool) -> Json:
        """An item that answers one of the calls in `items`."""

    def without_thinking(self, items: Sequence[Json], *, but: Sequence[Json] = ()) -> list[Json]:
        """Without what is only valid after the very prompt that it was written for."""
        return list(items)

    def body(self, request: Request) -> Json:
        system = {self.system_field: request.system} if request.system is not None else {}
        return {**request.parameters, **system, self.items_field: request.items}

    def asking_for_usage(self, parameters: Json) -> Json:
        """Where a stream reports none unless it is asked to."""
        return parameters

    def headers(self, key: str, provider_kind: str) -> dict[str, str | None]:
        """Beside the key as a bearer token. None takes a header away."""
        return {}

    # Reading a reply

    @abstractmethod
    def assembler(self) -> Assembler: ...

    @abstractmethod
    def texts_in(self, event: Json) -> Iterator[str]:
        """What an event of a stream adds to the reply's text."""

    @abstractmethod
    def read_reply(self, body: Any) -> Reply:
        """Raises `ValueError` if it is none."""

    def for_history(self, items: Sequence[Json], parameters: Json) -> list[Json]:
        """A reply's items, as the provider takes them back."""
        return list(items)

    @abstractmethod
    def without_calls(self, items: Sequence[Json], ids: Collection[str] | None = None) -> list[Json]:
        """All of the client's, or those with these ids."""

    @abstractmethod
    def call_item(self, items: Sequence[Json], call_id: str, arguments: Json | None = None) -> Json:
        """An item with only this call, and with these arguments if any are given."""

    def own_call(self, request: Request, call: Json) -> Json:
        """An item for a call that no model wrote."""
        return self.write([{"role": "assistant", "content": None, "tool_calls": [call]}])[0]

    def own_words(self, text: str, answer_id: str) -> list[Json]:
        return self.write([{"role": "assistant", "content": text}])

    def provider_calls(self, items: Sequence[Json]) -> list[Json]:
        """The calls that the provider has run and their results, as messages."""
        return []

    # Answering the client

    @abstractmethod
    def compose(self, answer: Answer, request: Request) -> Json: ...

    @abstractmethod
    def relay(self, request: Request) -> Relay: ...

    def word_error(self, error: ServiceError, upstream: Json | None = None) -> Json:
        """`upstream` is the `error` object that the provider sent."""
        if upstream:
            return {"error": upstream}
        kind = "invalid_request_error" if error.status < 500 else "server_error"
        return {
            "error": {
                "message": error.message,
                "type": kind,
                "param": error.field or None,
                "code": error.code,
            }
        }


def _names_in(choice: Any) -> list[Any]:
    """At any depth. A tool that the provider defines is named by its type."""
    if isinstance(choice, dict):
        return [choice.get("name") or choice.get("type"), *_names_in(list(choice.values()))]
    return [name for each in choice for name in _names_in(each)] if isinstance(choice, list) else []


def after(content: Any, text: str, part_type: str = "text") -> Any:
    if isinstance(content, list):
        return [*content, {"type": part_type, "text": text}]
    return f"{content}\n\n{text}" if content else text


def before(content: Any, text: str, part_type: str = "text") -> Any:
    if isinstance(content, list):
        return [{"type": part_type, "text": text}, *content]
    return f"{text}\n\n{content}" if content else text


def parts_of(content: Any) -> list[Json]:
    if isinstance(content, list):
        return list(content)
    return [{"type": "text", "text": content}] if content else []


def token_count(body: Json, name: str) -> int:
    """0 unless the provider reported one that can be true."""
    usage = body.get("usage")
    count = usage.get(name) if isinstance(usage, dict) else None
    return count if isinstance(count, int) and 0 < count < 2**31 else 0
