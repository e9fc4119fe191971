"""A client's history in pieces that can be known again, however its framework rewrites them."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from naturali.agents.chat import Json
from naturali.agents.dialects.base import Dialect, Request
from naturali.agents.projections.messages import content_of
from naturali.core.crypto import digest
from naturali.core.memo import Memo
from naturali.core.text import canonical_json, dump_json, text_of
from naturali.masking.stand_ins import forms_of, keyed
from naturali.turns.messages import SYSTEM_ROLES, Message, call_ids_of, requested_calls, shown_text

_HIDDEN = "keyed:"
KEY_LENGTH = 16
MARK = "cache_control"  # clients move it from request to request, and it is no part of the prompt

# Each request repeats the history, and the record repeats it again. This many take about 10 MB.
_keys: Memo[str] = Memo(50_000)


@dataclass
class Group:
    """One item of the client's, or all that the model wrote in a row."""

    dialect: Dialect
    items: list[Json]
    is_reply: bool

    def __post_init__(self) -> None:
        self.key = _keys.get(dump_json([self.dialect.name, self.is_reply, self.items]), self._find_key)

    @property
    def messages(self) -> list[Message]:
        return self.dialect.project(self.items)

    @property
    def is_system(self) -> bool:
        return any(message["role"] in SYSTEM_ROLES for message in self.messages[:1])

    @property
    def call_ids(self) -> list[str]:
        return [id for message in self.messages for id in call_ids_of(message)]

    def _find_key(self) -> str:
        messages = self.messages
        if self.is_reply and (messages or not self.items):
            return key_of(_of_reply(messages))
        return key_of([_of_input(message) for message in messages] or self.items)


def groups_of(dialect: Dialect, items: Sequence[Json]) -> list[Group]:
    groups: list[Group] = []
    for is_reply, run in groupby(items, dialect.is_models):
        if is_reply:
            groups.append(Group(dialect, list(run), is_reply=True))
        else:
            groups += [Group(dialect, [item], is_reply=False) for item in run]
    return groups


def head_key(request: Request) -> str:
    head = [unmarked(request.system), unmarked(request.parameters.get("tools") or [])]
    return _keys.get(dump_json(head), lambda: key_of(head))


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
    if not _has_mark_within(item):
        return item
    return item | {"content": [unmarked(_item_unmarked(part)) for part in item["content"]]}


def _has_mark_within(part: Json) -> bool:
    return any(MARK in each or _has_mark_within(each) for each in _markable(part))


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
