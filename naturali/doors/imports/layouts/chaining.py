"""Joining the rows of one conversation. Each request repeats the history, and its calls must count once."""

import math
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from typing import Any

from naturali.agents.projections.messages import SYSTEM_ROLES
from naturali.core.text import canonical_json, json_or_text, text_of
from naturali.doors.imports.layouts.records import Record
from naturali.turns.shapes.keys import fields_of, first
from naturali.turns.shapes.pieces import Json
from naturali.turns.shapes.times import read_time

Mark = tuple[str, str]  # a role, and what was said or done

_MOST_SEARCHED = 10_000  # messages; the import refuses a longer conversation


def chain_records(records: list[Record]) -> list[Record]:
    """A whole conversation with an id of its own stays as it is."""
    whole: list[Record] = []
    pieces: list[Record] = []
    for record in records:
        is_piece = record.is_call or (record.labels.session and record.id is None)
        (pieces if is_piece else whole).append(record)
    chains = _Chains()
    for record in _in_order(pieces):
        chains.add(record)
    return [*whole, *chains.conversations]


def _in_order(records: list[Record]) -> list[Record]:
    """By time. Without times a session goes by the file, and other requests grow longer."""
    times = [read_time(record.labels.time) for record in records]
    if not all(times):
        return sorted(records, key=_length)
    timed = zip(map(datetime.fromisoformat, filter(None, times)), records, strict=True)
    return [record for _, record in sorted(timed, key=lambda pair: (pair[0], _length(pair[1])))]


def _length(record: Record) -> float:
    if record.labels.session:
        return 0
    return math.inf if record.follows else len(record.messages)


class _Chains:
    def __init__(self) -> None:
        self.conversations: list[Record] = []
        self._by_name: dict[tuple[Any, ...], Record] = {}  # a session's id, or that of a reply
        self._by_ending: dict[tuple[Any, ...], list[Record]] = defaultdict(list)
        self._seen: set[str] = set()
        self._known: dict[int, list[Mark]] = {}  # of each conversation that has been extended, by its `id()`

    def add(self, record: Record) -> None:
        if self._is_a_copy(record):
            return
        conversation = self._earlier(record)
        if conversation is None:
            conversation = record
            self.conversations.append(record)
        else:
            _extend(conversation, self._marks_of(conversation), record)
        self._by_name["reply", str(record.reply_id)] = conversation
        if record.labels.session:
            self._by_name[_session(record)] = conversation
        else:
            self._by_ending[_ending(record, record.messages)].append(conversation)

    def _marks_of(self, conversation: Record) -> list[Mark]:
        if id(conversation) not in self._known:
            self._known[id(conversation)] = _marks(_spoken(conversation.messages))
        return self._known[id(conversation)]

    def _is_a_copy(self, record: Record) -> bool:
        """A line that was logged twice. Without a time or an id, a user may just have said the same again."""
        occasion = [record.id, record.reply_id, record.labels.time]
        mark = canonical_json([occasion, _session(record), record.digest, _marks(record.messages[-1:])])
        is_a_copy = any(occasion) and mark in self._seen
        self._seen.add(mark)
        return is_a_copy

    def _earlier(self, record: Record) -> Record | None:
        if record.follows and (earlier := self._by_name.get(("reply", str(record.follows)))):
            return earlier
        if record.labels.session:
            return self._by_name.get(_session(record))
        for role in ("tool", "user"):  # its request ends with one or the other
            history = _up_to_last(role, record.messages)
            if history and (waiting := self._by_ending.get(_ending(record, history))):
                return waiting.pop(0)
        return None


def _session(record: Record) -> tuple[Any, ...]:
    """Two end users may have sessions of the same name."""
    return "session", record.labels.session, record.labels.end_user, record.labels.tenant


def _ending(record: Record, messages: list[Json]) -> tuple[Any, ...]:
    """All that the user said, and the last reply. An agent may leave its calls out of the history."""
    answered = _up_to_last("assistant", messages)
    asked = [message for message in answered or messages if message["role"] == "user"]
    return record.labels.end_user, record.labels.tenant, *_marks([*asked, *answered[-1:]])


def _up_to_last(role: str, messages: list[Json]) -> list[Json]:
    ends = [index + 1 for index, message in enumerate(messages) if message["role"] == role]
    return messages[: max(ends, default=0)]


def _spoken(messages: list[Json]) -> list[Json]:
    return [message for message in messages if message["role"] not in SYSTEM_ROLES]


def _extend(conversation: Record, known: list[Mark], record: Record) -> None:
    """`known` are the conversation's marks, and grow with it."""
    said = _spoken(record.messages)
    marks = _marks(said)
    if known[: len(marks)] != marks or _may_be_said_again(record):
        repeated = _repeated(known, marks)
        conversation.messages += said[repeated:]
        known += marks[repeated:]
    conversation.tools = list(
        {_name_of(tool): tool for tool in (*conversation.tools, *record.tools)}.values()
    )
    conversation.row_ids += record.row_ids
    conversation.problems += record.problems
    conversation.line = min(conversation.line, record.line)


def _name_of(tool: Json) -> str:
    return str(fields_of(first(tool, "function", "custom")).get("name", tool.get("type")))


def _may_be_said_again(record: Record) -> bool:
    """One turn on an occasion of its own, as against an earlier state of the whole conversation."""
    is_one_turn = sum(message["role"] == "user" for message in record.messages) == 1
    return is_one_turn and (record.is_call or record.labels.time is not None)


def _repeated(known: list[Mark], said: list[Mark]) -> int:
    """How many messages at the start of `said` are history. That may be trimmed, or lack its calls."""
    if len(said) > len(known) and said[: len(known)] == known:
        return len(known)
    asked = [index for index, (role, _) in enumerate(said) if role in ("user", "tool")]
    count, position = 0, max(0, len(known) - _MOST_SEARCHED)
    for index, mark in enumerate(said[: max(asked, default=0)]):
        with suppress(ValueError):
            position = known.index(mark, position) + 1
            if mark[0] == "assistant":
                count = index + 1
    return count + _overlap(known, said[count:])


def _overlap(known: list[Mark], said: list[Mark]) -> int:
    """A request that failed is sent again."""
    unanswered = 0
    while unanswered < min(len(known), len(said) + 1) and known[-1 - unanswered][0] != "assistant":
        unanswered += 1
    return unanswered if unanswered and known[-unanswered:] == said[:unanswered] else 0


def _marks(messages: list[Json]) -> list[Mark]:
    return [(message["role"], _content_mark(message)) for message in messages]


def _content_mark(message: Json) -> str:
    if calls := message.get("tool_calls"):
        return canonical_json(list(map(_call_mark, calls)))
    return " ".join(text_of(message.get("content")).split())


def _call_mark(call: Any) -> Any:
    match call:
        case {"id": call_id, "function": {"name": name, "arguments": str(arguments)}}:
            return [call_id, name, json_or_text(arguments)]
    return call
