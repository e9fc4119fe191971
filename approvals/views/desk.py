"""The queue beside the open card."""

from typing import Any

from django.forms import BaseForm
from django.http import HttpResponse
from django.shortcuts import render
from django_htmx.http import trigger_client_event

from approvals.models import Approval, Status
from approvals.selectors import access_approval, list_approvals
from approvals.services.expiry import expire_if_overdue
from approvals.views import card_context
from approvals.views.page_context import filter_choices
from approvals.views.queue_context import queue_context, waiting_items
from naturali.web.pages import PageRequest, is_htmx, page, render_page


@page()
def show_queue(request: PageRequest) -> HttpResponse:
    return render_desk(request, waiting_items(request).first(), is_open=False)


@page()
def show_item(request: PageRequest, approval_id: str) -> HttpResponse:
    item = expire_if_overdue(access_approval(request.actor, approval_id))
    if item.status != Status.PENDING and not is_htmx(request):
        return render_page(request, "approvals/item.html", card_context.card(request.actor, item))
    return render_desk(request, item, mode=request.GET.get("mode", "view"))


@page()
def poll_queue(request: PageRequest) -> HttpResponse:
    """Replaces the list only. The open card never changes under a reviewer's hands."""
    context = queue_context(request, request.GET.get("open", ""))
    if context["version"] == request.GET.get("version"):
        return HttpResponse(status=204)
    if context["queue"] and not context["open_id"]:
        first = access_approval(request.actor, context["queue"][0].id)
        context |= card_context.card(request.actor, first)
        context["open_id"] = first.id
    return trigger_client_event(render(request, "approvals/_poll.html", context), "counts-changed")


def render_desk(
    request: PageRequest,
    item: Approval | None,
    *,
    mode: str = "view",
    form: BaseForm | None = None,
    status: int = 200,
    is_open: bool = True,
    **more: Any,
) -> HttpResponse:
    """`is_open`: the reviewer asked for this item, so it takes the focus and, on a phone, the screen."""
    open_id = item.id if item else ""
    context = queue_context(request, open_id)
    context |= {"title": "Approvals", "is_open": is_open}
    if item:
        context |= card_context.card(request.actor, item, mode, form)
    else:
        context["has_history"] = list_approvals(request.actor).exists()
    if not is_htmx(request):
        context |= filter_choices(request.actor, list_approvals(request.actor).waiting())
    return render_page(
        request, "approvals/queue.html", context | more, fragment="approvals/_desk.html", status=status
    )
