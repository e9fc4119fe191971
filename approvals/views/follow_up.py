"""Approved calls that have not run, or of which nobody knows how they went."""

from django.http import HttpResponse

from approvals.forms.decisions import CancelForm
from approvals.selectors import access_approval, list_unfinished
from approvals.services.decisions import cancel_approval
from approvals.services.releases import settle_unknown_outcome
from approvals.views.page_context import item_trail, render_tab
from naturali.core.actor import Can
from naturali.turns.doubts import calls_in_doubt, settle_call
from naturali.web.forms import bind, service_errors
from naturali.web.pages import PageRequest, action, page, paginate, redirect_to, render_form

CALLS_SHOWN = 50


@page()
def show_unfinished(request: PageRequest) -> HttpResponse:
    items = list_unfinished(request.actor).order_by("-outcome", "resolved_at")
    in_doubt = calls_in_doubt(request.actor.project_id).select_related("generation").order_by("created_at")
    context = {
        "page": paginate(request, items),
        "calls": in_doubt[:CALLS_SHOWN],
        "call_count": in_doubt.count(),
    }
    return render_tab(request, "unfinished", context)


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
    item = access_approval(request.actor, approval_id)
    return render_form(
        request,
        form,
        "Cancel this call?",
        template="approvals/cancel.html",
        item=item,
        breadcrumbs=item_trail(request, item),
    )
