"""Messages as events: put back together, and as the client gets them."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import count

from naturali.agents.chat import Json
from naturali.agents.dialects.anthropic.blocks import CALL, blocks_of
from naturali.agents.dialects.base import FILTERED, STOP, TOOL_CALLS, Answer, Request
from naturali.agents.dialects.pieces import extend_list, extend_text, joined
from naturali.core.text import as_text, json_or_text

_STOP_REASONS = {STOP: "end_turn", TOOL_CALLS: "tool_use", FILTERED: "refusal"}
_KNOWN_AT_THE_END = ("stop_reason", "stop_sequence", "stop_details", "container")


class BlockAssembly:
    def __init__(self) -> None:
        self._message: Json = {}
        self._blocks: dict[int, Json] = {}

    def add(self, event: Json) -> None:
        match event.get("type"):
            case "message_start":
                self._message = dict(event["message"])
            case "content_block_start":
                self._blocks[event["index"]] = deepcopy(dict(event["content_block"]))
            case "content_block_delta":
                _extend(self._blocks[event["index"]], event["delta"])
            case "message_delta":
                counts = {
                    name: value for name, value in (event.get("usage") or {}).items() if value is not None
                }
                self._message |= event["delta"] | {"usage": (self._message.get("usage") or {}) | counts}

    def body(self) -> Json | None:
        if not self._message.get("stop_reason"):
            return None
        return self._message | {"content": list(map(_finished, self.so_far()["content"]))}

    def so_far(self) -> Json:
        return self._message | {"content": joined(list(self._blocks.values()))}


def _extend(block: Json, delta: Json) -> None:
    for name, value in delta.items():
        if name == "citation":
            extend_list(block, "citations", [value])
        elif name != "type" and isinstance(value, str):
            extend_text(block, name, value)
        elif name != "type":
            block[name] = value


def _finished(block: Json) -> Json:
    if written := block.pop("partial_json", ""):
        block["input"] = json_or_text(written)
    return block


def message_of(answer: Answer, request: Request) -> Json:
    own = {"type": "message", "role": "assistant", "model": request.parameters["model"]}
    own["usage"] = {"input_tokens": 0, "output_tokens": 0}
    content = [block for item in answer.items for block in blocks_of(item)]
    message = own | answer.last_reply | {"id": answer.id, "content": content}
    if answer.finish_reason:
        message |= {"stop_reason": _STOP_REASONS[answer.finish_reason], "stop_sequence": None}
    return message | answer.extras


class BlockRelay:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._indexes = count()
        self._ours: dict[int, int] = {}  # by the provider's index; calls have none
        self._has_begun = self._has_text = self._between_rounds = False

    def pass_on(self, event: Json) -> Iterator[Json]:
        kind = event.get("type")
        if kind == "message_start":
            self._ours.clear()
            self._between_rounds = self._has_text
            yield from self._begin(event["message"])
            return
        if kind == "content_block_start" and event["content_block"].get("type") != CALL:
            self._ours[event["index"]] = next(self._indexes)
        if event.get("index") in self._ours:
            yield self._in_its_paragraph(event) | {"index": self._ours[event["index"]]}
        elif kind == "ping" and self._has_begun:
            yield event

    def finish(self, answer: Answer) -> Iterator[Json]:
        message = message_of(answer, self._request)
        yield from self._begin({name: value for name, value in message.items() if name not in answer.extras})
        for block in (block for item in answer.added for block in blocks_of(item)):
            place = {"index": next(self._indexes)}
            yield from (self._in_its_paragraph(event) | place for event in _events_of(block))
        delta = {name: message[name] for name in _KNOWN_AT_THE_END if name in message}
        yield {"type": "message_delta", "delta": delta, "usage": message["usage"]} | answer.extras
        yield {"type": "message_stop"} | answer.extras

    def fail(self, error: Json) -> Json:
        return error

    def _begin(self, message: Json) -> Iterator[Json]:
        if not self._has_begun:
            self._has_begun = True
            empty: Json = message | {"content": [], "stop_reason": None, "stop_sequence": None}
            yield {"type": "message_start", "message": empty}

    def _in_its_paragraph(self, event: Json) -> Json:
        """Clients join text blocks with nothing between them, so a later round's text starts a new one."""
        match event:
            case {"delta": {"type": "text_delta", "text": str(text)} as delta} if text:
                opening = "\n\n" if self._between_rounds else ""
                self._has_text, self._between_rounds = True, False
                return event | {"delta": delta | {"text": opening + text}}
        return event


def _events_of(block: Json) -> Iterator[Json]:
    empty: Json
    if block["type"] == CALL:
        empty, delta = (
            block | {"input": {}},
            {"type": "input_json_delta", "partial_json": as_text(block["input"])},
        )
    else:
        empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
    yield {"type": "content_block_start", "content_block": empty}
    yield {"type": "content_block_delta", "delta": delta}
    yield {"type": "content_block_stop"}
