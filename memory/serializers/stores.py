"""The JSON shapes of stores, memories, the ledger and search, for the API and for exports."""

from rest_framework import serializers

from memory.models import Assertion, Memory, MemoryConflict, MemoryStore
from memory.services.writing import MAX_CONTENT_LENGTH
from naturali.api.fields import JsonObject, OptionalId, OptionalText, Owner, Tags, Text, Time
from naturali.api.serializers import Resource, Shape
from naturali.core.ids import ID_LENGTH
from naturali.core.models import OWNER_LENGTH


def _threshold(help_text: str) -> serializers.FloatField:
    return serializers.FloatField(
        min_value=0, max_value=1, required=False, allow_null=True, help_text=help_text
    )


class _Thresholds(Shape):
    duplicate_threshold = _threshold("From this similarity on, a write that says nothing new is skipped.")
    supersede_threshold = _threshold("From this similarity on, a correction replaces the stored memory.")


class MemoryStoreSerializer(_Thresholds, Resource):
    project_id = Text(read_only=True)
    description = OptionalText()
    tags = Tags(required=False, allow_null=True)

    class Meta:
        model = MemoryStore
        fields = [
            "id",
            "project_id",
            "name",
            "description",
            "tags",
            "duplicate_threshold",
            "supersede_threshold",
            "require_end_user",
            "share_anonymous_turns",
            "created_at",
            "updated_at",
        ]
        extra_kwargs = {
            "share_anonymous_turns": {
                "help_text": "For an assistant of one person or team: what a turn with no end user teaches "
                "is recalled in every conversation of its tenant, and not only in its own."
            }
        }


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


class NewMemorySerializer(_Fact, _Thresholds):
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


class AssertionSerializer(Resource):
    memory_store_id = Text(source="store_id")
    memory_id = OptionalId()
    superseded_memory_id = OptionalId()
    rule_id = OptionalText()
    generation_id = OptionalId()

    class Meta:
        model = Assertion
        fields = [
            "id",
            "memory_store_id",
            "memory_id",
            "superseded_memory_id",
            "content",
            "outcome",
            "reason",
            "similarity",
            "declared",
            "mechanism",
            "rule_id",
            "generation_id",
            "principal_type",
            "principal_id",
            "undone_at",
            "created_at",
        ]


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


class HitSerializer(Shape):
    """Describes `Hit.as_json`."""

    source_type = serializers.ChoiceField(["memory", "document"])
    memory_id = OptionalId()
    memory_store_id = OptionalId()
    page_id = OptionalId()
    title = OptionalText()
    content = Text()
    tags = Tags()
    end_user = Owner()
    tenant = Owner()
    private_to = OptionalText()
    asserted_at = serializers.DateTimeField(allow_null=True)
    score = serializers.FloatField(help_text="Meaning and words together, from 0 to 1.")
    similarity_score = serializers.FloatField(allow_null=True, help_text="The cosine alone.")
