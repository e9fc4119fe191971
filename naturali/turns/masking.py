"""A turn's rows hold stand-ins. The pipeline masks what comes in, and doors and checks reveal what they pass on."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from django.db import transaction
from django.db.models import Model

from naturali.agents.services.kept_values import keep_in_conversation
from naturali.core.text import text_of
from naturali.masking.json_values import changed
from naturali.masking.masker import Masker, Values, merged, unseal
from naturali.masking.models import columns_keeping
from naturali.masking.stand_ins import keyed
from naturali.turns.messages import Message
from naturali.turns.models import Generation
from naturali.turns.shapes.pairing import MADE_UP, is_made_up


class TurnMasker(Masker):
    def __init__(self, generation: Generation) -> None:
        super().__init__(generation.project_id, generation.masked_kinds)
        self.stored: Values = {}
        self.read(generation.kept_values)

    def read(self, kept_values: str) -> None:
        """The turn's own, as its row has them now."""
        self.stored = unseal(kept_values)
        self.has_lost_values = bool(kept_values) and not self.stored
        self.learn(self.stored)

    def adopt(self, earlier: Generation | None) -> None:
        """The values of a turn whose work this one carries on. It must be the same customer's."""
        if earlier:
            self.learn(unseal(earlier.kept_values))


def mask_messages(masker: Masker, messages: Sequence[Message]) -> list[Message]:
    for before, message in pairwise(messages):
        if (before["role"], message["role"]) == ("assistant", "user"):
            masker.hear_answer(text_of(before.get("content")), text_of(message.get("content")))
    masked = list(masker.mask(messages))
    return _with_ids_keyed(masked, messages) if masker.values else masked


def _with_ids_keyed(masked: list[Message], real: Sequence[Message]) -> list[Message]:
    """The id that was made up for a call without one is a digest of its real arguments."""
    ids = {
        call["id"]: MADE_UP + keyed(call["id"])[:16]
        for message, original in zip(masked, real, strict=True)
        for call, original_call in zip(
            message.get("tool_calls") or [], original.get("tool_calls") or [], strict=True
        )
        if call != original_call and is_made_up(call["id"])
    }

    def renamed(value: Any, name: str) -> Any:
        return ids.get(value, value) if name in ("id", "tool_call_id") else value

    return list(changed(masked, renamed)) if ids else masked


def masker_of(generation: Generation) -> TurnMasker:
    """One for each loaded row, so that all who work on the turn share what it has found."""
    if "_masker" not in vars(generation):
        vars(generation)["_masker"] = TurnMasker(generation)
    masker: TurnMasker = vars(generation)["_masker"]
    return masker


def keep_values(generation: Generation) -> None:
    """With the stand-ins that were written for them. A turn that is over when it begins needs none later."""
    masker = masker_of(generation)
    if masker.values == masker.stored:
        return
    with transaction.atomic(savepoint=False):
        turn = Generation.objects.filter(pk=generation.pk, erased_at=None)
        if generation.conversation and turn.exists():
            keep_in_conversation(generation.conversation, masker.values)
        if generation.is_live:
            sealed = turn.select_for_update(no_key=True).values_list("kept_values", flat=True).first()
            columns = columns_keeping(merged(unseal(sealed or ""), masker.values))
            turn.update(**columns)
            vars(generation).update(columns)
    masker.stored = dict(masker.values)


def mask_rows(masker: Masker, rows: Iterable[Model], fields: Sequence[str]) -> None:
    """For rows that were stored before the masker knew all its values."""
    for row in rows:
        stored = {name: getattr(row, name) for name in fields}
        masked = {name: masker.mask({"content": value})["content"] for name, value in stored.items()}
        if masked != stored:
            vars(row).update(masked)
            row.save(update_fields=fields)
