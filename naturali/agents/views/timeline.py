"""A conversation as people read it: what was said, with each turn's tool calls before its reply."""

from dataclasses import dataclass
from datetime import datetime

from naturali.agents.models import Conversation, Message
from naturali.turns.models import Generation


@dataclass(frozen=True)
class Entry:
    at: datetime
    message: Message | None = None
    turn: Generation | None = None


def build_timeline(conversation: Conversation) -> list[Entry]:
    turns = list(conversation.generations.prefetch_related("calls").order_by("created_at"))
    by_reply = {turn.reply_message_id: turn for turn in turns}
    entries = [Entry(m.created_at, m, by_reply.get(m.pk)) for m in conversation.messages.all()]
    for turn in turns:
        if turn.reply_message_id is None:  # still running, failed, or it ended without a word
            place = _place_of(turn, entries)
            entries.insert(place, Entry(turn.completed_at or turn.created_at, turn=turn))
    return entries


def _place_of(turn: Generation, entries: list[Entry]) -> int:
    """Before whatever came after it ended."""
    for place, entry in enumerate(entries):
        if turn.completed_at and entry.at > turn.completed_at:
            return place
    return len(entries)
