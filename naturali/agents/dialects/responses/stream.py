"""Responses as the client gets them, whole or as events."""

from collections.abc import Iterator
from itertools import count

from naturali.agents.chat import Json
from naturali.agents.dialects.base import Answer, Request
from naturali.agents.projections import responses as native
from naturali.core import clock

_OPENING = ("response.created", "response.queued", "response.in_progress")
_CLOSING = ("response.completed", "response.incomplete", "response.failed")
_ABOUT_A_PART = (
    "response.content_part.",
    "response.output_text.",
    "response.refusal.",
    "response.reasoning_text.",
)
_WITH_LOGPROBS = ("response.output_text.delta", "response.output_text.done")
_STREAMED_FIELDS = {
    native.FUNCTION_CALL: ("arguments", "response.function_call_arguments"),
    native.CUSTOM_CALL: ("input", "response.custom_tool_call_input"),
}
_NO_USAGE = {
    "input_tokens": 0,
    "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
    "output_tokens": 0,
    "output_tokens_details": {"reasoning_tokens": 0},
    "total_tokens": 0,
}


class LastEvent:
    """It holds the whole response. Some servers leave out the items, which their own events have given."""

    def __init__(self) -> None:
        self._items: list[Json] = []
        self._response: Json | None = None

    def add(self, event: Json) -> None:
        kind = event.get("type")
        if kind == "response.output_item.done":
            self._items.append(event["item"])
        elif kind in _CLOSING:
            self._response = event["response"] | {"output": event["response"].get("output") or self._items}
        elif kind == "error":
            self._response = {"status": "failed", "output": [], "error": event}

    def body(self) -> Json | None:
        return self._response

    def so_far(self) -> Json:
        return self._response or {"output": self._items}


def response_of(answer: Answer, request: Request) -> Json:
    own = {"object": "response", "created_at": int(clock.now().timestamp()), "status": "completed"}
    own |= {"model": request.parameters["model"], "parallel_tool_calls": True, "usage": _NO_USAGE}
    response = own | answer.last_reply | {"id": answer.id, "output": answer.items}
    response.pop("output_text", None)  # some servers repeat the text there, and it may have been withheld
    # Also for our words in place of a stopped reply: on "incomplete", the Agents SDK raises and shows nothing.
    if answer.finish_reason:
        response |= {"status": "completed", "incomplete_details": None}
    return _as_asked(response, request) | answer.extras


def _as_asked(response: Json, request: Request) -> Json:
    """A response repeats its request. The client's is meant, without our rules and tools."""
    parameters = request.parameters
    return response | {
        "instructions": request.system,
        "previous_response_id": request.previous_id or None,
        "tools": parameters.get("tools") or [],
        "tool_choice": parameters.get("tool_choice") or "auto",
    }


class EventRelay:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._sequence, self._indexes = count(), count()
        self._has_begun = False
        self._open_index: int | None = None  # of the item that is being written, unless that is a call
        self._ours: dict[object, int | None] = {}  # by `_item_named_by`
        self._open_parts: dict[int, int] = {}  # by our index of their item

    def pass_on(self, event: Json) -> Iterator[Json]:
        kind = event.get("type")
        if kind in _OPENING:
            yield from self._begin(_as_asked(event["response"], self._request))
        elif kind in _CLOSING or kind == "error":
            self._ours.clear()
        else:
            if kind == "response.output_item.added":
                self._open_index = None if native.is_call(event["item"]) else next(self._indexes)
                self._ours[_item_named_by(event)] = self._open_index
            index = self._ours.get(_item_named_by(event), self._open_index)
            if index is not None:
                yield self._event(self._defaults(str(kind), index) | event | {"output_index": index})

    def finish(self, answer: Answer) -> Iterator[Json]:
        response = response_of(answer, self._request)
        yield from self._begin({name: value for name, value in response.items() if name not in answer.extras})
        for item in answer.added:
            place = {"output_index": next(self._indexes)}
            yield from (self._event(event | place) for event in _events_of(item))
        closing = f"response.{response['status']}"
        kind = closing if closing in _CLOSING else "response.failed"
        yield self._event({"type": kind, "response": response} | answer.extras)

    def fail(self, error: Json) -> Json:
        """OpenAI documents the fields at the top, and its SDKs raise only for those under `error`."""
        fields = {name: error["error"].get(name) for name in ("code", "message", "param")}
        return self._event({"type": "error", **fields, **error})

    def _begin(self, response: Json) -> Iterator[Json]:
        if not self._has_begun:
            self._has_begun = True
            empty: Json = response | {"status": "in_progress", "output": [], "usage": None, "error": None}
            for kind in ("response.created", "response.in_progress"):
                yield self._event({"type": kind, "response": empty | {"incomplete_details": None}})

    def _defaults(self, kind: str, index: int) -> Json:
        """llama.cpp leaves these out, and OpenAI's SDK cannot assemble a stream without the part's index."""
        if kind == "response.content_part.added":
            self._open_parts[index] = self._open_parts.get(index, -1) + 1
        defaults: Json = {}
        if kind.startswith(_ABOUT_A_PART):
            defaults["content_index"] = self._open_parts.get(index, 0)
        if kind in _WITH_LOGPROBS:
            defaults["logprobs"] = []
        return defaults

    def _event(self, event: Json) -> Json:
        return event | {"sequence_number": next(self._sequence)}


def _item_named_by(event: Json) -> object:
    """llama.cpp numbers no item, and ends them all after the last has begun."""
    if "output_index" in event:
        return event["output_index"]
    item = event.get("item") or {}
    return event.get("item_id") or item.get("id") or item.get("call_id")


def _events_of(item: Json) -> Iterator[Json]:
    kind, its_own = native.kind_of(item), {"item_id": item.get("id", "")}
    if kind == "message":
        yield {"type": "response.output_item.added", "item": item | {"status": "in_progress", "content": []}}
        yield from (event | its_own | {"content_index": 0} for event in _text_events(item["content"][0]))
    elif kind in _STREAMED_FIELDS:
        field, family = _STREAMED_FIELDS[kind]
        yield {"type": "response.output_item.added", "item": item | {"status": "in_progress", field: ""}}
        yield {"type": f"{family}.delta", "delta": item[field]} | its_own
        yield {"type": f"{family}.done", field: item[field], "name": item["name"]} | its_own
    else:
        yield {"type": "response.output_item.added", "item": item}
    yield {"type": "response.output_item.done", "item": item}


def _text_events(part: Json) -> Iterator[Json]:
    yield {"type": "response.content_part.added", "part": part | {"text": ""}}
    yield {"type": "response.output_text.delta", "delta": part["text"], "logprobs": []}
    yield {"type": "response.output_text.done", "text": part["text"], "logprobs": []}
    yield {"type": "response.content_part.done", "part": part}
