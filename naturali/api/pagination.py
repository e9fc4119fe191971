from typing import Any

from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response

from naturali.core.errors import Invalid

DEFAULT_LIMIT, MAX_LIMIT, MAX_OFFSET = 50, 100, 2**31


class Pagination(BasePagination):
    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        self.limit = _clamped(request, "limit", DEFAULT_LIMIT, 1, MAX_LIMIT)
        self.offset = _clamped(request, "offset", 0, 0, MAX_OFFSET)
        self.total = len(queryset) if isinstance(queryset, list) else queryset.count()
        return list(queryset[self.offset : self.offset + self.limit])

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"data": data, "total": self.total, "limit": self.limit, "offset": self.offset})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        properties = {"data": schema} | {name: {"type": "integer"} for name in ("total", "limit", "offset")}
        return {"type": "object", "required": list(properties), "properties": properties}

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        descriptions = {
            "limit": f"How many to return: {DEFAULT_LIMIT} by default, clamped to 1..{MAX_LIMIT}.",
            "offset": "How many to skip.",
        }
        return [
            {
                "name": name,
                "in": "query",
                "required": False,
                "description": text,
                "schema": {"type": "integer"},
            }
            for name, text in descriptions.items()
        ]


def _clamped(request: Request, name: str, default: int, lowest: int, highest: int) -> int:
    try:
        return max(lowest, min(highest, int(request.query_params.get(name) or default)))
    except ValueError:
        raise Invalid(f"{name} must be a whole number.") from None
