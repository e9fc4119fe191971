"""Turns of one recording that are played one after another. Each has all the messages of the one before.

What was worked out about those is handed on, so that a turn costs what is new in it. A live turn is a series of one.
"""

from collections.abc import Sequence
from dataclasses import replace

from naturali.masking.masker import Masker
from naturali.turns import history
from naturali.turns.facts import PastCall
from naturali.turns.masking import mask_messages, masker_of
from naturali.turns.messages import Message, call_ids_of
from naturali.turns.models import Generation, ToolCall
from naturali.turns.parts.saving import Beginning
from naturali.turns.threads import Exchange, add_to_exchanges


class Series:
    def __init__(self) -> None:
        self._start_again()
        self.stored: Beginning | None = None  # the latest turn's messages, as parts
        self.calls: list[PastCall] | None = None  # all that the conversation has made, with their real values
        self.hidden: set[str] = set()  # the stand-ins of values that no earlier turn holds in the clear
        self.may_have_gaps = True  # a turn after one that lacks its calls has a gap too

    def _start_again(self) -> None:
        self._given: list[Message] = []
        self._masked_with: set[str] = set()
        self.masked: list[Message] = []
        self.real: list[Message] = []
        self.exchanges = [Exchange()]
        self.has_calls = False

    def count_known(self, messages: Sequence[Message]) -> int:
        """How many of the first have been read. They are the same objects, so comparing reads no text."""
        count = len(self._given)
        return count if messages[:count] == self._given else 0

    def read(self, masker: Masker, messages: Sequence[Message]) -> None:
        """Brings `masked`, `real`, `exchanges` and `has_calls` up to these messages."""
        new = self._mask_the_new(masker, messages)
        if new is None:
            self._start_again()
            new = mask_messages(masker, messages)
        real = masker.reveal(new)
        self._given, self._masked_with = list(messages), set(masker.values)
        self.masked, self.real = [*self.masked, *new], [*self.real, *real]
        add_to_exchanges(self.exchanges, real)
        self.has_calls = self.has_calls or any(map(call_ids_of, new))

    def _mask_the_new(self, masker: Masker, messages: Sequence[Message]) -> list[Message] | None:
        """None if the known ones have to be read with them: a new value may stand in those too."""
        known = self.count_known(messages)
        if not known or messages[known - 1]["role"] == "assistant" or _answers_earlier_call(messages[known:]):
            return None
        if masker.values.keys() != self._masked_with:
            return None
        new = mask_messages(masker, messages[known:])
        return new if masker.values.keys() == self._masked_with else None

    def note_finished(
        self, turn: Generation, earlier: Sequence[PastCall], attempts: Sequence[ToolCall]
    ) -> None:
        """`earlier` have their real values."""
        masker = masker_of(turn)
        made = (history.revealed(history.past_call(each), masker.reveal) for each in attempts if each.made)
        # A result that is left for later would keep its whole turn in memory.
        self.calls = [*earlier, *(replace(call, result=call.result) for call in made)]
        self.hidden, self.may_have_gaps = set(masker.values), bool(turn.gap)


def _answers_earlier_call(messages: Sequence[Message]) -> bool:
    """A call's id may be masked, and its result must then get the same."""
    call_ids = {id for message in messages for id in call_ids_of(message)}
    return any(each["role"] == "tool" and each["tool_call_id"] not in call_ids for each in messages)
