from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework.request import Request
from rest_framework.response import Response

from memory.models import MemoryStore
from memory.selectors.ledger import list_assertions
from memory.selectors.memories import list_memories
from memory.selectors.stores import access_store, list_stores
from memory.serializers.ledger import AssertionSerializer, LedgerFilterSerializer
from memory.serializers.stores import (
    ExportFilterSerializer,
    MemoryStoreSerializer,
    StoreFilterSerializer,
    StoreImportResultSerializer,
    StoreImportSerializer,
)
from memory.services import stores, transfer
from naturali.api.slots import long_request
from naturali.api.views import CrudApi, operation

NDJSON = "application/x-ndjson"


class MemoryStoreApi(CrudApi):
    noun = "memory store"
    serializer_class = MemoryStoreSerializer
    filter_shape = StoreFilterSerializer

    def find_all(self, filters: dict[str, Any]) -> QuerySet[MemoryStore]:
        return list_stores(self.actor, **filters)

    def find(self, id: str) -> MemoryStore:
        return access_store(self.actor, id)

    def add(self, fields: dict[str, Any]) -> MemoryStore:
        return stores.create_store(actor=self.actor, fields=fields)

    def change(self, id: str, fields: dict[str, Any]) -> MemoryStore:
        return stores.update_store(actor=self.actor, store_id=id, fields=fields)

    def remove(self, id: str) -> None:
        stores.delete_store(actor=self.actor, store_id=id)

    @operation(
        "listMemoryStoreAssertions",
        "List a store's ledger",
        query=LedgerFilterSerializer,
        reply=AssertionSerializer(many=True),
    )
    def assertions(self, request: Request, memory_store_id: str, **ids: str) -> Response:
        rows = list_assertions(self.actor, memory_store_id, **self.query(LedgerFilterSerializer))
        return self.page(rows, AssertionSerializer)

    @operation(
        "exportMemoryStore",
        "Export a store",
        query=ExportFilterSerializer,
        reply={(200, NDJSON): OpenApiTypes.STR},
    )
    def export(self, request: Request, memory_store_id: str, **ids: str) -> StreamingHttpResponse:
        """One memory a line, oldest first. Ledger filters keep the memories with a matching assertion."""
        filters = self.query(ExportFilterSerializer)
        memories = list_memories(
            self.actor,
            memory_store_id,
            tags=filters.pop("tags", None),
            include_invalidated=filters.pop("include_invalidated", False),
        )
        if filters:  # those that are left are the ledger's
            written = list_assertions(self.actor, memory_store_id, **filters)
            memories = memories.filter(pk__in=written.values("memory_id"))
        return StreamingHttpResponse(transfer.export_memories(memories), content_type=NDJSON)

    @operation(
        "importMemoryStore",
        "Import into a store",
        body=StoreImportSerializer,
        reply=StoreImportResultSerializer,
    )
    def load(self, request: Request, memory_store_id: str, **ids: str) -> Response:
        """Each line goes through the write algorithm. If any line is unusable, none is written."""
        text = self.body(StoreImportSerializer)["content"]
        with long_request():
            imported = transfer.import_store(actor=self.actor, store_id=memory_store_id, text=text)
        return Response(vars(imported))
