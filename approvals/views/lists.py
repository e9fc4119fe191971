"""The desk's other tabs: what still needs following up, what keeps coming back, and what was decided."""

from typing import Any

from django.http import HttpResponse

from approvals import selectors
from approvals.forms.decisions import CancelForm, Filters
from approvals.models import ApprovalQuerySet, Status
from approvals.services.decisions import cancel_approval
from approvals.services.releases import settle_unknown_outcome
from naturali.agents.models import Agent
from naturali.core.access import visible
from naturali.core.actor import Actor, Can
from naturali.turns.doubts import calls_in_doubt, settle_call
from naturali.web.forms import bind, named_choices, service_errors
from naturali.web.pages import (
    PageRequest,
    action,
    crumb,
    page,
    paginate,
    redirect_to,
    render_form,
    render_page,
)

CALLS_SHOWN = 50


@page()
def show_history(request: PageRequest) -> HttpResponse:
    filters = Filters(request.GET)
    decided = selectors.list_approvals(request.actor).exclude(status=Status.PENDING)
    context = {
        "page": paginate(request, filters.apply(decided).order_by("-resolved_at")),
        "chosen": filters.chosen,
    }
    return _render_tab(request, "history", context | filter_choices(request.actor, decided))


@page()
def show_unfinished(request: PageRequest) -> HttpResponse:
    items = selectors.list_unfinished(request.actor).order_by("-outcome", "resolved_at")
    in_doubt = calls_in_doubt(request.actor.project_id).select_related("generation").order_by("created_at")
    context = {
        "page": paginate(request, items),
        "calls": in_doubt[:CALLS_SHOWN],
        "call_count": in_doubt.count(),
    }
    return _render_tab(request, "unfinished", context)


@page()
def show_recurrences(request: PageRequest) -> HttpResponse:
    keys = paginate(request, selectors.recurring_keys(request.actor))
    found = selectors.load_recurrences(request.actor, list(keys))
    return _render_tab(request, "recurrences", {"page": keys, "recurrences": found})


@action(Can.REVIEW)
def record_outcome(request: PageRequest, approval_id: str) -> HttpResponse:
    happened = request.POST.get("happened") == "yes"
    settle_unknown_outcome(actor=request.actor, approval_id=approval_id, happened=happened)
    return redirect_to(request, "approvals:unfinished", message="Outcome recorded.")


@action(Can.REVIEW)
def record_call_outcome(request: PageRequest, call_number: int) -> HttpResponse:
    settle_call(actor=request.actor, call_number=call_number, happened=request.POST.get("happened") == "yes")
    return redirect_to(request, "approvals:unfinished", message="Outcome recorded.")


@page(Can.REVIEW)
def cancel_item(request: PageRequest, approval_id: str) -> HttpResponse:
    form = bind(request, CancelForm)
    if form.is_valid():
        with service_errors(form):
            cancel_approval(actor=request.actor, approval_id=approval_id, **form.cleaned_data)
            return redirect_to(request, "approvals:item", approval_id, message="Cancelled. It will not run.")
    item = selectors.access_approval(request.actor, approval_id)
    breadcrumbs = [
        crumb(request, "Approvals", "approvals:queue"),
        crumb(request, "Request", "approvals:item", item.id),
    ]
    return render_form(
        request,
        form,
        "Cancel this call?",
        template="approvals/cancel.html",
        item=item,
        breadcrumbs=breadcrumbs,
    )


def tab_counts(actor: Actor) -> dict[str, int]:
    return {
        "waiting": selectors.count_waiting(actor.project_id),
        "unfinished": selectors.list_unfinished(actor).count() + calls_in_doubt(actor.project_id).count(),
    }


def filter_choices(actor: Actor, items: ApprovalQuerySet) -> dict[str, Any]:
    tools = items.exclude(tool_name="").order_by("tool_name").values_list("tool_name", flat=True).distinct()
    return {"agents": named_choices(visible(Agent, actor)), "tools": list(tools)}


def _render_tab(request: PageRequest, name: str, context: dict[str, Any]) -> HttpResponse:
    shared = {"title": "Approvals", "counts": tab_counts(request.actor)}
    return render_page(request, f"approvals/{name}.html", shared | context)
