from typing import Any

from django.db.models import QuerySet
from rest_framework.request import Request
from rest_framework.response import Response

from memory.models import MemoryConflict
from memory.selectors.memories import list_conflicts
from memory.selectors.stores import access_store
from memory.serializers.conflicts import (
    ConflictFilterSerializer,
    MemoryConflictSerializer,
    ResolutionSerializer,
)
from memory.services.conflicts import reopen_conflict, resolve_conflict
from naturali.api.serializers import Shape
from naturali.api.views import CrudApi, operation
from naturali.core.access import access


class MemoryConflictApi(CrudApi):
    noun = "memory conflict"
    serializer_class = MemoryConflictSerializer
    filter_shape = ConflictFilterSerializer

    def find_all(self, filters: dict[str, Any]) -> QuerySet[MemoryConflict]:
        if "memory_store_id" in filters:
            filters["store_id"] = access_store(self.actor, filters.pop("memory_store_id")).id
        return list_conflicts(self.actor, **filters)

    def find(self, id: str) -> MemoryConflict:
        return access(MemoryConflict, self.actor, id)

    @operation(
        "resolveMemoryConflict",
        "Resolve a conflict",
        body=ResolutionSerializer,
        reply=MemoryConflictSerializer,
    )
    def resolve(self, request: Request, memory_conflict_id: str, **ids: str) -> Response:
        """The memory that is not kept is superseded by the other."""
        choice = self.body(ResolutionSerializer)
        conflict = resolve_conflict(actor=self.actor, conflict_id=memory_conflict_id, **choice)
        return Response(MemoryConflictSerializer(conflict).data)

    @operation("reopenMemoryConflict", "Undo a resolution", reply=MemoryConflictSerializer)
    def reopen(self, request: Request, memory_conflict_id: str, **ids: str) -> Response:
        self.body(Shape)
        conflict = reopen_conflict(actor=self.actor, conflict_id=memory_conflict_id)
        return Response(MemoryConflictSerializer(conflict).data)
