"""A record as values of its turn's transcript.

Each item and entry is a line, so that a turn shares all but its own with the turn before. Most entries hold only
what the client sent or got. Those are left out, and made again from their items.
"""

from dataclasses import fields, replace
from itertools import islice
from typing import Any

from naturali.agents.chat import Json
from naturali.agents.dialects import DIALECTS
from naturali.agents.dialects.base import Dialect
from naturali.turns.masking import masker_of
from naturali.turns.models import Generation, Transcript
from naturali.turns.parts.reading import read_together
from naturali.turns.upstream.groups import groups_of, hidden_key
from naturali.turns.upstream.record import Entry, Head, Record

_AT_THE_END = ("stored_items", "stored_id", "last_answer")


def write_record(record: Record, turn: Generation) -> None:
    dialect, transcript, masker = DIALECTS[record.head.dialect], turn.transcript, masker_of(turn)
    items = masker.mask(record.items)
    if masker.values:
        record = replace(record, head=replace(record.head, key=hidden_key(record.head.key)))
    # The role makes a long head share its pieces, as a system prompt does.
    lines: list[Json] = [{"role": "system", "head": _filled(record.head)}]
    end = {name: getattr(record, name) for name in _AT_THE_END if getattr(record, name)}
    position = 0
    for index, entry in enumerate(record.entries):
        if entry.turn_id == transcript.pk:
            end["opened"] = index - len(record.entries)
        if not _is_plain(dialect, entry):
            entry = replace(entry, turn_id="")
            if masker.values:
                entry.key = hidden_key(entry.key)
            lines.append(_filled(entry) | {"at": position, "items": len(entry.items)})
        position += len(entry.items)
    if (
        items and transcript.output[-1:] == items[-1:]
    ):  # the rest is then the last prompt, which is stored anyway
        end["reply_at"], items = len(transcript.output) - 1, items[:-1]
    transcript.sent_items = items
    transcript.sent_entries = [*lines, end]
    transcript.client_history = record.history


def read_record(turn: Generation) -> Record | None:
    """With the real values that the turn still keeps. None if it has called no model, or has been erased."""
    transcript, reveal = turn.transcript, masker_of(turn).reveal
    read_together(transcript, [*Transcript.SENT, "output"])
    if not transcript.sent_entries:
        return None
    first, *lines, last = reveal(transcript.sent_entries)
    head, end = Head(**first["head"]), dict(last)
    reply = [transcript.output[end.pop("reply_at")]] if "reply_at" in end else []
    dialect, items, position = DIALECTS[head.dialect], iter(reveal([*transcript.sent_items, *reply])), 0
    entries: list[Entry] = []
    for line in map(dict, lines):
        start, count = line.pop("at"), line.pop("items")
        entries += _plain_entries(dialect, list(islice(items, start - position)))
        entries.append(Entry(list(islice(items, count)), **line))
        position = start + count
    entries += _plain_entries(dialect, list(items))
    if opened := end.pop("opened", None):
        entries[opened].turn_id = transcript.pk
    return Record(head, entries, list(reveal(transcript.client_history)), **end)


def _plain_entries(dialect: Dialect, items: list[Json]) -> list[Entry]:
    return [Entry(group.items, group.key, group.is_reply) for group in groups_of(dialect, items)]


def _is_plain(dialect: Dialect, entry: Entry) -> bool:
    """Whether its items tell all of it but its turn."""
    if entry != Entry(entry.items, entry.key, entry.is_reply, turn_id=entry.turn_id):
        return False
    return [(group.key, group.is_reply) for group in groups_of(dialect, entry.items)] == [
        (entry.key, entry.is_reply)
    ]


def _filled(row: Head | Entry) -> dict[str, Any]:
    values = {field.name: getattr(row, field.name) for field in fields(row)}
    return {name: value for name, value in values.items() if value or (name == "told" and value is not None)}
