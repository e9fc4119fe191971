from rest_framework import serializers

from memory.models import Memory
from memory.serializers.stores import ThresholdFields
from memory.services.writing import MAX_CONTENT_LENGTH
from naturali.api import fields
from naturali.api.fields import JsonObject, OptionalId, OptionalText, Owner, Tags, Text, Time
from naturali.api.serializers import Resource, Shape
from naturali.core.ids import ID_LENGTH
from naturali.core.models import OWNER_LENGTH


class MemorySerializer(Resource):
    memory_store_id = Text(source="store_id")
    tags = Tags()
    metadata = JsonObject(allow_null=True)
    source_id = OptionalText()
    end_user = Owner()
    tenant = Owner()
    private_to = OptionalText(help_text="The one conversation, or turn, that may recall it.")
    anonymous_source = OptionalText(help_text="The conversation or turn, with no end user, that taught it.")
    superseded_by_memory_id = OptionalId(source="superseded_by_id")

    class Meta:
        model = Memory
        fields = [
            "id",
            "memory_store_id",
            "content",
            "tags",
            "metadata",
            "source_type",
            "source_id",
            "end_user",
            "tenant",
            "private_to",
            "anonymous_source",
            "version",
            "asserted_at",
            "invalidated_at",
            "superseded_by_memory_id",
            "created_at",
            "updated_at",
        ]


class WrittenMemorySerializer(MemorySerializer):
    """Describes the reply to a write."""

    action = serializers.ChoiceField(["created", "superseded", "skipped"])
    reason = Text()

    class Meta(MemorySerializer.Meta):
        fields = [*MemorySerializer.Meta.fields, "action", "reason"]


class _Content(Shape):
    content = Text(max_length=MAX_CONTENT_LENGTH)
    tags = Tags(required=False, allow_null=True)
    metadata = JsonObject(required=False, allow_null=True)


class _Fact(_Content):
    source_type = serializers.ChoiceField(Memory.SourceType.values, required=False)
    source_id = OptionalText(max_length=OWNER_LENGTH)
    end_user = Owner()
    tenant = Owner()


class NewMemorySerializer(_Fact, ThresholdFields):
    memory_store_id = Text()
    supersedes = OptionalText(help_text="The memory to replace, whatever the similarity.")


class ImportedMemorySerializer(_Fact):
    id = OptionalText()
    memory_store_id = OptionalText()
    private_to = OptionalText(max_length=ID_LENGTH)
    anonymous_source = OptionalText(max_length=ID_LENGTH)
    version = serializers.IntegerField(required=False, allow_null=True, min_value=1, max_value=10**9)
    asserted_at = Time(required=False, allow_null=True)
    invalidated_at = Time(required=False, allow_null=True)
    superseded_by_memory_id = OptionalText()
    created_at = Time(required=False, allow_null=True)
    updated_at = Time(required=False, allow_null=True)


class ExpectedVersionSerializer(Shape):
    expected_version = serializers.IntegerField(
        required=False, allow_null=True, help_text="Refuse with 409 unless the memory is at this version."
    )


class MemoryChangeSerializer(_Content, ExpectedVersionSerializer):
    pass


class MemoryFilterSerializer(Shape):
    memory_store_id = fields.Text()
    tags = fields.TagFilter()
    include_invalidated = serializers.BooleanField(default=False)
    end_user = fields.Owner()
    tenant = fields.Owner()
