from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from naturali.agents.selectors import refer_to_agent
from naturali.api.fields import Text
from naturali.api.serializers import Shape
from naturali.api.slots import long_request
from naturali.api.views import Api, operation
from naturali.core.actor import Can
from naturali.doors.imports.playing import import_conversations
from naturali.doors.imports.reading import MAX_BATCH
from naturali.doors.serializers.imports import RecordedConversationSerializer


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


class ImportApi(Api):
    @operation(
        "importConversations",
        "Import recorded conversations",
        body=ConversationImportSerializer,
        reply=ImportTallySerializer,
    )
    def take(self, request: Request, project_id: str) -> Response:
        """They become ordinary turns, which file no approvals and send no notifications."""
        self.actor.require(Can.MANAGE)
        body = self.body(ConversationImportSerializer)
        agent = refer_to_agent(self.actor, body.pop("agent_id"))
        with long_request():
            return Response(vars(import_conversations(actor=self.actor, agent=agent, **body)))
