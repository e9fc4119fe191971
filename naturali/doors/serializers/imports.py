from typing import Any

from rest_framework import serializers

from naturali.api.fields import JsonObject, Owner, Text, Time
from naturali.api.serializers import Shape
from naturali.core.errors import Invalid
from naturali.core.models import OWNER_LENGTH
from naturali.doors.imports.reading import MAX_BATCH
from naturali.doors.imports.spans import turn_spans
from naturali.doors.serializers.messages import messages_field
from naturali.turns.messages import (
    MAX_TURN_CALLS,
    Message,
    check_count,
    check_messages,
    check_tools,
    written_calls,
)

MAX_TURNS = 1000  # each is judged with all the messages before it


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
            _check_turns(conversation["messages"])
        except Invalid as error:
            raise serializers.ValidationError(error.message) from None
        when = conversation.get("created_at")
        if when and not 1970 <= when.year < 9000:
            raise serializers.ValidationError("created_at is not a plausible date.")
        return conversation


def _check_turns(messages: list[Message]) -> None:
    """Before anything is imported, so that a refusal leaves no half of a conversation."""
    spans = list(turn_spans(messages))
    check_count(len(spans), MAX_TURNS, "turns in one conversation")
    for start, end in spans:
        check_count(len(written_calls(messages[start:end])), MAX_TURN_CALLS, "tool calls in one turn")


class ConversationImportSerializer(Shape):
    agent_id = Text()
    conversations: serializers.ListSerializer[Any] = serializers.ListSerializer(
        child=RecordedConversationSerializer(), allow_empty=False, max_length=MAX_BATCH
    )
    extract = serializers.BooleanField(default=False, help_text="Let memory rules read the imported turns.")


class ImportTallySerializer(Shape):
    imported = serializers.IntegerField()
    skipped = serializers.IntegerField()
    turns = serializers.IntegerField()
