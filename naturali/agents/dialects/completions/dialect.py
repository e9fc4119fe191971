from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from naturali.agents.chat import Json
from naturali.agents.dialects import base
from naturali.agents.dialects.base import Answer, Dialect, Reply, Request, after, before, parts_of
from naturali.agents.dialects.completions.assembly import Assembly
from naturali.agents.dialects.completions.relay import ChunkRelay, envelope_of, finish_reason_of
from naturali.core.errors import Invalid
from naturali.core.ids import new_id
from naturali.core.text import as_text, text_of

# Of a reply in words. Servers refuse some of their own other fields, such as `annotations`, in a request.
_TAKEN_BACK = ("role", "content", "refusal", "reasoning_content", "reasoning_details", "extra_content")


class Completions(Dialect):
    """Its items are messages already."""

    name = "chat"
    title = "a chat completion"
    path = "/chat/completions"
    id_prefix = "chatcmpl-"
    end_of_stream = "[DONE]"

    def read(self, body: Json) -> Request:
        if body.get("n") not in (None, 1):
            raise Invalid("Naturali gates one choice a request: n must be 1.", field="n")
        if body.get("functions") or body.get("function_call"):
            raise Invalid("Naturali cannot gate the deprecated `functions`. Use `tools`.", field="functions")
        parameters = dict(body)
        messages = parameters.pop("messages", None)
        if not isinstance(messages, list):
            raise Invalid("messages must be a list.", field="messages")
        return Request(messages, parameters)

    def end_user(self, parameters: Json) -> Any:
        return parameters.get("user") or parameters.get("safety_identifier")

    def tools(self, request: Request) -> list[Json]:
        return request.parameters.get("tools") or []

    def wants_json(self, parameters: Json) -> bool:
        match parameters.get("response_format"):
            case {"type": "json_object" | "json_schema"}:
                return True
        return False

    def is_models(self, item: Json) -> bool:
        return item.get("role") == "assistant"

    def project(self, items: Sequence[Json]) -> list[Json]:
        return list(items)

    def write(self, messages: Sequence[Json]) -> list[Json]:
        return list(messages)

    def own_request(self, messages: Sequence[Json], tools: Sequence[Json], parameters: Json) -> Request:
        return Request(list(messages), parameters | ({"tools": list(tools)} if tools else {}))

    def define(self, tool: Json) -> Json:
        return tool

    def with_text(self, item: Json, text: str) -> Json | None:
        """Within a result too: Mistral refuses a user's message straight after one."""
        place = before if item["role"] == "user" else after
        content = item.get("content")
        return item | {"content": place(as_text(content) if isinstance(content, dict) else content, text)}

    def merged(self, first: Json, second: Json) -> Json | None:
        if not first["role"] == second["role"] == "user":
            return None
        if isinstance(second.get("content"), str):
            return first | {"content": after(first.get("content"), second["content"])}
        return second | {"content": parts_of(first.get("content")) + parts_of(second.get("content"))}

    def renamed(self, item: Json, ids: Mapping[str, str]) -> Json:
        if item["role"] == "tool" and item["tool_call_id"] in ids:
            return item | {"tool_call_id": ids[item["tool_call_id"]]}
        if self.is_models(item) and (calls := item.get("tool_calls")):
            return item | {"tool_calls": [call | {"id": ids.get(call["id"], call["id"])} for call in calls]}
        return item

    def with_result(self, item: Json, call_id: str, text: str) -> Json:
        return item | {"content": text} if item.get("tool_call_id") == call_id else item

    def result_as_text(self, item: Json, call_id: str, text: str) -> Json:
        return {"role": "user", "content": text} if item.get("tool_call_id") == call_id else item

    def result_of(self, items: Sequence[Json], call_id: str, text: str, *, is_error: bool) -> Json:
        return {"role": "tool", "tool_call_id": call_id, "content": text}

    def asking_for_usage(self, parameters: Json) -> Json:
        options = parameters.get("stream_options") or {}
        if parameters.get("stream") is not True or not isinstance(options, dict):
            return parameters
        return parameters | {"stream_options": options | {"include_usage": True}}

    def assembler(self) -> Assembly:
        return Assembly()

    def texts_in(self, event: Json) -> Iterator[str]:
        for choice in event.get("choices") or []:
            if text := text_of((choice.get("delta") or {}).get("content")):
                yield text

    def read_reply(self, body: Any) -> Reply:
        match body:
            case {"choices": [{"message": dict(message)} as choice, *_]}:
                message = message | {"role": "assistant"}
            case _:
                raise ValueError("it has no message")
        if isinstance(message.get("tool_calls"), list):
            _give_unique_ids(message["tool_calls"])
        finish_reason = str(choice.get("finish_reason") or base.STOP)
        if message.get("refusal"):
            finish_reason = base.REFUSAL
        tokens = base.token_count(body, "prompt_tokens"), base.token_count(body, "completion_tokens")
        return Reply(body, [message], finish_reason, *tokens, error=as_text(choice.get("error") or ""))

    def for_history(self, items: Sequence[Json], parameters: Json) -> list[Json]:
        """Strict servers refuse an empty reply, or the empty fields of one, when it is sent back."""
        return [
            {name: value for name, value in _taken_back(item).items() if value or _stays_empty(name, value)}
            for item in items
            if any(item.get(name) for name in ("content", "tool_calls", "refusal", "audio"))
        ]

    def without_calls(self, items: Sequence[Json], ids: Collection[str] | None = None) -> list[Json]:
        kept = []
        for item in items:
            rest = {name: value for name, value in item.items() if name != "tool_calls"}
            calls = [
                call for call in item.get("tool_calls") or [] if ids is not None and call["id"] not in ids
            ]
            if calls:
                kept.append(item | {"tool_calls": calls})
            elif ids is None or rest.get("content"):
                kept.append(rest)
        return kept

    def call_item(self, items: Sequence[Json], call_id: str, arguments: Json | None = None) -> Json:
        call = next(call for item in items for call in item.get("tool_calls") or [] if call["id"] == call_id)
        if arguments is not None and "custom" in call:
            call = call | {"custom": call["custom"] | {"input": arguments.get("input")}}
        elif arguments is not None:
            call = call | {"function": call["function"] | {"arguments": as_text(arguments)}}
        return {"role": "assistant", "content": None, "tool_calls": [call]}

    def compose(self, answer: Answer, request: Request) -> Json:
        message: Json = {"role": "assistant", "content": None}
        choice: Json = {"index": 0}
        if answer.shown:  # else `logprobs` and the like would spell out a text that was withheld
            message |= answer.shown[-1]
            choice = answer.last_reply.get("choices", [choice])[0]
        for item in answer.added:
            if item.get("tool_calls"):
                message["tool_calls"] = [*message.get("tool_calls", []), *item["tool_calls"]]
            if item.get("content"):
                message["content"] = after(message["content"], item["content"])
        choice = choice | {"message": message, "finish_reason": finish_reason_of(answer)}
        return envelope_of(answer, request) | {"choices": [choice]} | answer.extras

    def relay(self, request: Request) -> ChunkRelay:
        return ChunkRelay(request)


def _give_unique_ids(calls: list[Any]) -> None:
    """Some servers leave call ids out, or give two calls the same one."""
    taken: set[str] = set()
    for call in calls:
        if isinstance(call, dict):
            if not call.get("id") or str(call["id"]) in taken:
                call["id"] = new_id("call")
            taken.add(str(call["id"]))


def _taken_back(message: Json) -> Json:
    if message.get("tool_calls"):
        return message
    kept = {name: value for name, value in message.items() if name in _TAKEN_BACK}
    if isinstance(audio := message.get("audio"), dict):
        kept["audio"] = {"id": audio.get("id")}
    return kept


def _stays_empty(name: str, value: Any) -> bool:
    """DeepSeek wants its reasoning back even when there was none."""
    return name == "content" or (name, value) == ("reasoning_content", "")
