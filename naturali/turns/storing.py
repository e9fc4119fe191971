"""Saving the values of transcripts and steps that are kept in parts."""

from collections.abc import Sequence
from uuid import UUID

from django.db import transaction

from naturali.core import sql
from naturali.turns.masking import mask_messages, masker_of
from naturali.turns.messages import Message
from naturali.turns.models import Generation, Step, Transcript
from naturali.turns.parts.reading import is_loaded, pointer_of
from naturali.turns.parts.saving import Beginning, Draft
from naturali.turns.parts.sweeping import release_parts


def draft_transcript(generation: Generation, after: Beginning | None) -> Draft:
    """Of a turn that has no row yet."""
    return Draft(generation, [(generation.transcript, name) for name in Transcript.VALUES], after)


def save_value(generation: Generation, name: str) -> None:
    if is_loaded(generation.transcript, name):
        save_values(generation, [name])


@transaction.atomic(savepoint=False)
def save_values(generation: Generation, names: Sequence[str]) -> None:
    """These values of the turn's transcript, if they have changed. What only the earlier ones needed is deleted."""
    transcript, pointers = generation.transcript, list(map(pointer_of, names))
    earlier = _lock_pointers(generation, pointers)
    draft = Draft(generation, [(transcript, name) for name in names])
    if draft.roots != earlier:
        draft.store()
        sql.update(transcript, pointers)
        release_parts(generation.project_id, earlier)


def _lock_pointers(generation: Generation, pointers: Sequence[str]) -> list[UUID | None]:
    statement = f"""
        SELECT {", ".join(pointers)} FROM turns_transcript WHERE CAST(project_id AS text) = %s AND generation_id = %s
        {sql.for_update("turns_transcript")}
    """
    found = sql.fetch(statement, [generation.project_id, generation.id])
    if not found:
        raise Transcript.DoesNotExist(generation.id)
    return [root and UUID(str(root)) for root in found[0]]


def replace_input(generation: Generation, input: list[Message]) -> None:
    """Within the turn's lock. A caller may change its prompt in mid-turn; earlier steps keep what they sent."""
    transcript = generation.transcript
    input = mask_messages(masker_of(generation), input)
    if input == transcript.input:
        return
    without_a_copy = generation.steps.filter(kind="turns.model").exclude(
        data__sent__has_any_keys=["input", "dialect"]
    )
    for step in without_a_copy:
        step.data["sent"]["input"] = None
        step.input_part_id = transcript.input_part_id
        step.save(update_fields=["data", "input_part"])
    transcript.input, transcript.input_count = input, len(input)
    transcript.save(update_fields=["input_count"])
    save_value(generation, "input")


def store_step_values(generation: Generation, steps: Sequence[Step]) -> None:
    """Of the model calls among these new steps, in the transaction that inserts them."""
    slots = [(step, name) for step in steps for name in Step.VALUES if is_loaded(step, name)]
    if slots:
        Draft(generation, slots).store()
