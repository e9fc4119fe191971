from rest_framework import serializers

from approvals.models import Origin, Status
from naturali.api.fields import Json, JsonObject, OptionalText, Owner, Text, Time, error_flag_field
from naturali.api.serializers import Shape
from wiki.serializers.rule_fields import RuleObject

MAX_WAIT_SECONDS = 30


class ApprovalFilterSerializer(Shape):
    status = serializers.ChoiceField(Status.values, required=False)
    origin = serializers.ChoiceField(Origin.values, required=False)
    agent_id = Text(required=False)
    generation_id = Text(required=False)
    conversation_id = Text(required=False)
    end_user = Text(required=False)
    mine = serializers.BooleanField(
        default=False, help_text="Only those that wait for the caller's decision."
    )


class WaitSerializer(Shape):
    wait = serializers.FloatField(
        default=0,
        min_value=0,
        help_text=f"Seconds to wait for a decision; more counts as {MAX_WAIT_SECONDS}.",
    )


class ApproveSerializer(Shape):
    arguments = JsonObject(required=False, allow_null=True, help_text="For a held call: run these instead.")
    rule = RuleObject(required=False, allow_null=True, help_text="For a proposal: fields to lay over it.")
    reason = OptionalText(help_text="Such as why the arguments were edited. The agent is told it.")
    expected_arguments = JsonObject(
        required=False,
        allow_null=True,
        help_text="Those that you read: 409 if somebody has edited them since.",
    )


class LeaveNoteSerializer(Shape):
    text = Text(help_text="For the next reviewer. The agent is not told it.")


class RejectSerializer(Shape):
    # Optional here so that the service refuses its absence with a code of its own.
    reason = OptionalText(help_text="Required. The agent is told it.")


class CancelSerializer(RejectSerializer):
    pass


class ReleaseSerializer(Shape):
    idempotency_key = Owner(help_text="With the same key, a release whose reply was lost can be repeated.")


class ReleasedCallSerializer(Shape):
    arguments = JsonObject(source="final_arguments", help_text="Run the tool with these.")


class ReleaseResultSerializer(Shape):
    output = Json()
    is_error = error_flag_field()


class RecurrenceFilterSerializer(Shape):
    status = serializers.ChoiceField(
        Status.values, required=False, help_text="Count only items in this state."
    )
    min_count = serializers.IntegerField(default=2, min_value=1, max_value=2**31 - 1)


class ChainLinkSerializer(Shape):
    id = Text()
    status = serializers.ChoiceField(Status.values)
    resolution_reason = OptionalText()
    created_at = Time()


class RecurrenceSerializer(Shape):
    dedup_key = Text()
    agent_id = OptionalText(source="latest.agent_id")
    action = Text(source="latest.tool_name")
    count = serializers.IntegerField()
    reasons = serializers.ListField(child=Text(), help_text="Those of its rejections, oldest first.")
    chain = ChainLinkSerializer(many=True, help_text="Oldest first.")
