"""Notes for the next reviewer, and who else has a card open."""

from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import render

from approvals.selectors import access_approval, others_looking_at
from approvals.services import teamwork
from approvals.services.expiry import expire_if_overdue
from approvals.views.desk import render_desk
from approvals.views.queue_context import desk_address
from approvals.views.review_context import describe_latest, review_version
from naturali.core.actor import Can
from naturali.web.pages import PageRequest, action, is_htmx
from wiki.engine.wording import join_words


@action(Can.REVIEW)
def leave_note(request: PageRequest, approval_id: str) -> HttpResponse:
    expire_if_overdue(access_approval(request.actor, approval_id))
    item = teamwork.leave_note(
        actor=request.actor, approval_id=approval_id, text=request.POST.get("note", "")
    )
    if is_htmx(request):
        return render_desk(request, item)
    messages.success(request, "Your note is on the request.")
    return HttpResponseRedirect(desk_address(request, item))


@action(Can.REVIEW)
def watch_card(request: PageRequest, approval_id: str) -> HttpResponse:
    """An open card sends this every few seconds. It is told of changes, and never changed itself."""
    item = expire_if_overdue(teamwork.mark_open(actor=request.actor, approval_id=approval_id))
    others = others_looking_at(request.actor, item)
    context = {"others": join_words(others, "and"), "other_count": len(others)}
    if request.POST.get("version") != review_version(item):
        context |= {"news": describe_latest(item), "address": desk_address(request, item)}
    return render(request, "approvals/_watch.html", context)
