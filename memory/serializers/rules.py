from rest_framework import serializers

from memory.decision import Outcome
from memory.models import MemoryRule, MemoryRuleRun
from naturali.api.fields import JsonObject, OptionalId, OptionalText, Tags, Text, Time
from naturali.api.serializers import Resource, Shape
from naturali.core.models import NAME_LENGTH

MAX_SOURCE_AGENTS = 1000


class MemoryRuleUpdateSerializer(Shape):
    # Plain text, so that the service refuses an unknown event with its own code.
    on = Text(help_text=" or ".join(MemoryRule.Event.values))
    source_agent_ids = serializers.ListField(
        child=Text(),
        max_length=MAX_SOURCE_AGENTS,
        required=False,
        allow_null=True,
        help_text="Agents whose turns it reads. null is every agent in the project.",
    )
    agent_id = OptionalId(help_text="Handler agent. Not with tool_id.")
    tool_id = OptionalId(help_text="Handler tool. Not with agent_id.")
    action = OptionalText(
        max_length=NAME_LENGTH,
        help_text="The operation of a tool handler. An HTTP tool gets it as the input `action`.",
    )
    preset_parameters = JsonObject(required=False, allow_null=True, help_text="Merged into a tool's input.")
    prompt = OptionalText(trim_whitespace=False, help_text="Replaces the built-in extractor's task.")
    ai_provider_id = OptionalId(help_text="Provider for the built-in extractor.")
    model = OptionalText(max_length=NAME_LENGTH, help_text="Model for the built-in extractor.")
    enabled = serializers.BooleanField(required=False)


class MemoryRuleSerializer(MemoryRuleUpdateSerializer):
    id = Text(read_only=True)
    memory_store_id = Text(source="store_id")
    project_id = Text(read_only=True)
    created_at = Time(read_only=True)
    updated_at = Time(read_only=True)


class MemoryRuleFilterSerializer(Shape):
    memory_store_id = Text(required=False)


class MemoryRuleRunSerializer(Resource):
    generation_id = Text()
    error = OptionalText()

    class Meta:
        model = MemoryRuleRun
        fields = [
            *("generation_id", "status", "attempts", "candidates", "created", "superseded", "skipped"),
            *("error", "created_at", "finished_at"),
        ]


class MemoryRuleRunFilterSerializer(Shape):
    status = serializers.ChoiceField(MemoryRuleRun.Status.values, required=False)


class MemoryRuleRetrySerializer(Shape):
    generation_id = Text(required=False, help_text="Only this turn. Without it, every failed run.")


class MemoryRuleRetriedSerializer(Shape):
    queued = serializers.IntegerField()


class MemoryRuleDryRunRequestSerializer(Shape):
    generation_id = Text()


class ProposedFactSerializer(Shape):
    content = Text()
    tags = Tags()
    outcome = serializers.ChoiceField([outcome.value for outcome in Outcome])
    reason = Text()


class MemoryRuleDryRunSerializer(Shape):
    facts = ProposedFactSerializer(many=True)
    dropped = serializers.ListField(child=Text(), help_text="Why each other candidate was left out.")
    error = OptionalText()
