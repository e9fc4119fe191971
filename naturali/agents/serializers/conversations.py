from rest_framework import serializers

from naturali.agents.models import Conversation, Message
from naturali.api.fields import OptionalText, Owner, Text, Time
from naturali.api.serializers import Resource, Shape


class ConversationSerializer(Resource):
    name = OptionalText()
    end_user = Owner()
    tenant = Owner()
    external_id = OptionalText(read_only=True, help_text="Your own id, if a turn or an import opened it.")

    class Meta:
        model = Conversation
        fields = [
            "id",
            "project_id",
            "name",
            "status",
            "end_user",
            "tenant",
            "external_id",
            "created_at",
            "updated_at",
        ]


class ConversationFilterSerializer(Shape):
    status = serializers.ChoiceField(Conversation.Status.values, required=False)
    end_user = Text(required=False)
    tenant = Text(required=False)
    external_id = Text(required=False)


class NewMessageSerializer(Shape):
    message = Text(trim_whitespace=False)
    role = serializers.ChoiceField(Message.Role.values)


class MessageSerializer(Shape):
    document_id = Text(source="id")
    role = serializers.ChoiceField(Message.Role.values)
    content = Text(allow_blank=True)
    position = serializers.IntegerField()
    created_at = Time()
