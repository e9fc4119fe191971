"""A recorded conversation as exchanges: what the user said in one go, and the turn that answered it.

Each has an outline, by which a later import knows it again. An outline holds a mark for each text, call and result,
and none for call ids, system prompts or the way that a log groups them into messages.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from naturali.core.crypto import digest
from naturali.core.text import canonical_json, text_of, tidy
from naturali.doors.imports.digests import Digests
from naturali.doors.imports.spans import turn_spans
from naturali.doors.imports.times import stated_times
from naturali.turns.gaps import CAPTURE_STATUS
from naturali.turns.messages import Message, new_user_text, reply_text, requested_calls, result_of

MARK_LENGTH = 12
USER, TEXT, CALL, RESULT = "u", "t", "c", "r"  # how each kind of mark begins
_ABOUT_A_MESSAGE = ("created_at", "model", "usage", CAPTURE_STATUS)
_TICK = timedelta(milliseconds=1)
_COARSEST_CLOCK = timedelta(seconds=1)


@dataclass
class Outline:
    asked: str
    answer: str  # empty while the user has had none
    times: list[float] = field(default_factory=list)  # the first and the last that the log gives
    turn_id: str = ""


@dataclass
class Exchange:
    outline: Outline
    start: int  # where the answer is among the messages
    end: int
    said: list[tuple[str, str]]  # the roles and texts that a conversation keeps of it
    user_text: str  # the latest message, which rules read
    asked_at: datetime | None

    @property
    def is_answered(self) -> bool:
        return self.start < self.end


def read_exchanges(messages: list[Message], digests: Digests) -> list[Exchange]:
    spans = list(turn_spans(messages))
    ends = [0, *(end for _, end in spans)]
    if any(_marks(digests, message) for message in messages[ends[-1] :]):
        spans.append((len(messages), len(messages)))
    return [_exchange(digests, messages, since, *span) for since, span in zip(ends, spans, strict=False)]


def _exchange(digests: Digests, messages: list[Message], since: int, start: int, end: int) -> Exchange:
    asked, answer = messages[since:start], messages[start:end]
    latest_words = [message for message in asked if message["role"] == "user"][-1:]
    times = list(stated_times([*latest_words, *answer]))
    outline = Outline(_joined_marks(digests, asked), _joined_marks(digests, answer))
    if times:
        outline.times = [min(times).timestamp(), max(times).timestamp()]
    texts = [("user", new_user_text(asked)), ("assistant", reply_text(answer))]
    said = [(role, text) for role, text in texts if text]
    user_text = "".join(text_of(message.get("content")) for message in latest_words)
    return Exchange(outline, start, end, said, user_text, next(iter(times), None))


def joined(outlines: Sequence[Outline]) -> str:
    """That of a conversation begins with that of each of its earlier states."""
    return "".join(outline.asked + outline.answer for outline in outlines)


def split_marks(marks: str) -> list[str]:
    return [marks[start : start + MARK_LENGTH] for start in range(0, len(marks), MARK_LENGTH)]


def _joined_marks(digests: Digests, messages: list[Message]) -> str:
    return "".join(_marks(digests, message) for message in messages)


def _marks(digests: Digests, message: Message) -> str:
    content = message.get("content")
    match message["role"]:
        case "user":
            return _mark(digests, USER, [_words(content), _attachments(content)], {"content": content})
        case "tool":
            return _mark(digests, RESULT, result_of(message).value)
        case "assistant":
            marks = [_mark(digests, CALL, [call.name, call.arguments]) for call in requested_calls(message)]
            if words := _words(content or message.get("refusal")):
                marks.insert(0, _mark(digests, TEXT, words, " ".join(words)))
            if not marks and (message.get("error") or CAPTURE_STATUS in message):
                return _mark(digests, TEXT, [])
            return "".join(marks)
    return ""


def _words(content: Any) -> list[str]:
    return tidy(text_of(content)).split()


def _mark(digests: Digests, kind: str, value: Any, source: Any = None) -> str:
    """`source` is the text that `value` was made from, where masking would not know it again."""
    return digests.choose(digest(canonical_json(value)), source or value, prefix=kind, length=MARK_LENGTH)


def _attachments(content: Any) -> list[Any]:
    if not isinstance(content, list):
        return []
    return [part for part in content if isinstance(part, dict) and "text" not in part]


def turn_times(exchanges: Sequence[Exchange], began_at: datetime) -> list[datetime]:
    """Its own where the log gives one. The others, and those that share a second, keep their order."""
    times: list[datetime] = []
    earliest = began_at
    for exchange in exchanges:
        time = exchange.asked_at or earliest
        if times and earliest - _COARSEST_CLOCK < time < earliest:
            time = earliest
        times.append(time)
        earliest = time + _TICK
    return times


def as_stored(message: Message) -> Message:
    """Its time, model and tokens belong to the turn."""
    return {key: value for key, value in message.items() if key not in _ABOUT_A_MESSAGE}
