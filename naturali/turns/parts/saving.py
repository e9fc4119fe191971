"""Writing the parts that values need, in the transaction that saves the rows which point at them."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple
from uuid import UUID, uuid4

from django.db.models import Model

from naturali.turns.masking import keep_values, masker_of
from naturali.turns.models import Generation, Transcript
from naturali.turns.parts import sql
from naturali.turns.parts.formats import LINES
from naturali.turns.parts.reading import format_of, pointer_of
from naturali.turns.parts.trees import Stem, Trees

Slot = tuple[Model, str]  # a row, and the name of one of its `Stored` values


class Beginning(NamedTuple):
    """A turn's input, with which that of the next turn may begin."""

    owner: str
    messages: list[Any]
    stem: Stem


class Draft:
    """Values of one turn as trees. Making it reads every message, so where possible no transaction is open yet."""

    def __init__(self, generation: Generation, slots: Sequence[Slot], after: Beginning | None = None) -> None:
        self._generation, self._project_id, self._slots = generation, generation.project_id, slots
        self._values = [self._masked(row, name) for row, name in slots]
        self.beginning: Beginning | None = None  # if the transcript's input is among the slots
        self._build(owner_of(generation), after)

    @property
    def roots(self) -> list[UUID | None]:
        return [UUID(root) if root else None for root in self._roots]

    def store(self) -> None:
        """Within a transaction, for a turn that has a row. The caller saves the rows."""
        self.write_parts()
        keep_values(self._generation)

    def write_parts(self) -> None:
        """Insert the missing parts and set the rows' pointers."""
        if sql.find_missing(self._taken_over):  # the turn before has been deleted or masked again
            self._build(owner_of(self._generation))
        missing = sql.to_insert(self._trees.nodes)
        reused = self._pointed_at_by(missing) - missing
        if sql.hold(self._project_id, reused) != reused:
            # One may be being deleted. Waiting to see could deadlock, so this turn gets a copy of its own.
            self._build(owner=uuid4().hex)
            missing = set(self._trees.nodes)
        sql.insert(self._project_id, {id: self._trees.nodes[id] for id in missing})
        for (row, name), root in zip(self._slots, self.roots, strict=True):
            setattr(row, pointer_of(name), root)

    def _masked(self, row: Model, name: str) -> Any:
        """In memory, a model's reply and the record of what it was sent have the real text."""
        value = getattr(row, name)
        if isinstance(row, Transcript) and name in Transcript.READY_TO_STORE:
            return value
        return masker_of(self._generation).mask(value)

    def _build(self, owner: str, after: Beginning | None = None) -> None:
        self._trees = Trees(owner)
        self._taken_over: Sequence[str] = ()
        self._roots: list[str | None] = []
        for (row, name), value in zip(self._slots, self._values, strict=True):
            if isinstance(row, Transcript) and name == "input":
                self._roots.append(self._add_input(owner, value, after))
            else:
                self._roots.append(self._trees.add(format_of(row, name).write(value)))

    def _add_input(self, owner: str, messages: list[Any], after: Beginning | None) -> str | None:
        if not (after and after.owner == owner and messages[: len(after.messages)] == after.messages):
            after = Beginning(owner, [], Stem())
        stem = self._trees.grow(after.stem, LINES.write(messages[len(after.messages) :]))
        self._taken_over, self.beginning = after.stem.branches, Beginning(owner, list(messages), stem)
        return self._trees.root_of(stem)

    def _pointed_at_by(self, new_ids: set[str]) -> set[str]:
        """The roots, and the halves of the new parts. Whatever is further down is kept alive by these."""
        new_nodes = [self._trees.nodes[id] for id in new_ids]
        halves = [half for node in new_nodes for half in (node.left, node.right)]
        return {id for id in [*self._roots, *halves] if id}


def owner_of(generation: Generation) -> str:
    """Turns share parts only if this is the same.

    A conversation may name its end user later, so until then it is an owner of its own, with its replays and
    readings. Turns with neither share within their tenant, and one that is named later keeps what it has shared.
    """
    turn = generation
    while not (turn.end_user or turn.conversation_id) and turn.initiator:
        turn = turn.initiator
    conversation_id = None if turn.end_user else turn.conversation_id
    return json.dumps([turn.project_id, turn.tenant, turn.end_user, conversation_id])
