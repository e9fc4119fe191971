from functools import cache
from typing import Any

from django.http import HttpRequest

from approvals.selectors import count_waiting
from wiki.models import Signal


def nav_counts(request: HttpRequest) -> dict[str, Any]:
    """The sidebar's counts. Lazy, so that a fragment pays nothing for them."""
    project = getattr(request, "project", None)
    if project is None:
        return {}

    @cache
    def count() -> dict[str, int]:
        signals = Signal.objects.filter(project=project, status=Signal.Status.OPEN)
        return {"approvals": count_waiting(project.pk), "signals": signals.count()}

    return {"nav_counts": count}
