from typing import Any

from django.http import JsonResponse
from drf_spectacular.utils import OpenApiResponse
from rest_framework.request import Request

from naturali.agents.credentials import tool_as_seen_by
from naturali.agents.models import Tool
from naturali.agents.serializers.tools import DirectCallSerializer, ToolSerializer
from naturali.agents.services import tools
from naturali.api.slots import long_request
from naturali.api.views import CrudApi, operation
from naturali.core.access import access, visible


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
