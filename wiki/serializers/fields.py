from typing import Any

from drf_spectacular.utils import extend_schema_field

from naturali.api.fields import JsonObject
from wiki.engine import spec

OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}


SCOPE_HELP = 'Any of agent_id, role, tenant and end_user. {} is the project, {"global": true} every project.'


@extend_schema_field({"type": "object", "additionalProperties": True})
class ScopeField(JsonObject):
    def __init__(self) -> None:
        super().__init__(help_text=SCOPE_HELP, **OPTIONAL)

    def to_representation(self, value: spec.Scope) -> dict[str, Any]:
        return value.to_json()
