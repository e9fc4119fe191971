"""The heading, breadcrumbs and tabs that a store's pages share."""

from typing import Any

from django.db.models import Sum

from memory.models import MemoryConflict, MemoryRule, MemoryStore
from naturali.web.pages import PageRequest, crumb

Trail = list[tuple[str, str]]


def trail(request: PageRequest, store: MemoryStore | None = None) -> Trail:
    crumbs = [crumb(request, "Memory", "memory:stores")]
    if store:
        crumbs.append(crumb(request, store, "memory:store", store.pk))
    return crumbs


def feeds_trail(request: PageRequest, store: MemoryStore) -> Trail:
    return [*trail(request, store), crumb(request, "What feeds it", "memory:rules", store.pk)]


def rule_trail(request: PageRequest, rule: MemoryRule) -> Trail:
    return [*feeds_trail(request, rule.store), crumb(request, rule.handler_name, "memory:rule", rule.pk)]


def store_frame(request: PageRequest, store: MemoryStore) -> dict[str, Any]:
    """The context of `memory/base.html`."""
    return {
        "store": store,
        "title": store.name,
        "subtitle": store.description,
        "breadcrumbs": trail(request),
        "memory_count": store.partitions.aggregate(total=Sum("size"))["total"],
        "conflict_count": store.conflicts.filter(status=MemoryConflict.Status.OPEN).count(),
    }
