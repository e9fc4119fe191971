"""One request's work: call the model until it has text, or calls that may run, for the client."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

from approvals.selectors import customer_wrote_since_approval, ready_to_run
from naturali.agents.chat import Json
from naturali.agents.models import Provider
from naturali.core import clock
from naturali.core.text import as_text
from naturali.doors.gateway.results import mint_call_id
from naturali.turns import pipeline, repeats
from naturali.turns.driving.model_calls import call_model
from naturali.turns.messages import Message, call_message, requested_calls, tool_message
from naturali.turns.models import Decision, ToolCall
from naturali.turns.turn import Turn

MAX_HIDDEN_ROUNDS = 4  # then the model must answer in words
GAVE_UP = "I'm sorry, I can't do that right now."
_ANSWERED_BEFORE = "The client repeated a request, and got the calls of its earlier try."


@dataclass(frozen=True)
class Client:
    has_hung_up: Callable[[], bool]
    is_retrying: bool  # it says that it has sent this request before


class Exchange:
    def __init__(self, turn: Turn, provider: Provider, body: Json, client: Client) -> None:
        self.turn = turn
        self._provider = provider
        self._client = client
        self._stream = body.get("stream") is True
        self._parameters = {name: value for name, value in body.items() if name != "messages"}
        if tools := [*(body.get("tools") or []), *pipeline.builtin_definitions(turn)]:
            self._parameters["tools"] = tools
        self._usage: Json = {}

    def run(self) -> Generator[Json, None, Json]:
        """Yields the provider's chunks, if streaming. Returns the completion that the client may see."""
        if self.turn.is_repeat:
            return (yield from self._deliver_again(self.turn))
        with pipeline.running(self.turn, retryable=bool(self.turn.attempts)):
            if calls := self._release_approved():
                return self._deliver(self._own_completion(), calls)
            for hidden_rounds in range(MAX_HIDDEN_ROUNDS + 1):
                completion = yield from self._ask(hidden_rounds)
                choice = completion["choices"][0]
                if not choice["message"].get("tool_calls"):
                    pipeline.complete_turn(
                        self.turn, finish_reason=str(choice.get("finish_reason") or "stop")
                    )
                    return completion
                pipeline.require_client(self.turn, self._client.has_hung_up)
                if overtaken_by := self._earlier_try():
                    pipeline.fail_turn(self.turn, _ANSWERED_BEFORE, finish_reason="aborted")
                    return _with_calls(completion, _awaited(overtaken_by)[1])
                if calls := self._gate(self.turn.transcript.output[-1]):
                    return self._deliver(completion, calls)
            return (yield from self._give_up(completion))

    def _ask(self, hidden_rounds: int) -> Generator[Json, None, Json]:
        parameters = dict(self._parameters)
        if hidden_rounds and "tool_choice" in parameters:  # a forced call would only be stopped again
            parameters["tool_choice"] = "auto"
        if hidden_rounds == MAX_HIDDEN_ROUNDS:
            parameters["tool_choice"] = "none"
        # The client has its own retries, and should see the provider's first answer.
        completion = yield from call_model(
            self.turn, self._provider, parameters, stream=self._stream, retries=0
        )
        if isinstance(completion.get("usage"), dict):
            self._usage = completion["usage"] = _added(self._usage, completion["usage"])
        return completion

    def _earlier_try(self) -> Turn | None:
        """Behind some proxies we do not see a client leave, so the try that it gave up on may have finished since."""
        if not self._client.is_retrying:
            return None
        return repeats.find_undelivered(self.turn.generation.repeat_key, clock.now())

    def _deliver_again(self, turn: Turn) -> Generator[Json, None, Json]:
        message, calls = _awaited(turn)
        completion = self._own_completion()
        if self._stream and message.get("content"):
            yield completion | {"choices": [{"index": 0, "delta": {"content": message["content"]}}]}
        return _with_calls(completion | {"choices": [{"index": 0, "message": message}]}, calls)

    def _release_approved(self) -> list[Json]:
        """An approved call is delivered without asking the model, unless the customer has written since."""
        tried = {attempt.name for attempt in self.turn.attempts if attempt.decision == Decision.BLOCK}
        types = _types_by_name(self._parameters.get("tools") or [])
        if self._parameters.get("tool_choice") == "none":
            return []
        for item in ready_to_run(self.turn.generation, types.keys() - tried):
            if customer_wrote_since_approval(item):
                continue
            message = _message_calling(types[item.tool_name], item.tool_name, item.final_arguments)
            self.turn.transcript.output.append(message)
            return self._gate(message)
        return []

    def _gate(self, message: Message) -> list[Json]:
        """The message's calls that may run. Each of the others gets its result here, unseen by the client."""
        for number, call in enumerate(message["tool_calls"], len(self.turn.attempts)):
            call["id"] = mint_call_id(self.turn, number)
        allowed = []
        for call, request in zip(message["tool_calls"], requested_calls(message), strict=True):
            attempt = pipeline.gate_call(self.turn, request)
            if attempt.decision == Decision.ALLOW:
                allowed.append(_as_released(call, attempt))
            else:
                self.turn.transcript.output.append(
                    tool_message(attempt.call_id, pipeline.model_result(attempt))
                )
        return allowed

    def _deliver(self, completion: Json, calls: list[Json]) -> Json:
        pipeline.pause_turn(self.turn)
        return _with_calls(completion, calls)

    def _give_up(self, completion: Json) -> Generator[Json, None, Json]:
        message = {"role": "assistant", "content": GAVE_UP}
        if self._stream:
            yield self._own_completion() | {"choices": [{"index": 0, "delta": {"content": GAVE_UP}}]}
        self.turn.transcript.output.append(message)
        pipeline.complete_turn(self.turn, finish_reason="max_steps")
        return completion | {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}

    def _own_completion(self) -> Json:
        return {
            "id": f"chatcmpl-{self.turn.id}",
            "object": "chat.completion",
            "created": int(clock.now().timestamp()),
            "model": self._parameters["model"],
            "choices": [{"index": 0, "message": {"role": "assistant", "content": None}}],
            "usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
        }


def _with_calls(completion: Json, calls: list[Json]) -> Json:
    choice = completion["choices"][0]
    message = choice["message"] | {"tool_calls": calls}
    return completion | {"choices": [choice | {"message": message, "finish_reason": "tool_calls"}]}


def _awaited(turn: Turn) -> tuple[Message, list[Json]]:
    """The message that a waiting turn stopped at, and its calls as they were delivered."""
    message = next(each for each in reversed(turn.transcript.output) if each["role"] == "assistant")
    written = {call["id"]: call for call in message["tool_calls"]}
    return message, [_as_released(written[attempt.call_id], attempt) for attempt in turn.awaited_calls]


def _types_by_name(tools: list[Json]) -> dict[str, str | None]:
    """Of tools that have been checked. A provider's own have no name."""
    named = ((tool.get("function", tool.get("custom")), tool.get("type")) for tool in tools)
    return {definition["name"]: kind for definition, kind in named if definition}


def _message_calling(tool_type: str | None, name: str, arguments: Json) -> Message:
    message = call_message("", name, arguments)
    if tool_type == "custom":
        message["tool_calls"] = [
            {"type": "custom", "custom": {"name": name, "input": arguments.get("input")}}
        ]
    return message


def _as_released(call: Json, attempt: ToolCall) -> Json:
    if attempt.edited_arguments is None:
        return call
    if "custom" in call:
        return call | {"custom": call["custom"] | {"input": attempt.edited_arguments.get("input")}}
    return call | {"function": call["function"] | {"arguments": as_text(attempt.edited_arguments)}}


def _added(total: Any, more: Any) -> Any:
    """The client pays for the hidden rounds too, so their usage is summed."""
    if isinstance(total, dict) and isinstance(more, dict):
        return total | {key: _added(total.get(key), value) for key, value in more.items()}
    return total + more if isinstance(total, int) and isinstance(more, int) else more
