"""Saving the values of transcripts and steps that are kept in parts."""

from collections.abc import Sequence

from naturali.core import sql
from naturali.turns.masking import mask_messages, masker_of
from naturali.turns.messages import Message
from naturali.turns.models import Generation, Step, Transcript
from naturali.turns.parts.reading import is_loaded, pointer_of
from naturali.turns.parts.saving import Beginning, Draft, Slot
from naturali.turns.parts.sweeping import release_parts


def draft_transcript(generation: Generation, after: Beginning | None) -> Draft:
    """Of a turn that has no row yet."""
    return Draft(generation, [(generation.transcript, name) for name in Transcript.VALUES], after)


def save_values(generation: Generation, names: Sequence[str], new_steps: Sequence[Step] = ()) -> None:
    """These values of the transcript, within the turn's lock, and those of steps that are about to be inserted.

    What only the transcript's earlier values needed is deleted.
    """
    slots: list[Slot] = [(generation.transcript, name) for name in names]
    earlier = [getattr(row, pointer_of(name)) for row, name in slots]
    slots += [(step, name) for step in new_steps for name in Step.VALUES if is_loaded(step, name)]
    if not slots:
        return
    draft = Draft(generation, slots)
    if draft.roots != earlier:
        draft.store()
    changed = {name: old for name, old, new in zip(names, earlier, draft.roots, strict=False) if old != new}
    if changed:
        sql.update(generation.transcript, map(pointer_of, changed))
        release_parts(generation.project_id, changed.values())


def replace_input(generation: Generation, input: list[Message]) -> bool:
    """Within the turn's lock. A caller may change its prompt in mid-turn; earlier steps keep what they sent.

    Returns whether the input has changed, and so has to be saved.
    """
    transcript = generation.transcript
    input = mask_messages(masker_of(generation), input)
    if input == transcript.input:
        return False
    without_a_copy = generation.steps.filter(kind="turns.model").exclude(
        data__sent__has_any_keys=["input", "dialect"]
    )
    for step in without_a_copy:
        step.data["sent"]["input"] = None
        step.input_part_id = transcript.input_part_id
        step.save(update_fields=["data", "input_part"])
    transcript.input, transcript.input_count = input, len(input)
    transcript.save(update_fields=["input_count"])
    return True
