from typing import Any

from django.http import JsonResponse
from drf_spectacular.utils import OpenApiResponse
from rest_framework import serializers
from rest_framework.request import Request

from naturali.agents.credentials import tool_as_seen_by
from naturali.agents.models import URL_LENGTH, Tool
from naturali.agents.services import tools
from naturali.api.fields import JsonObject, OptionalText, Text
from naturali.api.serializers import Resource, Shape
from naturali.api.slots import long_request
from naturali.api.views import CrudApi, operation
from naturali.core.access import access, visible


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


class ToolApi(CrudApi):
    noun = "tool"
    serializer_class = ToolSerializer

    def find_all(self, filters: dict[str, Any]) -> list[Tool]:
        return [
            tool_as_seen_by(self.actor, tool) for tool in visible(Tool, self.actor).order_by("-created_at")
        ]

    def find(self, id: str) -> Tool:
        return tool_as_seen_by(self.actor, access(Tool, self.actor, id))

    def add(self, fields: dict[str, Any]) -> Tool:
        return tools.create_tool(actor=self.actor, fields=fields)

    def change(self, id: str, fields: dict[str, Any]) -> Tool:
        return tools.update_tool(actor=self.actor, tool_id=id, fields=fields)

    def remove(self, id: str) -> None:
        tools.delete_tool(actor=self.actor, tool_id=id)

    @operation(
        "callTool",
        "Call a tool directly",
        body=DirectCallSerializer,
        reply={200: OpenApiResponse({"description": "Any JSON value"}, "What the tool answered.")},
    )
    def call(self, request: Request, project_id: str, tool_id: str) -> JsonResponse:
        body = self.body(DirectCallSerializer)
        with long_request():
            result = tools.call_tool(
                actor=self.actor,
                tool_id=tool_id,
                arguments=body.get("input", {}),
                action=body.get("action", ""),
            )
        return JsonResponse(result, safe=False)
