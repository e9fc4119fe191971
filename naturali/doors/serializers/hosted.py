from rest_framework import serializers

from naturali.agents.serializers.conversations import MessageSerializer
from naturali.api.fields import Json, OptionalText, Text, error_flag_field
from naturali.api.serializers import Shape
from naturali.doors.serializers.messages import TurnOptionsSerializer
from naturali.traces.serializers import OutputSerializer, RequiredActionSerializer


class InputMessageSerializer(Shape):
    role = serializers.ChoiceField(
        ["user", "assistant"], help_text="For a system prompt, set the agent's instructions."
    )
    content = Json(allow_null=False)


class GenerateSerializer(TurnOptionsSerializer):
    messages = InputMessageSerializer(many=True, allow_empty=False)
    stream = serializers.BooleanField(default=False)


class ConversationGenerateSerializer(TurnOptionsSerializer):
    agent_id = Text()


class WaitSerializer(Shape):
    wait = serializers.BooleanField(
        default=False, help_text="Answer when the turn is done, not at once with 202."
    )


class ToolOutputSerializer(Shape):
    tool_call_id = Text()
    output = Json()
    is_error = error_flag_field()


class ToolOutputsSerializer(Shape):
    tool_outputs = ToolOutputSerializer(many=True, allow_empty=False)


class AcceptedSerializer(Shape):
    status = serializers.ChoiceField(["accepted"])
    generation_id = Text()
    trace_id = Text()


class OutcomeSerializer(Shape):
    id = Text()
    trace_id = Text()
    status = serializers.ChoiceField(["completed", "requires_action"])
    output = OutputSerializer(required=False)
    required_action = RequiredActionSerializer(required=False)


class ConversationOutcomeSerializer(Shape):
    status = serializers.ChoiceField(["completed", "requires_action"])
    content = Text(allow_blank=True)
    message = MessageSerializer(allow_null=True)
    generation_id = Text()
    trace_id = Text()
    model = OptionalText()
    required_action = RequiredActionSerializer(required=False)
