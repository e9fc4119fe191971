from typing import Any

from rest_framework import serializers

from naturali.api.fields import Text
from wiki.models import ProceduralRule
from wiki.serializers.fields import CheckField, ScopeField, TriggerField
from wiki.serializers.pages import PageFilterSerializer, PageSerializer
from wiki.serializers.revisions import EditSerializer
from wiki.serializers.rule_fields import RuleInputSerializer


class RuleSerializer(PageSerializer):
    check = CheckField(source="check_json", allow_null=True)
    trigger = TriggerField()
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


class RuleChangeSerializer(EditSerializer, RuleInputSerializer):
    body = Text(required=False, help_text="Another name for `text`.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if {"text", "body"} <= set(attrs):
            raise serializers.ValidationError("Send text or body, not both.")
        return {"text" if name == "body" else name: value for name, value in attrs.items()}


class RuleFilterSerializer(PageFilterSerializer):
    type = None  # type: ignore[assignment]
    source = Text(required=False, help_text="Whole, or its kind: `approval`.")  # type: ignore[assignment]
