from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import Direction
from rest_framework import serializers

from naturali.api.fields import OptionalId, OptionalText, Text
from naturali.api.serializers import Shape
from wiki.engine import spec
from wiki.kinds.kind import Json
from wiki.models import Page
from wiki.serializers.fields import (
    OPTIONAL,
    CaseField,
    CheckField,
    ReviewField,
    ScopeField,
    TriggerField,
    TypedObject,
)
from wiki.serializers.schemas import refer_to


class RuleDefinitionSerializer(Shape):
    """Fields, or `text` with any fields laid over it. `read_rule` judges what is inside the objects."""

    text = Text(required=False, help_text="The Trigger / Action template, or free prose.")
    space_id = OptionalId()
    title = OptionalText()
    trigger = TriggerField(**OPTIONAL)
    action = OptionalText()
    check = CheckField(**OPTIONAL)
    mode = serializers.ChoiceField(spec.MODES, **OPTIONAL)
    review = ReviewField(**OPTIONAL)
    priority = serializers.ChoiceField(spec.PRIORITIES, **OPTIONAL)
    scope = ScopeField()
    kind = serializers.ChoiceField(spec.KINDS, **OPTIONAL)
    tier = serializers.ChoiceField(spec.TIERS, **OPTIONAL)
    status = serializers.ChoiceField([Page.Status.ACTIVE.value, Page.Status.INACTIVE.value], required=False)
    conflicts_with = serializers.ListField(child=Text(), **OPTIONAL)
    compatible_with = serializers.ListField(child=Text(), **OPTIONAL)


class RuleInputSerializer(RuleDefinitionSerializer):
    """Fields, or `text` with any fields laid over it."""

    key = OptionalText(help_text="Unique in the project. Left out, it is made from the title.")
    cases = serializers.ListField(
        child=CaseField(), required=False, help_text="In place of those written before. Taught ones stay."
    )


class RuleObject(TypedObject):
    """Some or all of a rule's fields, within another object."""

    def schema(self, document: AutoSchema, direction: Direction) -> Json:
        as_posted = document.resolve_serializer(RuleInputSerializer, "request").schema or {}
        fields = {"type": "object", "properties": as_posted["properties"], "additionalProperties": True}
        return refer_to(document, "RuleFields", fields)
