from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.models import Assertion, MemoryStore
from memory.selectors import stores as selectors
from memory.serializers.stores import AssertionSerializer, MemoryStoreSerializer
from memory.services import stores, transfer
from naturali.api.fields import TagFilter, Text, Time
from naturali.api.serializers import Shape
from naturali.api.slots import long_request
from naturali.api.views import CrudApi, operation

NDJSON = "application/x-ndjson"


class StoreFilter(Shape):
    tags = TagFilter()


class LedgerFilter(Shape):
    mechanism = serializers.ChoiceField(Assertion.Mechanism.values, required=False)
    outcome = serializers.ChoiceField(Assertion.Outcome.values, required=False)
    generation_id = Text(required=False)
    rule_id = Text(required=False)
    since = Time(required=False)


class ExportFilter(LedgerFilter, StoreFilter):
    include_invalidated = serializers.BooleanField(default=False)


class StoreImportSerializer(Shape):
    content = Text(trim_whitespace=False, help_text="The text of an export.")


class StoreImportResultSerializer(Shape):
    created = serializers.IntegerField()
    superseded = serializers.IntegerField()
    skipped = serializers.IntegerField()
    ignored = serializers.IntegerField(help_text="Lines for memories that were already retired.")


class MemoryStoreApi(CrudApi):
    noun = "memory store"
    serializer_class = MemoryStoreSerializer
    filter_shape = StoreFilter

    def find_all(self, filters: dict[str, Any]) -> QuerySet[MemoryStore]:
        return selectors.list_stores(self.actor, **filters)

    def find(self, id: str) -> MemoryStore:
        return selectors.access_store(self.actor, id)

    def add(self, fields: dict[str, Any]) -> MemoryStore:
        return stores.create_store(actor=self.actor, fields=fields)

    def change(self, id: str, fields: dict[str, Any]) -> MemoryStore:
        return stores.update_store(actor=self.actor, store_id=id, fields=fields)

    def remove(self, id: str) -> None:
        stores.delete_store(actor=self.actor, store_id=id)

    @operation(
        "listMemoryStoreAssertions",
        "List a store's ledger",
        query=LedgerFilter,
        reply=AssertionSerializer(many=True),
    )
    def assertions(self, request: Request, memory_store_id: str, **ids: str) -> Response:
        rows = selectors.list_assertions(self.actor, memory_store_id, **self.query(LedgerFilter))
        return self.page(rows, AssertionSerializer)

    @operation(
        "exportMemoryStore", "Export a store", query=ExportFilter, reply={(200, NDJSON): OpenApiTypes.STR}
    )
    def export(self, request: Request, memory_store_id: str, **ids: str) -> StreamingHttpResponse:
        """One memory a line, oldest first. Ledger filters keep the memories with a matching assertion."""
        filters = self.query(ExportFilter)
        own = {name: filters.pop(name) for name in ("tags", "include_invalidated") if name in filters}
        memories = selectors.list_memories(self.actor, memory_store_id, **own)
        if filters:
            written = selectors.list_assertions(self.actor, memory_store_id, **filters)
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
        data = self.body(StoreImportSerializer)["content"]
        with long_request():
            imported = transfer.import_store(actor=self.actor, store_id=memory_store_id, data=data)
        return Response(vars(imported))
