from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.models import Owner
from memory.search.knowledge import Search
from memory.selectors.stores import conversation_named, search_knowledge
from memory.serializers.stores import HitSerializer
from naturali.api import fields
from naturali.api.pagination import MAX_LIMIT
from naturali.api.serializers import Shape
from naturali.api.views import Api, operation
from naturali.core.errors import Invalid


class KnowledgeSearchSerializer(Shape):
    query = fields.OptionalText(help_text="Without it, the newest memories.")
    memory_store_ids = serializers.ListField(
        child=fields.Text(),
        required=False,
        allow_null=True,
        max_length=100,
        help_text="Every store by default.",
    )
    tags = fields.Tags(required=False, allow_null=True)
    limit = serializers.IntegerField(default=10, help_text=f"Clamped to 1..{MAX_LIMIT}.")
    min_similarity = serializers.FloatField(required=False, allow_null=True, min_value=0, max_value=1)
    include_memories = serializers.BooleanField(default=True)
    include_documents = serializers.BooleanField(default=True)
    end_user = fields.Owner(help_text="Without it, only shared memories are found.")
    tenant = fields.Owner()
    conversation_id = fields.Owner(help_text="Also finds the memories that are private to this conversation.")


class KnowledgeResultsSerializer(Shape):
    results = HitSerializer(many=True)


class KnowledgeApi(Api):
    @operation(
        "searchKnowledge",
        "Search memories and the wiki",
        body=KnowledgeSearchSerializer,
        reply=KnowledgeResultsSerializer,
    )
    def search(self, request: Request, **ids: str) -> Response:
        body = self.body(KnowledgeSearchSerializer)
        if not any(body.get(name) for name in ("query", "memory_store_ids", "tags")):
            raise Invalid("Give a query, memory_store_ids or tags.", missingFields=["query"])
        search = Search(
            body.get("query", ""),
            Owner(body.get("tenant", ""), body.get("end_user", "")),
            store_ids=body.get("memory_store_ids"),
            tags=body.get("tags") or {},
            limit=max(1, min(body["limit"], MAX_LIMIT)),
            min_similarity=body.get("min_similarity"),
            include_memories=body["include_memories"],
            include_documents=body["include_documents"],
            conversation=conversation_named(self.actor, body.get("conversation_id", "")),
        )
        return Response({"results": [hit.as_json() for hit in search_knowledge(self.actor, search)]})
