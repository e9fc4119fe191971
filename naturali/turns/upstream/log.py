"""The record of a chat while one request is being answered."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from naturali.agents.chat import Json
from naturali.agents.dialects.base import PAUSED, Dialect, Reply, Request
from naturali.core.text import dump_json
from naturali.turns.messages import Message
from naturali.turns.upstream import following, notes, placing
from naturali.turns.upstream.groups import Group, groups_of
from naturali.turns.upstream.record import HOLD, PAUSE, Head, Record


class Log:
    """Call `follow`; then for each round `tell`, `request` and `add_reply`; then `deliver`."""

    def __init__(self, dialect: Dialect, request: Request, earlier: Record | None, agent_id: str) -> None:
        self.dialect, self.asked = dialect, request
        self.groups = groups_of(dialect, request.items)
        self.record = earlier or Record(Head.new(dialect.name, agent_id), stored_id=request.previous_id)
        self.history: list[Message] = []  # the client's, with any that it has left to the provider
        self.other_ids: Mapping[str, str] = {}  # the provider's by ours, of calls that the record lacks
        self._settled = 0  # entries that the provider has seen, and that no note may change

    def follow(
        self, turn_id: str, builtin_tools: Sequence[Json], results: Mapping[str, str] | None = None
    ) -> None:
        """Make the record stand for the client's history. `builtin_tools` are offered if the chat begins here."""
        earlier, is_stored = self.record, self.asked.continues_stored
        following.recognise(earlier, self.asked, self.groups)
        left_out = earlier.history if is_stored else []
        self.history = [*left_out, *(message for group in self.groups for message in group.messages)]
        kept, repeated = following.to_replay(earlier, self.asked, self.groups, turn_id)
        if kept:
            head = following.kept_head(earlier.head, self.asked, builtin_tools)
        else:
            head = following.fresh_head(self.dialect, earlier.head, self.asked, self.groups, builtin_tools)
        self.record = Record(head, kept, list(left_out))
        if is_stored:
            self.record.stored_items, self.record.stored_id = earlier.stored_items, earlier.stored_id
        self._settled = len(kept)
        newcomers = following.Newcomers(self.dialect, earlier, self.history, results or {}, self.other_ids)
        told = self.record.told
        for group in self.groups[repeated:]:
            entry = newcomers.entry_for(group, told)
            told = told if entry.told is None else entry.told
            self.record.entries.append(entry)

    def go_on_with(self, request: Request) -> None:
        """Before `follow`, where one run of the loop makes many requests of its own."""
        self.asked, self.groups = request, groups_of(self.dialect, request.items)

    def tell(self, turn_id: str, instructions: str, context: str) -> None:
        """Add whatever of the turn's instructions and recalled text the model has yet to get."""
        record, head = self.record, self.record.head
        if record.awaits == PAUSE:  # the provider goes on with its own tools only if nothing follows
            return
        if not head.has_system:
            head.has_system, head.told = True, notes.told_by(instructions)
            if instructions:
                placing.place_rules(
                    self.dialect, record, self.groups, notes.announced(instructions, head.tag)
                )
        is_new_turn = all(entry.turn_id != turn_id for entry in record.entries)
        update = self._update(instructions, is_new_turn)
        recalled = notes.untagged(context, head.tag) if is_new_turn else ""
        go_on = notes.GO_ON if record.awaits == HOLD else ""
        note = "\n\n".join(filter(None, [update, recalled, go_on]))
        entry = placing.place_note(self.dialect, record, note, settled=self._settled)
        if update:
            entry.told = notes.told_by(instructions)
        if is_new_turn:
            entry.turn_id = turn_id

    def request(self, parameters: Json) -> Request:
        record, system = self.record, self.asked.system
        if record.head.rules:
            system = self.dialect.system_with(system, record.head.rules)
        own = parameters.get("tools") or []
        # Some providers refuse any tool beside JSON mode, which a chat may turn to late.
        if record.head.builtin_tools and (own or not self.dialect.wants_json(parameters)):
            tools = [*own, *map(self.dialect.define, record.head.builtin_tools)]
            parameters = parameters | {"tools": tools}
        if not self.asked.continues_stored:
            return Request(placing.joined_items(self.dialect, record), parameters, system)
        previous_id = "" if self.asked.conversation_id else record.stored_id
        items = record.items[record.stored_items :]
        return Request(items, parameters, system, previous_id, self.asked.conversation_id)

    def add_reply(self, reply: Reply, items: Sequence[Json]) -> None:
        """`items` are those of the reply that the provider is to get back."""
        entry = self.record.open_entry()
        entry.items += self.dialect.for_history(items, self.asked.parameters)
        entry.awaits = PAUSE if reply.finish_reason == PAUSED else ""
        self._settled = len(self.record.entries)
        if self.is_stored_upstream:
            self.record.stored_items = len(self.record.items)
            self.record.stored_id = str(reply.body.get("id") or "")

    @property
    def is_stored_upstream(self) -> bool:
        """Whether a reply, with all before it, can be continued by its id."""
        is_on = self.asked.parameters.get("store") is not False or bool(self.asked.conversation_id)
        return self.dialect.may_keep_state and is_on

    @property
    def ends_with_input(self) -> bool:
        """Else the model's last calls have no results, and the provider would refuse the record."""
        items = self.record.items
        return bool(items) and not self.dialect.is_models(items[-1])

    def add_hidden(self, *items: Json) -> None:
        """Results and words that only the provider gets."""
        entry = self.record.open_entry()
        entry.items += [notes.untagged(item, self.record.head.tag) for item in items]
        entry.joins = True

    def deliver(self, items: Sequence[Json], ids: Mapping[str, str], *, has_hold: bool = False) -> None:
        """The client gets these items for the rounds since its history, and will send them back as one group."""
        entry = self.record.open_entry()
        entry.ids |= ids
        if has_hold:
            entry.awaits = HOLD
        if self.dialect.may_keep_state:
            theirs = set(map(dump_json, entry.items))
            entry.made_up += [
                item for item in items if dump_json(self.dialect.renamed(item, ids)) not in theirs
            ]
            self.record.history = [*self.history, *self.dialect.project(items)]
        if self.groups and self.groups[-1].is_reply and len(self.record.entries) > 1:
            items = [*self.groups.pop().items, *items]
            entry = self.record.join_last_two()
        self.groups.append(Group(self.dialect, list(items), is_reply=True))
        entry.key = self.groups[-1].key

    def recall_answer(self, answered: Record) -> None:
        """The client has left out our last answer. If `answered` ends with it, its rounds stay, as hidden ones."""
        following.recognise(answered, self.asked, self.groups)
        *before, last = answered.entries
        if self.asked.continues_stored or answered.head.key != self.record.head.key:
            return
        kept = following.agreed(before, self.groups)
        if len(kept) == len(before) == len(self.groups) and not last.ids:
            self.record = Record(answered.head, [*kept, replace(last, key="", awaits="")])
            self._settled = len(self.record.entries)

    def drop_thinking(self) -> bool:
        """For good, and in place of a refusal. False if there is none."""
        before = self.record.items
        for entry in self.record.entries:
            entry.items = self.dialect.without_thinking(entry.items)
        return self.record.items != before

    def _update(self, instructions: str, is_new_turn: bool) -> str:
        record, head = self.record, self.record.head
        if not self._settled and record.told == head.told == notes.told_by(instructions):
            return ""  # the system prompt was written for this very turn
        is_announced = bool(head.told) or any(entry.told for entry in record.entries)
        return notes.update(
            record.told, instructions, head.tag, is_new_turn=is_new_turn, is_announced=is_announced
        )
