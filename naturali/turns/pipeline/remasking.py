"""A word may turn out to be a secret only after it was stored, as when the model passes it as `new_password`."""

from collections.abc import Iterable, Sequence

from naturali.masking.masker import Masker
from naturali.turns import storing
from naturali.turns.masking import keep_values, mask_rows
from naturali.turns.models import Generation, Step, Transcript
from naturali.turns.parts.reading import pointer_of, read_values
from naturali.turns.parts.saving import Draft
from naturali.turns.parts.sweeping import release_parts
from naturali.turns.stages import all_stages
from naturali.turns.turn import Turn

MOST_EARLIER_TURNS = 50


def mask_what_was_missed(turn: Turn) -> None:
    """As the turn closes, within its lock: in its own rows, and in those of the turns that led to it."""
    masker, generation = turn.masker, turn.generation
    if masker.values.keys() <= turn.series.hidden or generation.erased_at:
        return
    holders = list(_earlier_holders(masker, generation))
    if not holders and not _holds_values(masker, [turn.transcript.input, generation.input_text]):
        return
    turn.flush()
    _mask_turn(turn)
    for earlier in holders:
        earlier.masker.learn(masker.values)
        _mask_turn(earlier)
    if generation.conversation:
        mask_rows(masker, generation.conversation.messages.all(), ["content"])
    keep_values(generation)


def _holds_values(masker: Masker, value: object) -> bool:
    return masker.mask(value) != value


def _earlier_holders(masker: Masker, generation: Generation) -> Iterable[Turn]:
    """Each turn has the history before it, so the first without a value ends the search."""
    for _ in range(MOST_EARLIER_TURNS):
        if generation.previous_id is None:
            return
        turn = Turn.load(generation.previous_id)
        generation = turn.generation
        if generation.is_open or generation.erased_at:
            return
        if not _holds_values(masker, [turn.transcript.input, turn.transcript.output]):
            return
        turn.lock()
        yield turn


def _mask_turn(turn: Turn) -> None:
    masker, generation, transcript = turn.masker, turn.generation, turn.transcript
    mask_rows(masker, [generation], ["user_text", "input_text", "output_text", "metadata"])
    mask_rows(masker, turn.attempts, ["arguments", "assistant_text", "reason", "result"])
    steps = list(generation.steps.all())
    mask_rows(masker, steps, ["data"])
    _mask_prompts(generation, steps)
    transcript.input, transcript.prior_calls = masker.mask((transcript.input, transcript.prior_calls))
    storing.save_values(generation, Transcript.VALUES)
    for stage in all_stages():
        stage.mask_again(turn)
    keep_values(generation)


def _mask_prompts(generation: Generation, steps: Sequence[Step]) -> None:
    """Writing a value masks it."""
    calls = [step for step in steps if step.input_part_id or step.parameters_part_id]
    pointers = [pointer_of(name) for name in Step.VALUES]
    earlier = [getattr(step, pointer) for step in calls for pointer in pointers]
    for name in Step.VALUES:
        read_values(calls, name)
    Draft(generation, [(step, name) for step in calls for name in Step.VALUES]).store()
    for step in calls:
        step.save(update_fields=pointers)
    release_parts(generation.project_id, earlier)
