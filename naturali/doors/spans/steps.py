"""A span as a step of an agent, whichever conventions it follows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from naturali.agents.projections.messages import SYSTEM_ROLES
from naturali.core.text import as_text, shorten, text_of
from naturali.doors.spans import payloads
from naturali.doors.spans.conventions import accounts_of, parties
from naturali.doors.spans.conventions.account import WITHHELD, Kind, count_in, decoded, object_in
from naturali.doors.spans.payloads import Payload, Prompts
from naturali.doors.spans.span import Span
from naturali.turns.shapes import read_tools
from naturali.turns.shapes.keys import first, is_empty
from naturali.turns.shapes.pieces import Json

_LONGEST_NAME = 200


@dataclass(eq=False)
class Step:
    span: Span
    prompts: Prompts = field(default_factory=Prompts, repr=False)
    parent: "Step | None" = field(default=None, repr=False)
    children: "list[Step]" = field(default_factory=list, repr=False)

    def __post_init__(self) -> None:
        self._accounts = accounts_of(self.span)
        self.start, self.end = self.span.start, self.span.end
        self.kind = self._kind()  # None if it is not about an agent

    def _kind(self) -> Kind | None:
        kinds = self._all("kind")
        if "embed" in self.model and Kind.MODEL in kinds:
            return Kind.SEARCH
        return next((kind for kind in kinds if kind != Kind.OTHER), next(iter(kinds), None))

    def _all(self, name: str) -> list[Any]:
        return [value for account in self._accounts if not is_empty(value := getattr(account, name))]

    def _name(self, name: str) -> str:
        return next(filter(None, map(parties.as_id, self._all(name))), "")

    def _count(self, name: str) -> int:
        return next(filter(None, map(count_in, self._all(name))), 0)

    def ancestors(self) -> "Iterator[Step]":
        step = self.parent
        while step:
            yield step
            step = step.parent

    @property
    def label(self) -> str:
        return f"“{shorten(self.span.name, 60)}”"

    # What a model, or an agent, was given and gave.

    @cached_property
    def input(self) -> Payload:
        """The fullest account: a limit on the number of attributes drops some of the flattened messages."""
        found = self._payloads("input", partial(payloads.read_input, prompts=self.prompts))
        best = max(found, key=lambda each: (each.is_whole, len(_spoken(each.messages))), default=Payload())
        prompts = [_instructions(each.messages) for each in found]
        prompts += map(payloads.instructions_in, self._all("instructions"))
        if best.messages and not _instructions(best.messages):
            best.messages = [*next(filter(None, prompts), []), *best.messages]
        best.fields = next((each.fields for each in found if each.fields), {})
        best.tools = next((each.tools for each in found if each.tools), None)
        return best

    @cached_property
    def output(self) -> Payload:
        found = self._payloads("output", payloads.read_output)
        best = max(found, key=lambda each: (each.is_whole, bool(each.messages)), default=Payload())
        best.fields = next((each.fields for each in found if each.fields), {})
        return best

    def _payloads(self, side: str, read: Callable[..., Payload]) -> list[Payload]:
        lists = [read(value, is_list=True) for value in self._all(f"{side}_messages")]
        return [*lists, *map(read, self._all(side))]

    @cached_property
    def instructions(self) -> str:
        return "\n".join(text_of(message.get("content")) for message in _instructions(self.input.messages))

    @cached_property
    def tools(self) -> list[Json]:
        offers = [*self._all("tools"), self.input.tools, self.output.fields.get("tools")]
        offered = next(filter(None, (read_tools(offer) for offer in offers if offer)), [])
        return [tool for tool in offered if _tool_name(tool) not in self.answer_tools]

    @cached_property
    def answer_tools(self) -> list[Any]:
        return [name for names in self._all("answer_tools") for name in names]

    @property
    def model(self) -> str:
        return self._name("model")[:_LONGEST_NAME]

    @property
    def tokens(self) -> tuple[int, int]:
        return self._count("input_tokens"), self._count("output_tokens")

    @cached_property
    def response_id(self) -> str:
        """Only of the Responses API, where a later request may name it in place of the history."""
        given = self._name("response_id") or parties.as_id(self.output.fields.get("id"))
        return given if given.startswith("resp") else ""

    @cached_property
    def previous_response_id(self) -> str:
        named = (parties.as_id(each.fields.get("previous_response_id")) for each in (self.input, self.output))
        return self._name("previous_response_id") or next(filter(None, named), "")

    # A tool's.

    @cached_property
    def tool_name(self) -> str:
        name = self._name("tool_name") or self.span.name.removeprefix("execute_tool ")
        return name[:_LONGEST_NAME] or "tool"

    @cached_property
    def call_id(self) -> str:
        return self._name("call_id") or parties.as_id(self._tool_message.get("tool_call_id"))

    @cached_property
    def arguments(self) -> Any:
        """None if they were not captured."""
        given = [
            decoded(account.input) for account in self._accounts if account.input not in (None, WITHHELD)
        ]
        for value in given:
            match value:
                case {"input_str": _, "inputs": dict(inner)} | {"args": [], "kwargs": dict(inner)}:
                    return inner
        return next(iter(given), None)

    @cached_property
    def result(self) -> Json | None:
        """As a tool message without its id. None if it was not captured."""
        if message := self._tool_message:
            return {key: message[key] for key in ("content", "is_error") if key in message}
        given = [
            decoded(account.output) for account in self._accounts if account.output not in (None, WITHHELD)
        ]
        return {"content": as_text(given[0])} if given else None

    @cached_property
    def _tool_message(self) -> Json:
        """LangChain's tools return the message that the model will get."""
        for output in map(object_in, self._all("output")):
            inner = object_in(first(output, "data", "kwargs")) | output
            if "tool_call_id" in inner and "content" in inner:
                return inner | ({"is_error": True} if inner.get("status") == "error" else {})
        return {}

    # Whose it is.

    @property
    def end_user(self) -> str:
        named = parties.name_under(self.span.attributes, parties.END_USER_KEYS)
        if named or self.kind != Kind.MODEL:
            return named
        request = object_in(self.span.attributes.get("llm.invocation_parameters"))
        return parties.name_under(request, ("user", "safety_identifier"))

    @property
    def session(self) -> str:
        return parties.name_under(self.span.attributes, parties.SESSION_KEYS)

    @property
    def tenant(self) -> str:
        return parties.name_under(self.span.attributes, parties.TENANT_KEYS)


def _spoken(messages: list[Json]) -> list[Json]:
    return [message for message in messages if message["role"] not in SYSTEM_ROLES]


def _instructions(messages: list[Json]) -> list[Json]:
    return [message for message in messages if message["role"] in SYSTEM_ROLES]


def once_each(tools: Iterable[Json]) -> list[Json]:
    """The latest definition of each tool."""
    return list({as_text(_tool_name(tool) or tool): tool for tool in tools}.values())


def _tool_name(tool: Json) -> Any:
    return object_in(tool.get("function")).get("name")
