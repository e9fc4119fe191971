"""Telling webhooks of a completed turn."""

from collections.abc import Sequence

from django.urls import reverse

from memory.ingestion.handlers import is_handler_turn
from naturali.core.sql import LookUp
from naturali.notifications.models import Event
from naturali.notifications.services.announcing import announce, any_turn_webhook
from naturali.traces.serializers import GenerationDetailSerializer
from naturali.turns.stages import Moment, Stage
from naturali.turns.turn import Turn


class AnnouncingStage(Stage):
    def look_ups(self, turn: Turn, moment: Moment) -> Sequence[LookUp]:
        return [any_turn_webhook(turn.project_id)] if moment == Moment.COMPLETE else []

    def complete(self, turn: Turn) -> None:
        generation = turn.generation
        if (
            generation.is_live
            and turn.found[any_turn_webhook(turn.project_id)]
            and not is_handler_turn(generation)
        ):
            turn.flush()
            announce(
                project_id=turn.project_id,
                event=Event.GENERATION_COMPLETED,
                data=dict(GenerationDetailSerializer(generation).data),
                path=reverse("traces:detail", args=[turn.project_id, generation.trace_id]),
            )
