from rest_framework.request import Request
from rest_framework.response import Response

from memory.models import Owner
from memory.search.knowledge import Search
from memory.selectors.conversations import conversation_named
from memory.selectors.search import search_knowledge
from memory.serializers.search import KnowledgeResultsSerializer, KnowledgeSearchSerializer
from naturali.api.pagination import MAX_LIMIT
from naturali.api.views import Api, operation
from naturali.core.errors import Invalid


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
