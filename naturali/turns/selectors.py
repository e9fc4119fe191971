from typing import Any

from django.db.models import QuerySet

from naturali.core.access import access, visible
from naturali.core.actor import Actor, Can
from naturali.core.errors import NotFound
from naturali.turns.models import Generation, Step
from naturali.turns.turn import Turn


def list_generations(actor: Actor) -> QuerySet[Generation]:
    return visible(Generation, actor).order_by("-occurred_at")


def access_generation(actor: Actor, generation_id: str, need: Can = Can.READ_OUTCOME) -> Generation:
    return access(Generation, actor, generation_id, need)


def access_turn(actor: Actor, generation_id: str, need: Can = Can.RUN) -> Turn:
    generation = visible(Generation, actor, need).select_related("agent").filter(pk=generation_id).first()
    if generation is None:
        raise NotFound(f"This project has no turn with the id {generation_id[:64]}.")
    return Turn(generation)


def access_trace(actor: Actor, trace_id: str) -> Generation:
    generation = visible(Generation, actor).filter(trace_id=trace_id).first()
    if generation is None:
        raise NotFound(f"This project has no trace with the id {trace_id[:64]}.")
    return generation


def data_of_steps(generation_id: str, kind: str) -> list[Any]:
    return list(Step.objects.filter(generation_id=generation_id, kind=kind).values_list("data", flat=True))
