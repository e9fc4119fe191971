from rest_framework import serializers

from naturali.agents.models import URL_LENGTH, Tool
from naturali.agents.services import tools
from naturali.api.fields import JsonObject, OptionalText, Text
from naturali.api.serializers import Resource, Shape


class McpEndpointSerializer(Shape):
    url = Text(max_length=URL_LENGTH)
    headers = serializers.DictField(child=Text(allow_blank=True), required=False)


class HttpEndpointSerializer(McpEndpointSerializer):
    method = serializers.ChoiceField(tools.METHODS, default="POST")


class ToolSerializer(Resource):
    description = OptionalText()
    parameters = JsonObject(required=False, allow_null=True, help_text="The JSON Schema of its arguments.")
    preset_parameters = JsonObject(
        required=False, allow_null=True, help_text="Hidden from the model; they win."
    )
    execute = HttpEndpointSerializer(required=False, allow_null=True)
    mcp = McpEndpointSerializer(required=False, allow_null=True)

    class Meta:
        model = Tool
        fields = [
            *("id", "project_id", "name", "type", "description", "parameters", "preset_parameters"),
            *("execute", "mcp", "created_at", "updated_at"),
        ]


class DirectCallSerializer(Shape):
    action = OptionalText(help_text="The operation of an MCP tool.")
    input = JsonObject(required=False)
