from datetime import UTC
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from memory.selectors.ledger import assertions_of
from memory.serializers.ledger import AssertionSerializer
from naturali.api.fields import Json, JsonObject, OptionalText, Text, Time
from naturali.api.serializers import Shape, render
from naturali.turns.doors import Door
from naturali.turns.gaps import Gap
from naturali.turns.masking import masker_of
from naturali.turns.models import Generation
from naturali.turns.turn import Turn
from wiki.selectors.firings import firings_of
from wiki.serializers.firings import FiringSerializer


class UsageSerializer(Shape):
    input_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
    total_tokens = serializers.IntegerField()


class OutputSerializer(Shape):
    model = OptionalText()
    content = Text(source="output_text", allow_blank=True)
    finish_reason = OptionalText()


class AwaitedCallSerializer(Shape):
    id = Text(source="call_id")
    tool_name = Text(source="name")
    args = Json(source="final_arguments")


class RequiredActionSerializer(Shape):
    type = serializers.ChoiceField(["submit_tool_outputs"])
    tool_calls = AwaitedCallSerializer(many=True)


def required_action(generation: Generation) -> dict[str, Any] | None:
    if generation.status != Generation.Status.REQUIRES_ACTION:
        return None
    action = {"type": "submit_tool_outputs", "tool_calls": Turn(generation).awaited_calls}
    return RequiredActionSerializer(action).data


def for_its_caller(generation: Generation, data: dict[str, Any], *names: str) -> dict[str, Any]:
    """These fields with the real text, for the program that shows the reply or runs the calls."""
    return data | {name: masker_of(generation).reveal(data[name]) for name in names if name in data}


class GenerationSerializer(Shape):
    id = Text()
    project_id = Text()
    agent_id = OptionalText(help_text="Null once the agent is deleted.")
    trace_id = Text()
    status = serializers.ChoiceField(Generation.Status.values)
    door = serializers.ChoiceField(Door.values, help_text="How the turn came in.")
    source = OptionalText(help_text="What started it, if not a caller.")  # type: ignore[assignment]
    initiator_generation_id = OptionalText(source="initiator_id")
    conversation_id = OptionalText()
    end_user = OptionalText()
    tenant = OptionalText()
    error = OptionalText()
    gap = OptionalText(help_text=f"What an observed or imported turn's record lacks: {', '.join(Gap)}.")
    output = OutputSerializer(source="*")
    usage = UsageSerializer(source="*")
    metadata = JsonObject(allow_null=True)
    extraction = JsonObject(allow_null=True, help_text="What each memory rule wrote, by rule id.")
    started_at = Time(source="created_at")
    completed_at = Time(allow_null=True)
    occurred_at = Time()
    changed_at = Time(help_text="When it was stored, or its status last changed.")


class GenerationDetailSerializer(GenerationSerializer):
    required_action = serializers.SerializerMethodField()
    firings = serializers.SerializerMethodField()
    memory_assertions = serializers.SerializerMethodField()

    @extend_schema_field(FiringSerializer(many=True))
    def get_firings(self, generation: Generation) -> list[dict[str, Any]]:
        return [render(FiringSerializer, firing) for firing in firings_of(generation)]

    @extend_schema_field(AssertionSerializer(many=True))
    def get_memory_assertions(self, generation: Generation) -> list[dict[str, Any]]:
        return [render(AssertionSerializer, assertion) for assertion in assertions_of(generation)]

    @extend_schema_field(RequiredActionSerializer(allow_null=True))
    def get_required_action(self, generation: Generation) -> dict[str, Any] | None:
        return required_action(generation)


class GenerationFilterSerializer(Shape):
    agent_id = Text(required=False)
    status = serializers.ChoiceField(Generation.Status.values, required=False)
    trace_id = Text(required=False)
    initiator_generation_id = Text(required=False, source="initiator_id")
    conversation_id = Text(required=False)
    end_user = Text(required=False)
    since = Time(
        required=False,
        default_timezone=UTC,
        help_text="Those whose `changed_at` is this time or later, latest change first. "
        "To poll, read every page, and next time send the `changed_at` of the very first row.",
    )


class TranscriptCallSerializer(Shape):
    id = Text()
    tool_name = Text()
    args = Json()


class TranscriptResultSerializer(Shape):
    tool_call_id = Text()
    tool_name = Text()
    result = Json()
    error = OptionalText()


class TranscriptStepSerializer(Shape):
    index = serializers.IntegerField()
    text = Text(allow_blank=True)
    tool_calls = TranscriptCallSerializer(many=True)
    tool_results = TranscriptResultSerializer(many=True)


class TranscriptSerializer(Shape):
    generation_id = Text()
    input = serializers.ListField(child=JsonObject())
    steps = TranscriptStepSerializer(many=True)
    output = OutputSerializer()


class TraceSerializer(Shape):
    id = Text(source="trace_id")
    project_id = Text()
    agent_id = OptionalText()
    generation_id = Text(source="id")
    step_count = serializers.IntegerField()
    created_at = Time()


class TraceStepSerializer(Shape):
    index = serializers.IntegerField()
    kind = Text()
    title = Text()
    started_at = Time()
    duration_ms = serializers.IntegerField()
    data = JsonObject(help_text="For people to read: its shape may change.")  # type: ignore[assignment]


class TraceDetailSerializer(TraceSerializer):
    steps = TraceStepSerializer(many=True)


class TraceFilterSerializer(Shape):
    agent_id = Text(required=False)


class FlagCallSerializer(Shape):
    step = serializers.IntegerField(
        min_value=0, help_text="The `index` of a `turns.call` or `turns.reply` step."
    )
    reason = Text(
        required=False,
        allow_blank=True,
        help_text="What was wrong. Rules are drafted from these words. A call needs one.",
    )
    corrected_reply = Text(
        required=False,
        allow_blank=True,
        help_text="For a reply: what it should have been, with or without a reason.",
    )
