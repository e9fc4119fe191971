"""A word may turn out to be a secret only after it was stored, as when the model passes it as `new_password`."""

from collections.abc import Iterator, Sequence

from django.db import transaction

from naturali.jobs.outbox import enqueue
from naturali.masking.masker import Masker, Values, seal
from naturali.turns import storing
from naturali.turns.masking import keep_values, mask_rows
from naturali.turns.models import Generation, Step, Transcript
from naturali.turns.parts.reading import pointer_of, read_values
from naturali.turns.parts.saving import Draft
from naturali.turns.parts.sweeping import release_parts
from naturali.turns.stages import all_stages
from naturali.turns.turn import Turn

TURNS_AT_ONCE = 50


def mask_what_was_missed(turn: Turn) -> None:
    """As the turn closes, within its lock: in its own rows, and in those of the turns that led to it."""
    masker, generation = turn.masker, turn.generation
    if masker.values.keys() <= turn.series.hidden or generation.erased_at:
        return
    if not any(_holds_values(masker, words) for words in _words_stored_earlier(turn)):
        return
    turn.flush()
    _mask_turn(turn)
    mask_other_turns(turn.project_id, _others_in_its_thread(generation), masker.values)
    if generation.conversation:
        mask_rows(masker, generation.conversation.messages.all(), ["content"])
    keep_values(generation)


@transaction.atomic(savepoint=False)
def mask_other_turns(project_id: str, ids: Sequence[str], values: Values) -> None:
    """The first few now, and the rest in a job. One that is still open sees to itself when it closes."""
    now, later = ids[:TURNS_AT_ONCE], ids[TURNS_AT_ONCE:]
    closed = Generation.objects.filter(project_id=project_id, pk__in=now).exclude(status__in=Generation.OPEN)
    for turn in map(Turn, closed.order_by("-created_at")):
        turn.masker.learn(values)
        if _holds_values(turn.masker, _words_of(turn)):
            turn.lock()
            if not turn.generation.erased_at:
                _mask_turn(turn)
    if later:
        enqueue("turns.mask_other_turns", project_id, list(later), seal(values), project_id=project_id)


def _holds_values(masker: Masker, value: object) -> bool:
    return masker.mask(value) != value


def _words_stored_earlier(turn: Turn) -> Iterator[object]:
    """A caller may send its whole history again, some of it, or only what is new."""
    generation = turn.generation
    yield [turn.transcript.input, generation.input_text]
    if previous := Generation.objects.filter(pk=generation.previous_id).first():
        yield _words_of(Turn(previous))
    if generation.conversation:
        yield list(generation.conversation.messages.values_list("content", flat=True))


def _words_of(turn: Turn) -> object:
    return [turn.transcript.input, turn.transcript.output]


def _others_in_its_thread(generation: Generation) -> list[str]:
    """Newest first."""
    if generation.conversation:
        others = generation.conversation.generations.exclude(pk=generation.pk)
        return list(others.order_by("-created_at").values_list("pk", flat=True))
    ids, id = [], generation.previous_id
    while id:
        ids.append(id)
        id = Generation.objects.filter(pk=id).values_list("previous_id", flat=True).first()
    return ids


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
