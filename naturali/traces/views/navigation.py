from functools import cache
from typing import Any

from approvals.views.own_items import own_items
from naturali.web.pages import PageRequest
from wiki.models import Signal


def nav_counts(request: PageRequest) -> dict[str, Any]:
    """The sidebar's counts. Lazy, so that a fragment pays nothing for them."""
    project, actor = getattr(request, "project", None), getattr(request, "actor", None)
    if project is None or actor is None:
        return {}

    @cache
    def count() -> dict[str, int]:
        signals = Signal.objects.filter(project=project, status=Signal.Status.OPEN)
        return {"approvals": own_items(request).count, "signals": signals.count()}

    return {"nav_counts": count}
