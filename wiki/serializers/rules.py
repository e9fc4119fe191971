from typing import Any

from rest_framework import serializers

from naturali.api.fields import JsonObject, OptionalId, OptionalText, Text
from naturali.api.serializers import Shape
from wiki.engine import spec
from wiki.models import ProceduralRule
from wiki.serializers.fields import OPTIONAL, ScopeField
from wiki.serializers.pages import STATUSES, PageFilterSerializer, PageSerializer
from wiki.serializers.revisions import EditSerializer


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
