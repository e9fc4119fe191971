"""Telling webhooks of a completed turn."""

from django.urls import reverse

from memory.ingestion.handlers import is_handler_turn
from naturali.notifications.models import Event
from naturali.notifications.services.announcing import announce, has_turn_webhook
from naturali.traces.serializers import GenerationDetailSerializer
from naturali.turns.stages import Stage
from naturali.turns.turn import Turn


class AnnouncingStage(Stage):
    def complete(self, turn: Turn) -> None:
        generation = turn.generation
        if generation.is_live and has_turn_webhook(turn.project_id) and not is_handler_turn(generation):
            turn.flush()
            announce(
                project_id=turn.project_id,
                event=Event.GENERATION_COMPLETED,
                data=dict(GenerationDetailSerializer(generation).data),
                path=reverse("traces:detail", args=[turn.project_id, generation.trace_id]),
            )
