from rest_framework import serializers

from memory.models import MemoryConflict
from naturali.api.fields import OptionalId, OptionalText, Text
from naturali.api.serializers import Resource, Shape


class ConflictFilterSerializer(Shape):
    memory_store_id = Text(required=False)
    status = serializers.ChoiceField(MemoryConflict.Status.values, required=False)


class ResolutionSerializer(Shape):
    keep_memory_id = Text(required=False, help_text="The memory to keep. Give this or keep.")
    keep = serializers.ChoiceField(
        MemoryConflict.Keep.values,
        required=False,
        help_text="The older becomes the newer if it is stated again.",
    )


class MemoryConflictSerializer(Resource):
    memory_store_id = Text(source="store_id")
    memory_ids = serializers.ListField(child=Text(), help_text="The older, then the newer.")
    kept = OptionalText()
    kept_memory_id = OptionalId()
    resolved_by = OptionalText(source="resolved_by_name")

    class Meta:
        model = MemoryConflict
        fields = [
            "id",
            "memory_store_id",
            "memory_ids",
            "kind",
            "reason",
            "status",
            "kept",
            "kept_memory_id",
            "resolved_by",
            "resolved_at",
            "undone_at",
            "created_at",
        ]
