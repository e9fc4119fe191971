from rest_framework import serializers

from memory.models import MemoryStore
from memory.serializers.ledger import LedgerFilterSerializer
from naturali.api.fields import OptionalText, TagFilter, Tags, Text
from naturali.api.serializers import Resource, Shape


def _threshold(help_text: str) -> serializers.FloatField:
    return serializers.FloatField(
        min_value=0, max_value=1, required=False, allow_null=True, help_text=help_text
    )


class ThresholdFields(Shape):
    duplicate_threshold = _threshold("From this similarity on, a write that says nothing new is skipped.")
    supersede_threshold = _threshold("From this similarity on, a correction replaces the stored memory.")


class MemoryStoreSerializer(ThresholdFields, Resource):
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


class StoreFilterSerializer(Shape):
    tags = TagFilter()


class ExportFilterSerializer(LedgerFilterSerializer, StoreFilterSerializer):
    include_invalidated = serializers.BooleanField(default=False)


class StoreImportSerializer(Shape):
    content = Text(trim_whitespace=False, help_text="The text of an export.")


class StoreImportResultSerializer(Shape):
    created = serializers.IntegerField()
    superseded = serializers.IntegerField()
    skipped = serializers.IntegerField()
    ignored = serializers.IntegerField(help_text="Lines for memories that were already retired.")
