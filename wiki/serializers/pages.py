from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from naturali.api.fields import JsonObject, OptionalId, OptionalText, Text
from naturali.api.serializers import Resource, Shape
from naturali.core.models import NAME_LENGTH
from wiki.engine import spec
from wiki.models import Page, ProceduralRule, Revision, Space

STATUSES = [Page.Status.ACTIVE.value, Page.Status.INACTIVE.value, Page.Status.SUPERSEDED.value]
OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}
SCOPE_HELP = 'Any of agent_id, role, tenant and end_user. {} is the project, {"global": true} every project.'


@extend_schema_field({"type": "object", "additionalProperties": True})
class ScopeField(JsonObject):
    def __init__(self) -> None:
        super().__init__(help_text=SCOPE_HELP, **OPTIONAL)

    def to_representation(self, value: spec.Scope) -> dict[str, Any]:
        return value.to_json()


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


class SpaceSerializer(Resource):
    scope = ScopeField()

    class Meta:
        model = Space
        fields = ["id", "name", "type", "scope", "created_at", "updated_at"]


class PageSerializer(Resource):
    space_id = Text()
    superseded_by = Text(source="superseded_by_id", allow_null=True)
    status = serializers.ChoiceField(STATUSES)

    class Meta:
        model = Page
        fields = [
            *("id", "space_id", "type", "title", "body", "status", "version", "superseded_by"),
            *("created_at", "updated_at"),
        ]


class PageInputSerializer(Shape):
    space_id = Text()
    type = serializers.ChoiceField(Page.Type.values, required=False)
    title = OptionalText(max_length=NAME_LENGTH)
    body = OptionalText(trim_whitespace=False, help_text="Markdown; for a rule, the template or free prose.")


class PageChangeSerializer(EditSerializer, PageInputSerializer):
    space_id = Text(required=False)


class PageFilterSerializer(Shape):
    space_id = Text(required=False)
    type = serializers.ChoiceField(Page.Type.values, required=False)
    status = serializers.ChoiceField(STATUSES, required=False)
    q = OptionalText(help_text="Words that the title or body holds. Superseded pages are never found.")


class RuleSerializer(PageSerializer):
    check = JsonObject(source="check_json", allow_null=True)
    trigger = JsonObject()
    scope = ScopeField()
    conflicts_with = serializers.ListField(child=Text())
    compatible_with = serializers.ListField(child=Text())
    warnings = serializers.ListField(
        child=Text(), help_text="After a write: what was not understood, and cases that are no longer caught."
    )

    class Meta:
        model = ProceduralRule
        fields = [
            *PageSerializer.Meta.fields,
            *("project_id", "trigger", "action", "check", "mode", "priority", "scope", "kind", "tier"),
            *("conflicts_with", "compatible_with", "source", "warnings"),
        ]


class RuleInputSerializer(Shape):
    """Fields, or `text` with any fields laid over it. `read_rule` judges what is inside the objects."""

    text = Text(required=False, help_text="The Trigger / Action template, or free prose.")
    space_id = OptionalId()
    title = OptionalText()
    trigger = JsonObject(**OPTIONAL)
    action = OptionalText()
    check = JsonObject(**OPTIONAL)
    mode = serializers.ChoiceField(spec.MODES, **OPTIONAL)
    priority = serializers.ChoiceField(spec.PRIORITIES, **OPTIONAL)
    scope = ScopeField()
    kind = serializers.ChoiceField(spec.KINDS, **OPTIONAL)
    tier = serializers.ChoiceField(spec.TIERS, **OPTIONAL)
    status = serializers.ChoiceField(STATUSES[:2], required=False)
    conflicts_with = serializers.ListField(child=Text(), **OPTIONAL)
    compatible_with = serializers.ListField(child=Text(), **OPTIONAL)


class RuleChangeSerializer(EditSerializer, RuleInputSerializer):
    body = Text(required=False, help_text="Another name for `text`.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if {"text", "body"} <= set(attrs):
            raise serializers.ValidationError("Send text or body, not both.")
        return {"text" if name == "body" else name: value for name, value in attrs.items()}


class RuleFilterSerializer(PageFilterSerializer):
    type = None  # type: ignore[assignment]
    source = Text(required=False, help_text="Whole, or its kind: `approval`.")  # type: ignore[assignment]


class RevisionSerializer(Resource):
    page_id = Text()
    rule = JsonObject(allow_null=True)

    class Meta:
        model = Revision
        fields = [
            *("page_id", "version", "change", "title", "body", "rule", "status", "space_id"),
            *("actor_kind", "actor_id", "actor_name", "created_at"),
        ]
