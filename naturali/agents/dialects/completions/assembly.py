"""Streamed chunks, put back together as one completion."""

from copy import copy
from typing import Any

from naturali.agents.chat import Json
from naturali.agents.dialects.base import parts_of
from naturali.agents.dialects.pieces import extend_list, extend_text, joined

_SENT_WHOLE = ("role", "id", "type", "name")  # any other text may come in pieces


class Assembly:
    def __init__(self) -> None:
        self.finish_reason: str | None = None
        self._envelope: Json = {}
        self._message: Json = {"content": None}
        self._calls: list[Json] = []
        self._by_index: dict[Any, Json] = {}

    def add(self, chunk: Json) -> None:
        self._envelope |= {key: value for key, value in chunk.items() if value and key != "choices"}
        for choice in chunk.get("choices") or []:
            self.finish_reason = choice.get("finish_reason") or self.finish_reason
            delta = dict(choice.get("delta") or {})
            for part in delta.pop("tool_calls", None) or []:
                self._add_call(dict(part))
            self._add_content(delta.pop("content", None))
            _merge(self._message, delta)

    def body(self) -> Json | None:
        return None if self.finish_reason is None else self.so_far()

    def so_far(self) -> Json:
        message = joined(self._message)
        if self._calls:
            message["tool_calls"] = joined(self._calls)
        choice = {"index": 0, "message": message, "finish_reason": self.finish_reason}
        return self._envelope | {"object": "chat.completion", "choices": [choice]}

    def _add_content(self, more: Any) -> None:
        """It may come as text, as lists of parts, or as both in turn. Text that was cut stays one part."""
        content = self._message["content"]
        if isinstance(more, str) and not isinstance(content, list):
            extend_text(self._message, "content", more)
        elif isinstance(more, str | list):
            if not isinstance(content, list):
                content = self._message["content"] = parts_of(joined(content))
            for part in parts_of(more):
                _add_part(content, part)

    def _add_call(self, part: Json) -> None:
        index = part.pop("index", None)
        call = self._by_index.get(index)
        # Some servers number every call 0, or not at all: a new id, then, marks a new call.
        if call is None or _has_another_id(part, call):
            call = {"type": "function"}
            self._by_index[index] = call
            self._calls.append(call)
        _merge(call, part)


def _has_another_id(part: Json, call: Json) -> bool:
    if not part.get("id") or not call.get("id"):
        return False
    return bool(part["id"] != call["id"])


def _add_part(parts: list[Any], part: Any) -> None:
    if parts and _is_text(parts[-1]) and _is_text(part):
        extend_text(parts[-1], "text", part.get("text", ""))
    else:
        parts.append(copy(part))  # the client has yet to get the chunk


def _is_text(part: Json) -> bool:
    return part.get("type") == "text"


def _merge(whole: Json, part: Json) -> None:
    for key, value in part.items():
        if isinstance(value, dict):
            _merge(whole.setdefault(key, {}), value)
        elif isinstance(value, str) and key not in _SENT_WHOLE:
            extend_text(whole, key, value)
        elif isinstance(value, list):
            extend_list(whole, key, value)
        elif value:
            whole[key] = value
