"""Saving the values of transcripts and steps that are kept in parts."""

from collections.abc import Sequence

from django.db import transaction

from naturali.turns.masking import mask_messages, masker_of
from naturali.turns.messages import Message
from naturali.turns.models import Generation, Step, Transcript
from naturali.turns.parts.reading import is_loaded, pointer_of
from naturali.turns.parts.saving import Draft
from naturali.turns.parts.sweeping import release_parts


def draft_transcript(generation: Generation) -> Draft:
    """Of a turn that has no row yet."""
    return Draft(generation, [(generation.transcript, name) for name in Transcript.VALUES])


def save_value(generation: Generation, name: str) -> None:
    if is_loaded(generation.transcript, name):
        save_values(generation, [name])


@transaction.atomic(savepoint=False)
def save_values(generation: Generation, names: Sequence[str]) -> None:
    """These values of the turn's transcript, if they have changed. What only the earlier ones needed is deleted."""
    transcript, pointers = generation.transcript, list(map(pointer_of, names))
    row = Transcript.objects.filter(pk=generation.pk)
    earlier = list(row.select_for_update(no_key=True).values_list(*pointers).get())
    draft = Draft(generation, [(transcript, name) for name in names])
    if draft.roots != earlier:
        draft.store()
        transcript.save(update_fields=pointers)
        release_parts(generation.project_id, earlier)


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
