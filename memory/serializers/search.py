from rest_framework import serializers

from naturali.api import fields
from naturali.api.fields import OptionalId, OptionalText, Owner, Tags, Text
from naturali.api.pagination import MAX_LIMIT
from naturali.api.serializers import Shape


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
