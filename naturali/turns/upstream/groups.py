"""A client's history in pieces that can be known again, however its framework rewrites them."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from naturali.agents.chat import Json
from naturali.agents.dialects.base import Dialect, Request
from naturali.agents.projections.messages import content_of
from naturali.core.crypto import digest
from naturali.core.text import canonical_json, text_of
from naturali.masking.stand_ins import forms_of, keyed
from naturali.turns.messages import SYSTEM_ROLES, Message, requested_calls, shown_text

_HIDDEN = "keyed:"
KEY_LENGTH = 16
MARK = "cache_control"  # clients move it from request to request, and it is no part of the prompt


@dataclass(slots=True)
class Group:
    """One item of the client's, or all that the model wrote in a row."""

    items: list[Json]
    messages: list[Message]
    is_reply: bool
    key: str

    @property
    def is_system(self) -> bool:
        return bool(self.messages) and self.messages[0]["role"] in SYSTEM_ROLES

    @property
    def call_ids(self) -> list[str]:
        return [call.id for message in self.messages for call in requested_calls(message)]


def groups_of(dialect: Dialect, items: Sequence[Json]) -> list[Group]:
    runs: list[list[Json]] = []
    for item in items:
        if runs and dialect.is_models(item) and dialect.is_models(runs[-1][-1]):
            runs[-1].append(item)
        else:
            runs.append([item])
    return [group_of(dialect, run, is_reply=dialect.is_models(run[0])) for run in runs]


def group_of(dialect: Dialect, items: Sequence[Json], *, is_reply: bool) -> Group:
    messages = dialect.project(items)
    if is_reply and (messages or not items):
        essence: Any = _of_reply(messages)
    else:
        essence = [_of_input(message) for message in messages] or items
    return Group(list(items), messages, is_reply, key_of(essence))


def head_key(request: Request) -> str:
    return key_of([unmarked(request.system), unmarked(request.parameters.get("tools") or [])])


def hidden_key(key: str) -> str:
    """As it is stored in a chat with masked values. It equals no group's until `following.recognise` has seen it."""
    return _HIDDEN + keyed(key) if key and not is_hidden(key) else key


def is_hidden(key: str) -> bool:
    return key.startswith(_HIDDEN)


def by_hidden_form(keys: Iterable[str]) -> dict[str, str]:
    return {_HIDDEN + form: key for key in keys for form in forms_of(key)}


def key_of(value: Any) -> str:
    return digest(json.dumps(value, sort_keys=True))[:KEY_LENGTH]


def _of_reply(messages: Sequence[Message]) -> list[str]:
    """Frameworks join its texts, space its arguments and drop its reasoning, each in their own way."""
    calls = [call for message in messages for call in requested_calls(message)]
    words = "".join(word for message in messages for word in shown_text(message).split())
    return [words, *(canonical_json([call.id, call.name, call.arguments]) for call in calls)]


def _of_input(message: Message) -> list[Any]:
    content = content_of(message.get("content"))
    others = [part for part in content if part["type"] != "text"] if isinstance(content, list) else []
    said = text_of(content) or (content if not others else "")
    return [message["role"], said, others, message.get("tool_call_id"), bool(message.get("is_error"))]


def unmarked(value: Any) -> Any:
    """A block, or a list of them."""
    if isinstance(value, list):
        return list(map(unmarked, value))
    if isinstance(value, dict) and MARK in value:
        return {name: part for name, part in value.items() if name != MARK}
    return value


def marked_as(theirs: Sequence[Json], ours: Sequence[Json]) -> list[Json]:
    """Our items, with their cache marks where the client has them now."""
    items = list(map(_item_unmarked, ours))
    for marked in (part for item in theirs for part in _markable(item) if part.get(MARK)):
        _put_mark(items, marked)
    return items


def _markable(item: Json) -> list[Json]:
    content = item.get("content")
    return [part for part in content if isinstance(part, dict)] if isinstance(content, list) else []


def _item_unmarked(item: Json) -> Json:
    if not any(MARK in part or MARK in str(_markable(part)) for part in _markable(item)):
        return item
    return item | {"content": [unmarked(_item_unmarked(part)) for part in item["content"]]}


def _put_mark(items: list[Json], marked: Json) -> None:
    """On the same block, or else at the end."""
    places = [(index, at) for index, item in enumerate(items) for at, _ in enumerate(_markable(item))]
    same = [(index, at) for index, at in places if items[index]["content"][at] == unmarked(marked)]
    if not places and items and isinstance(items[-1].get("content"), str):
        items[-1] = items[-1] | {"content": [{"type": "text", "text": items[-1]["content"]}]}
        places = [(len(items) - 1, 0)]
    if places:
        index, at = (same or places)[-1]
        content = list(items[index]["content"])
        content[at] = content[at] | {MARK: marked[MARK]}
        items[index] = items[index] | {"content": content}
