from rest_framework import serializers

from memory.models import Assertion
from naturali.api.fields import OptionalId, OptionalText, Text, Time
from naturali.api.serializers import Resource, Shape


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


class LedgerFilterSerializer(Shape):
    mechanism = serializers.ChoiceField(Assertion.Mechanism.values, required=False)
    outcome = serializers.ChoiceField(Assertion.Outcome.values, required=False)
    generation_id = Text(required=False)
    rule_id = Text(required=False)
    since = Time(required=False)


class UndoneSerializer(Shape):
    retracted = serializers.IntegerField()
    restored = serializers.IntegerField()
    kept = serializers.IntegerField(help_text="Memories that stay because somebody else has stated them too.")
