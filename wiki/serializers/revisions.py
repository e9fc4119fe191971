from rest_framework import serializers

from naturali.api.fields import Text
from naturali.api.serializers import Resource, Shape
from wiki.models import Revision
from wiki.serializers.rule_fields import RuleObject


class GuardedSerializer(Shape):
    expected_version = serializers.IntegerField(
        required=False, min_value=1, help_text="Refuse with 409 unless this is the current version."
    )


class RestoreSerializer(GuardedSerializer):
    version = serializers.IntegerField(min_value=1, help_text="The version to bring back.")


class EditSerializer(GuardedSerializer):
    allow_difference = serializers.BooleanField(
        required=False, help_text="Save a rule as sent, even if its words and its condition then disagree."
    )


class RevisionSerializer(Resource):
    page_id = Text()
    rule = RuleObject(allow_null=True)

    class Meta:
        model = Revision
        fields = [
            *("page_id", "version", "change", "title", "body", "rule", "status", "space_id"),
            *("actor_kind", "actor_id", "actor_name", "created_at"),
        ]
