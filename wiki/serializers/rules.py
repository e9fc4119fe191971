from typing import Any, get_args

from rest_framework import serializers

from naturali.api.fields import Json, OptionalText, Text, Time
from naturali.api.serializers import Shape
from wiki.cases.shape import Expected
from wiki.models import ProceduralRule, RuleCase
from wiki.serializers.fields import CaseField, CheckField, ReviewField, ScopeField, TriggerField
from wiki.serializers.pages import PageFilterSerializer, PageSerializer
from wiki.serializers.revisions import EditSerializer
from wiki.serializers.rule_fields import RuleInputSerializer


class CaseCallSerializer(Shape):
    name = Text(source="tool_name")
    arguments = Json()


class RuleCaseSerializer(Shape):
    tool_call = CaseCallSerializer(source="*", allow_null=True, help_text="Null for a reply or a message.")
    reply = OptionalText(source="assistant_text", help_text="Null for a call or a message.")
    expected = serializers.ChoiceField(get_args(Expected), help_text="To stop is to block or to hold.")
    origin = serializers.ChoiceField(RuleCase.Origin.values)
    reason = OptionalText()
    approval_id = OptionalText()
    generation_id = OptionalText(help_text="Null once the trace is deleted.")
    occurred_at = Time()
    written = CaseField(required=False, help_text="The whole case, if it was written and not taught.")

    def to_representation(self, case: RuleCase) -> dict[str, Any]:
        shown = super().to_representation(case)
        del shown["written"]
        if written := case.as_written:
            fields = written.to_json()
            call = written.tool_call and written.tool_call.model_dump()
            told = {name: fields.get(name) for name in ("reply", "expected", "reason")}
            return shown | told | {"tool_call": call, "written": fields}
        return shown | {"tool_call" if case.is_reply else "reply": None}


class RuleSerializer(PageSerializer):
    key = Text(help_text="Its name in files. It stays through edits, and passes to a successor.")
    check = CheckField(source="check_json", allow_null=True)
    trigger = TriggerField()
    scope = ScopeField()
    review = ReviewField(allow_null=True)
    conflicts_with = serializers.ListField(child=Text())
    compatible_with = serializers.ListField(child=Text())
    cases = RuleCaseSerializer(
        source="shared_cases", many=True, read_only=True, help_text="Empty for a global rule."
    )
    warnings = serializers.ListField(
        child=Text(), help_text="After a write: what was not understood, and the cases that it fails."
    )

    class Meta:
        model = ProceduralRule
        fields = [
            *PageSerializer.Meta.fields,
            *("project_id", "key", "trigger", "action", "check", "mode", "priority", "scope", "kind", "tier"),
            *("conflicts_with", "compatible_with", "review", "source", "cases", "warnings"),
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
