from typing import Any

from django.http import HttpRequest


def nav_counts(request: HttpRequest) -> dict[str, Any]:
    return {}
