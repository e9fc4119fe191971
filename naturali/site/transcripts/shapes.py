from typing import Any

from rest_framework import serializers

from naturali.api.fields import JsonObject, Owner, Text, Time
from naturali.api.serializers import Shape
from naturali.core.errors import Invalid
from naturali.core.models import OWNER_LENGTH
from naturali.site.doors.shapes import messages_field
from naturali.turns.messages import check_messages, check_tools


class RecordedConversationSerializer(Shape):
    id = Text(max_length=OWNER_LENGTH, help_text="Your own id for it. One that is already here is skipped.")
    messages = messages_field()
    tools = serializers.ListField(child=JsonObject(), required=False, help_text="In OpenAI's format.")
    end_user = Owner()
    tenant = Owner()
    created_at = Time(required=False, allow_null=True)

    def validate(self, conversation: dict[str, Any]) -> dict[str, Any]:
        try:
            check_messages(conversation["messages"])
            check_tools(conversation.get("tools", []))
        except Invalid as error:
            raise serializers.ValidationError(error.message) from None
        if (when := conversation.get("created_at")) and not 1970 <= when.year < 9000:
            raise serializers.ValidationError("created_at is not a plausible date.")
        return conversation
