"""The OpenAPI components for triggers, checks and scopes, from their pydantic classes."""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent
from drf_spectacular.utils import Direction
from pydantic.json_schema import GenerateJsonSchema

from wiki.engine.strict import StrictModel
from wiki.kinds.kind import Json, Kind
from wiki.kinds.registry import Registry


class _ForOpenApi(GenerateJsonSchema):
    """pydantic writes the JSON Schema of OpenAPI 3.1, and the document is 3.0."""

    def nullable_schema(self, schema: Any) -> Json:
        return _or_null(self.generate_inner(schema["schema"]))

    def literal_schema(self, schema: Any) -> Json:
        written = super().literal_schema(schema)
        written.pop("const", None)
        return written | {"enum": list(schema["expected"])}

    def int_schema(self, schema: Any) -> Json:
        return _with_flagged_bounds(super().int_schema(schema))

    def float_schema(self, schema: Any) -> Json:
        return _with_flagged_bounds(super().float_schema(schema))

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def refer_to_union(document: AutoSchema, kinds: Registry[Any], direction: Direction) -> Json:
    """Such as `Check`, which is one of `AtMostCheck`, `NeverCheck`, … as its `type` says."""
    part = kinds.part.capitalize()
    members = {}
    for kind in kinds:
        name = kind.type.title().replace("_", "") + part
        members[kind.type] = refer_to(document, name, _kind_schema(document, kind, direction), direction)
    mapping = {type: member["$ref"] for type, member in members.items()}
    discriminator = {"propertyName": "type", "mapping": mapping}
    union = {"type": "object", "oneOf": list(members.values()), "discriminator": discriminator}
    return refer_to(document, part, union, direction)


def refer_to(document: AutoSchema, name: str, schema: Json, direction: Direction = "response") -> Json:
    """Adds the component. Those of requests are named as drf-spectacular names its own."""
    if direction == "request":
        name += "Request"
    component = ResolvedComponent(name, ResolvedComponent.SCHEMA, schema, object=name)  # type: ignore[no-untyped-call]
    document.registry.register_on_missing(component)
    return dict(component.ref)


def model_schema(document: AutoSchema, model: type[StrictModel], direction: Direction) -> Json:
    """A reply has every field. In a request, one that may be left out may also be null."""
    schema = model.model_json_schema(
        mode="validation" if direction == "request" else "serialization",
        ref_template="#/components/schemas/{model}",
        schema_generator=_ForOpenApi,
    )
    del schema["title"]
    for name, inner in schema.pop("$defs", {}).items():
        refer_to(document, name, inner)
    if direction == "request":
        properties = schema["properties"]
        for name in properties.keys() - schema.get("required", []):
            properties[name] = _or_null(properties[name])
    else:
        del schema["additionalProperties"]  # a later version may add a field
    return schema


def _kind_schema(document: AutoSchema, kind: type[Kind], direction: Direction) -> Json:
    schema = model_schema(document, kind, direction)
    sample = kind.draft(**kind.samples[0]) if direction == "request" else kind.read(kind.samples[0]).to_json()
    return schema | {
        "properties": {"type": {"type": "string", "enum": [kind.type]}, **schema["properties"]},
        "required": ["type", *schema.get("required", [])],
        "example": sample,
    }


def _or_null(schema: Json) -> Json:
    if "enum" in schema and None not in schema["enum"]:
        schema = schema | {"enum": [*schema["enum"], None]}
    return schema | {"nullable": True}


def _with_flagged_bounds(schema: Json) -> Json:
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if exclusive in schema:
            schema |= {bound: schema[exclusive], exclusive: True}
    return schema
