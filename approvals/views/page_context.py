"""What the desk's pages share: the tabs' counts, the choices in their filters, and breadcrumbs."""

from typing import Any

from django.http import HttpResponse
from django.urls import reverse

from approvals.models import Approval, ApprovalQuerySet
from approvals.readings.objection import CallObjection, Objection
from approvals.selectors import count_waiting, list_unfinished
from approvals.views.own_items import own_items
from naturali.agents.models import Agent
from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.turns.doubts import calls_in_doubt
from naturali.web.forms import named_choices
from naturali.web.pages import PageRequest, crumb, render_page


def tab_counts(request: PageRequest) -> dict[str, int]:
    actor = request.actor
    return {
        "waiting": own_items(request).count,
        "all": count_waiting(actor.project_id),
        "unfinished": list_unfinished(actor).count() + calls_in_doubt(actor.project_id).count(),
    }


def filter_choices(actor: Actor, items: ApprovalQuerySet) -> dict[str, Any]:
    tools = items.exclude(tool_name="").order_by("tool_name").values_list("tool_name", flat=True).distinct()
    return {"agents": named_choices(visible(Agent, actor)), "tools": list(tools)}


def render_tab(request: PageRequest, name: str, context: dict[str, Any]) -> HttpResponse:
    shared = {"title": "Approvals", "counts": tab_counts(request)}
    return render_page(request, f"approvals/{name}.html", shared | context)


def item_trail(request: PageRequest, item: Approval) -> list[tuple[str, str]]:
    return [
        crumb(request, "Approvals", "approvals:queue"),
        crumb(request, "Request", "approvals:item", item.id),
    ]


def objection_trail(request: PageRequest, objection: Objection) -> list[tuple[str, str]]:
    if objection.item:
        return item_trail(request, objection.item)
    return [crumb(request, "Traces", "traces:list"), ("Trace", trace_url(objection))]


def trace_url(objection: Objection) -> str:
    """Open on the call or the reply."""
    url = reverse("traces:detail", args=[objection.turn.project_id, objection.turn.trace_id])
    return f"{url}?call={objection.call.pk}" if isinstance(objection, CallObjection) else f"{url}?step=reply"
