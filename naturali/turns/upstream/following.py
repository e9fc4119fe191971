"""Laying a client's history beside the record."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from naturali.agents.chat import Json
from naturali.agents.dialects.base import Dialect, Request
from naturali.core.text import as_text, text_of
from naturali.turns.messages import SYSTEM_ROLES, CallRequest, Message, requested_calls
from naturali.turns.upstream import notes
from naturali.turns.upstream.groups import Group, by_hidden_form, head_key, is_hidden, marked_as
from naturali.turns.upstream.record import Entry, Head, Record


def recognise(record: Record, asked: Request, groups: Sequence[Group]) -> None:
    """Give its plain key back to whatever was stored under a hidden one, and is in this request again."""
    keyed: list[Head | Entry] = [record.head, *record.entries]
    if hidden := [each for each in keyed if is_hidden(each.key)]:
        plain = by_hidden_form([head_key(asked), *(group.key for group in groups)])
        for each in hidden:
            each.key = plain.get(each.key, each.key)


def to_replay(
    earlier: Record, asked: Request, groups: Sequence[Group], turn_id: str
) -> tuple[list[Entry], int]:
    """The entries that stay, and the number of groups that they stand for."""
    entries = earlier.entries
    if asked.continues_stored:
        return list(entries), _already_stored(entries, groups)
    if earlier.head.key != head_key(asked):
        return [], 0
    kept = agreed(entries, groups)
    rest = entries[len(kept) :]
    is_same_turn = any(entry.turn_id == turn_id for entry in entries)
    if is_same_turn and len(kept) == len(groups) and rest and not rest[0].key:
        return [*kept, *rest], len(kept)  # the provider failed after hidden rounds, and this is the retry
    kept = _through_last_reply(kept)
    return kept, len(kept)


def kept_head(earlier: Head, asked: Request, builtin_tools: Sequence[Json]) -> Head:
    """Where entries are replayed. Only a history that the provider keeps outlasts a new prompt or new tools."""
    key = head_key(asked)
    return earlier if earlier.key == key else replace(earlier, key=key, builtin_tools=list(builtin_tools))


def fresh_head(
    dialect: Dialect, earlier: Head, asked: Request, groups: Sequence[Group], builtin_tools: Sequence[Json]
) -> Head:
    """A chat that began without us, and holds thinking, is bound to its own prompt and tools."""
    replies = [group.items for group in groups if group.is_reply]
    is_bound = not earlier.key and any(dialect.without_thinking(items) != items for items in replies)
    tools = [] if is_bound else list(builtin_tools)
    return Head(dialect.name, head_key(asked), earlier.tag, builtin_tools=tools, has_system=is_bound)


def agreed(entries: Sequence[Entry], groups: Sequence[Group]) -> list[Entry]:
    """The entries from the first on that the groups repeat, with the client's cache marks as they are now."""
    kept: list[Entry] = []
    for entry, group in zip(entries, groups, strict=False):
        if entry.key != group.key:
            break
        kept.append(replace(entry, items=marked_as(group.items, entry.items)))
    return kept


def _already_stored(entries: Sequence[Entry], groups: Sequence[Group]) -> int:
    """After a request that failed, the provider may have the first groups of this one."""
    answered = len(_through_last_reply([each for each in entries if each.key or not each.is_reply]))
    unanswered = [entry for entry in entries if entry.key][answered:]
    return len(agreed(unanswered, groups))


def _through_last_reply(entries: Sequence[Entry]) -> list[Entry]:
    """Nothing is bound to what follows it, and that may hold the notes of a turn that is being done again."""
    last = max((index for index, entry in enumerate(entries) if entry.is_reply), default=-1)
    return list(entries[: last + 1])


class Newcomers:
    """Entries for the groups that come after the agreed ones."""

    def __init__(
        self,
        dialect: Dialect,
        earlier: Record,
        history: Sequence[Message],
        results: Mapping[str, str],
        other_ids: Mapping[str, str],
    ) -> None:
        """`results` are what the model is to read in place of the client's, by call id."""
        self._dialect, self._tag, self._results = dialect, earlier.head.tag, results
        self._ids = {**other_ids, **earlier.ids}
        self._history = history
        replies = [entry for entry in earlier.entries if entry.is_reply and entry.key]
        repeats = Counter(entry.key for entry in replies)
        self._replies = {entry.key: entry for entry in replies if repeats[entry.key] == 1}
        self._awaits = {entry.key: entry.awaits for entry in replies}

    def entry_for(self, group: Group, told: notes.Told) -> Entry:
        if not group.is_reply:
            return self._input(group)
        if known := self._replies.pop(group.key, None):
            return self._replayed(known, group, told)
        ids = {id: self._ids[id] for id in group.call_ids if id in self._ids}
        items = group.items
        if written_by_us := [id for id in ids if not ids[id]]:
            items = self._dialect.without_calls(items, written_by_us)
        items = list(map(self._for_provider, items))
        return Entry(items, group.key, is_reply=True, ids=ids, awaits=self._awaits.get(group.key, ""))

    def _replayed(self, entry: Entry, group: Group, told: notes.Told) -> Entry:
        """Its hidden rounds still tell the model what it tried, but their thinking has lost its prompt."""
        # A greeting that opened the chat holds our system message, which is now written afresh.
        items = [item for item in entry.items if item.get("role") not in SYSTEM_ROLES]
        items = marked_as(group.items, self._dialect.without_thinking(items, but=group.items))
        if entry.told is None:
            return replace(entry, items=items)
        # Its update now follows other instructions, so each section of either has to be settled anew.
        return replace(entry, items=items, told=dict.fromkeys([*told, *entry.told], ""))

    def _input(self, group: Group) -> Entry:
        entry = Entry(key=group.key)
        (item,) = group.items
        for message in (each for each in group.messages if each["role"] == "tool"):
            call_id = message["tool_call_id"]
            if self._ids.get(call_id) == "":
                note = notes.released(self._call(call_id), self._results.get(call_id) or _result_in(message))
                item, entry.joins = self._dialect.result_as_text(item, call_id, note), True
            elif call_id in self._results:
                item = self._dialect.with_result(item, call_id, self._results[call_id])
        entry.items = [self._for_provider(item)]
        return entry

    def _call(self, call_id: str) -> CallRequest | None:
        calls = (call for message in reversed(self._history) for call in requested_calls(message))
        return next((call for call in calls if call.id == call_id), None)

    def _for_provider(self, item: Json) -> Json:
        return notes.untagged(self._dialect.renamed(item, self._ids), self._tag)


def _result_in(message: Message) -> str:
    result = text_of(message.get("content")) or as_text(message.get("content"))
    return f"It failed: {result}" if message.get("is_error") else result
