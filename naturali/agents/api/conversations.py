from typing import Any

from django.db.models import QuerySet
from rest_framework.request import Request
from rest_framework.response import Response

from naturali.agents.models import Conversation
from naturali.agents.serializers.conversations import (
    ConversationFilterSerializer,
    ConversationSerializer,
    MessageSerializer,
    NewMessageSerializer,
)
from naturali.agents.services import conversations
from naturali.api.views import CrudApi, operation
from naturali.core.access import access, visible
from naturali.core.actor import Can


class ConversationApi(CrudApi):
    noun = "conversation"
    serializer_class = ConversationSerializer
    filter_shape = ConversationFilterSerializer

    def find_all(self, filters: dict[str, Any]) -> QuerySet[Conversation]:
        return visible(Conversation, self.actor).filter(**filters).order_by("-created_at")

    def find(self, id: str) -> Conversation:
        return access(Conversation, self.actor, id, Can.READ_OUTCOME)

    def add(self, fields: dict[str, Any]) -> Conversation:
        return conversations.create_conversation(actor=self.actor, fields=fields)

    def change(self, id: str, fields: dict[str, Any]) -> Conversation:
        return conversations.update_conversation(actor=self.actor, conversation_id=id, fields=fields)

    def remove(self, id: str) -> None:
        conversations.delete_conversation(actor=self.actor, conversation_id=id)

    @operation(
        "listConversationMessages", "List a conversation's messages", reply=MessageSerializer(many=True)
    )
    def list_messages(self, request: Request, project_id: str, conversation_id: str) -> Response:
        return self.page(self.find(conversation_id).messages.all(), MessageSerializer)

    @operation(
        "addConversationMessage", "Add a message", body=NewMessageSerializer, reply={201: MessageSerializer}
    )
    def add_message(self, request: Request, project_id: str, conversation_id: str) -> Response:
        body = self.body(NewMessageSerializer)
        message = conversations.add_message(
            actor=self.actor, conversation_id=conversation_id, role=body["role"], content=body["message"]
        )
        return Response(MessageSerializer(message).data, status=201)
