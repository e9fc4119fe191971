import re
from typing import Any

from django.db.models import QuerySet
from rest_framework.request import Request
from rest_framework.response import Response

from memory.models import Assertion, Memory, Owner
from memory.selectors.memories import access_memory, list_memories
from memory.serializers.ledger import AssertionSerializer
from memory.serializers.memories import (
    ExpectedVersionSerializer,
    MemoryChangeSerializer,
    MemoryFilterSerializer,
    MemorySerializer,
    NewMemorySerializer,
    WrittenMemorySerializer,
)
from memory.services import memories
from memory.services.writing import Fact, write_memory
from naturali.api.serializers import render
from naturali.api.views import CrudApi, operation
from naturali.core.errors import Invalid


class MemoryApi(CrudApi):
    noun, plural = "memory", "memories"
    serializer_class = MemorySerializer
    update_shape = MemoryChangeSerializer
    filter_shape = MemoryFilterSerializer

    def find_all(self, filters: dict[str, Any]) -> QuerySet[Memory]:
        return list_memories(self.actor, filters.pop("memory_store_id"), **filters)

    def find(self, id: str) -> Memory:
        return access_memory(self.actor, id)

    def change(self, id: str, fields: dict[str, Any]) -> Memory:
        version = self._expected_version(fields)
        return memories.update_memory(actor=self.actor, memory_id=id, fields=fields, expected_version=version)

    def remove(self, id: str) -> None:
        version = self._expected_version(self.body(ExpectedVersionSerializer))
        memories.delete_memory(actor=self.actor, memory_id=id, expected_version=version)

    @operation(
        "createMemory",
        "Write a memory",
        body=NewMemorySerializer,
        reply={200: WrittenMemorySerializer, 201: WrittenMemorySerializer},
    )
    def create(self, request: Request, **ids: str) -> Response:
        """`action` is `created` (201), `superseded` (200, the new memory) or `skipped` (200, the old)."""
        fields = {name: value for name, value in self.body(NewMemorySerializer).items() if value is not None}
        store_id = fields.pop("memory_store_id")
        owner = Owner(fields.pop("tenant", ""), fields.pop("end_user", ""))
        written = write_memory(actor=self.actor, store_id=store_id, fact=Fact(owner=owner, **fields))
        reply = {
            **render(MemorySerializer, written.memory),
            "action": written.outcome,
            "reason": written.reason,
        }
        is_created = written.outcome == Assertion.Outcome.CREATED
        return Response(reply, status=201 if is_created else 200)

    @operation("retractMemory", "Retract a memory", body=ExpectedVersionSerializer, reply=MemorySerializer)
    def retract(self, request: Request, memory_id: str, **ids: str) -> Response:
        """It leaves search and recall, and keeps its history."""
        version = self._expected_version(self.body(ExpectedVersionSerializer))
        memory = memories.retract_memory(actor=self.actor, memory_id=memory_id, expected_version=version)
        return Response(MemorySerializer(memory).data)

    @operation("listMemoryAssertions", "List a memory's history", reply=AssertionSerializer(many=True))
    def assertions(self, request: Request, memory_id: str, **ids: str) -> Response:
        return self.page(self.find(memory_id).assertions.all(), AssertionSerializer)

    def _expected_version(self, fields: dict[str, Any]) -> int | None:
        in_body: int | None = fields.pop("expected_version", None)
        header = self.request.headers.get("If-Match", "*").strip()
        if header == "*":
            return in_body
        version = re.fullmatch(r'(?:W/)?"?([0-9]{1,9})"?', header)
        if version is None:
            raise Invalid('If-Match must be the memory\'s version, such as "3".')
        if in_body not in (None, int(version[1])):
            raise Invalid("If-Match and expected_version name different versions.")
        return int(version[1])
