from typing import Any

from rest_framework.pagination import LimitOffsetPagination
from rest_framework.request import Request
from rest_framework.response import Response

from naturali.core.errors import Invalid

DEFAULT_LIMIT = 50
MAX_LIMIT = 100
MAX_OFFSET = 2**31


class Pagination(LimitOffsetPagination):
    """DRF's, in our envelope. A number out of range is clamped, and anything else is refused, not ignored."""

    limit_query_description = f"How many to return: {DEFAULT_LIMIT} by default, clamped to 1..{MAX_LIMIT}."
    offset_query_description = "How many to skip."

    def get_limit(self, request: Request) -> int:
        return _clamped(request, "limit", default=DEFAULT_LIMIT, lowest=1, highest=MAX_LIMIT)

    def get_offset(self, request: Request) -> int:
        return _clamped(request, "offset", default=0, lowest=0, highest=MAX_OFFSET)

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"data": data, "total": self.count, "limit": self.limit, "offset": self.offset})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        properties = {
            "data": schema,
            "total": {"type": "integer"},
            "limit": {"type": "integer"},
            "offset": {"type": "integer"},
        }
        return {"type": "object", "required": list(properties), "properties": properties}


def _clamped(request: Request, name: str, *, default: int, lowest: int, highest: int) -> int:
    try:
        number = int(request.query_params.get(name) or default)
    except ValueError:
        raise Invalid(f"{name} must be a whole number.") from None
    return max(lowest, min(number, highest))
