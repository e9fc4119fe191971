"""Objects that the services judge. The fields pass them on, and describe them in the OpenAPI document."""

from abc import abstractmethod
from typing import Any

from drf_spectacular.extensions import OpenApiSerializerFieldExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import Direction

from naturali.api.fields import ObjectField
from wiki.cases.shape import Case
from wiki.checks import CHECKS
from wiki.engine.review import Review
from wiki.engine.spec import Scope, ScopeFields
from wiki.kinds.kind import Json
from wiki.serializers.schemas import model_schema, refer_to, refer_to_union
from wiki.triggers import TRIGGERS

OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}
SCOPE_HELP = 'Any of agent_id, role, tenant and end_user. {} is the project, {"global": true} every project.'


class TypedObject(ObjectField):
    @abstractmethod
    def schema(self, document: AutoSchema, direction: Direction) -> Json: ...


class TypedObjectExtension(OpenApiSerializerFieldExtension):  # type: ignore[no-untyped-call]
    target_class = TypedObject
    match_subclasses = True

    def map_serializer_field(self, auto_schema: AutoSchema, direction: Direction) -> Json:
        field: TypedObject = self.target
        return field.schema(auto_schema, direction)


class TriggerField(TypedObject):
    def schema(self, document: AutoSchema, direction: Direction) -> Json:
        return refer_to_union(document, TRIGGERS, direction)


class CheckField(TypedObject):
    def schema(self, document: AutoSchema, direction: Direction) -> Json:
        return refer_to_union(document, CHECKS, direction)


class CaseField(TypedObject):
    def schema(self, document: AutoSchema, direction: Direction) -> Json:
        return refer_to(document, "WrittenCase", model_schema(document, Case, "request"))


class ReviewField(TypedObject):
    def schema(self, document: AutoSchema, direction: Direction) -> Json:
        """A reply, like a request, holds only what is set."""
        return refer_to(document, "Review", model_schema(document, Review, "request"))


class ScopeField(TypedObject):
    def __init__(self) -> None:
        super().__init__(help_text=SCOPE_HELP, **OPTIONAL)

    def to_representation(self, value: Scope) -> Json:
        return value.to_json()

    def schema(self, document: AutoSchema, direction: Direction) -> Json:
        """A reply, like a request, holds only the filters that are set."""
        return refer_to(document, "Scope", model_schema(document, ScopeFields, "request"))
