"""Writing the parts that values need, in the transaction that saves the rows which point at them."""

import json
from collections.abc import Sequence
from typing import Any
from uuid import UUID, uuid4

from django.db.models import Model

from naturali.turns.masking import keep_values, masker_of
from naturali.turns.models import Generation, Transcript
from naturali.turns.parts import sql
from naturali.turns.parts.reading import format_of, pointer_of
from naturali.turns.parts.trees import Trees

Slot = tuple[Model, str]  # a row, and the name of one of its `Stored` values


class Draft:
    """Values of one turn as trees. Making it reads every message, so where possible no transaction is open yet."""

    def __init__(self, generation: Generation, slots: Sequence[Slot]) -> None:
        self._generation, self._project_id, self._slots = generation, generation.project_id, slots
        self._pieces = [format_of(row, name).write(self._masked(row, name)) for row, name in slots]
        self._build(owner_of(generation))

    @property
    def roots(self) -> list[UUID | None]:
        return [UUID(root) if root else None for root in self._roots]

    def store(self) -> None:
        """Within a transaction, for a turn that has a row. The caller saves the rows."""
        self.write_parts()
        keep_values(self._generation)

    def write_parts(self) -> None:
        """Insert the missing parts and set the rows' pointers."""
        missing = sql.find_missing(self._trees.nodes)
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

    def _build(self, owner: str) -> None:
        self._trees = Trees(owner)
        self._roots = [self._trees.add(pieces) for pieces in self._pieces]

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
