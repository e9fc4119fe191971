"""The queue beside the open card. Every decision answers with the desk as it then stands."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.db.models.functions import Substr
from django.forms import BaseForm
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django_htmx.http import replace_url, trigger_client_event

from approvals.forms.arguments import EditForm
from approvals.forms.decisions import Filters, RejectForm
from approvals.models import Approval, ApprovalQuerySet, Status
from approvals.selectors import access_approval, list_approvals
from approvals.sentences import summary
from approvals.services import decisions
from approvals.services.expiry import expire_if_overdue
from approvals.views import cards, proposals
from approvals.views.lists import filter_choices, tab_counts
from naturali.core import clock
from naturali.core.actor import Can
from naturali.core.crypto import digest
from naturali.core.errors import Invalid
from naturali.core.text import clean_text
from naturali.web.forms import service_errors, status_of
from naturali.web.guard import compare, read_seen
from naturali.web.pages import PageRequest, action, is_htmx, page, project_url, render_page
from wiki.services.drafts import WORDS_DIFFER

ROWS_SHOWN = 50


@page()
def show_queue(request: PageRequest) -> HttpResponse:
    return _render_desk(request, _waiting(request).first(), is_open=False)


@page()
def show_item(request: PageRequest, approval_id: str) -> HttpResponse:
    item = expire_if_overdue(access_approval(request.actor, approval_id))
    if item.status != Status.PENDING and not is_htmx(request):
        return render_page(request, "approvals/item.html", cards.card(request.actor, item))
    return _render_desk(request, item, mode=request.GET.get("mode", "view"))


@page()
def poll_queue(request: PageRequest) -> HttpResponse:
    """Replaces the list only. The open card never changes under a reviewer's hands."""
    context = _queue_context(request, request.GET.get("open", ""))
    if context["version"] == request.GET.get("version"):
        return HttpResponse(status=204)
    if context["queue"] and not context["open_id"]:
        first = access_approval(request.actor, context["queue"][0].id)
        context |= cards.card(request.actor, first) | {"open_id": first.id}
    return trigger_client_event(render(request, "approvals/_poll.html", context), "counts-changed")


@action(Can.REVIEW)
def approve_item(request: PageRequest, approval_id: str) -> HttpResponse:
    item = access_approval(request.actor, approval_id)
    if _has_changed(request, item):
        return _render_desk(request, item, status=409, too_late=_what_changed(item))
    return _decide(request, item, lambda: decisions.approve(actor=request.actor, approval_id=item.id))


@action(Can.REVIEW)
def edit_item(request: PageRequest, approval_id: str) -> HttpResponse:
    item = access_approval(request.actor, approval_id)
    if item.is_proposal:
        return _accept_reworded(request, item)
    form = EditForm(item, data=request.POST)
    if _has_changed(request, item):
        return _render_desk(
            request, item, mode="edit", form=form, status=409, too_late=_what_changed(item), is_resent=False
        )

    def approve_edited() -> Approval:
        return decisions.approve(actor=request.actor, approval_id=item.id, **form.cleaned_data)

    return _decide_with(request, item, "edit", form, approve_edited)


@action(Can.REVIEW)
def reject_item(request: PageRequest, approval_id: str) -> HttpResponse:
    item, form = access_approval(request.actor, approval_id), RejectForm(data=request.POST)

    def reject() -> Approval:
        return decisions.reject(actor=request.actor, approval_id=item.id, **form.cleaned_data)

    return _decide_with(request, item, "reject", form, reject)


@action(Can.REVIEW)
def reject_several(request: PageRequest) -> HttpResponse:
    ids = list(dict.fromkeys(map(clean_text, request.POST.getlist("ids"))))
    if not ids:
        raise Invalid("Tick the requests to reject first.")
    rejected = decisions.reject_several(
        actor=request.actor, approval_ids=ids, reason=request.POST.get("reason", "")
    )
    note = f"Rejected {len(rejected)} request{'' if len(rejected) == 1 else 's'}."
    if late := len(ids) - len(rejected):
        note += f" {late} had already been decided or had expired."
    return _move_on(request, rejected[0] if rejected else None, note)


def _has_changed(request: PageRequest, item: Approval) -> bool:
    if item.status != Status.PENDING:
        return False
    return bool(compare(read_seen(request), cards.on_card(request.actor, item)))


def _what_changed(item: Approval) -> str:
    what = "The rule has changed" if item.is_proposal else "The customer has written again"
    return f"{what} since you opened this. Read it again."


def _accept_reworded(request: PageRequest, item: Approval) -> HttpResponse:
    if item.status != Status.PENDING:  # so that they are told who decided, and not what that changed
        return _decide(request, item, lambda: decisions.approve(actor=request.actor, approval_id=item.id))
    form = proposals.reword_form(request, item)

    def accept() -> Approval:
        try:
            return decisions.approve(actor=request.actor, approval_id=item.id, rule=form.rule_fields)
        except Invalid as error:
            form.offer_difference(error.code == WORDS_DIFFER)
            raise

    return _decide_with(request, item, "edit", form, accept)


def _decide_with(
    request: PageRequest, item: Approval, mode: str, form: BaseForm, decide: Callable[[], Approval]
) -> HttpResponse:
    if form.is_valid():
        with service_errors(form):
            return _decide(request, item, decide)
    return _render_desk(request, item, mode=mode, form=form, status=status_of(form))


def _decide(request: PageRequest, item: Approval, decide: Callable[[], Approval]) -> HttpResponse:
    try:
        decided = decide()
    except decisions.AlreadyDecided as error:
        item.refresh_from_db()
        return _render_desk(request, item, status=409, too_late=error.message)
    is_accepted = decided.is_proposal and decided.status == Status.APPROVED
    verb = "Accepted" if is_accepted else decided.status.capitalize()
    edited = " with changes" if decided.was_edited else ""
    return _move_on(request, decided, f"{verb}{edited}: {summary(decided)}")


def _move_on(request: PageRequest, decided: Approval | None, note: str) -> HttpResponse:
    """Open the item that followed the decided one, under a receipt."""
    waiting = _waiting(request)
    later = waiting.filter(origin=decided.origin, created_at__gt=decided.created_at) if decided else waiting
    following = later.first() or waiting.first()
    offer = cards.offer(request.actor, decided) if decided else None
    if not is_htmx(request):
        messages.success(request, note)
        return HttpResponseRedirect(_address(request, decided if offer else following))
    receipt: dict[str, Any] = {"item": decided, "text": note, "offer": offer}
    if decided and decided.edited_rule:
        receipt["changes"] = proposals.accepted_changes(request.actor, decided)
    response = replace_url(_render_desk(request, following, receipt=receipt), _address(request, following))
    return trigger_client_event(response, "counts-changed")


def _render_desk(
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
    context = _queue_context(request, item.id if item else "")
    context |= {"title": "Approvals", "is_open": is_open}
    if item:
        context |= cards.card(request.actor, item, mode, form)
    else:
        context["has_history"] = list_approvals(request.actor).exists()
    if not is_htmx(request):
        context |= filter_choices(request.actor, list_approvals(request.actor).waiting())
    return render_page(
        request, "approvals/queue.html", context | more, fragment="approvals/_desk.html", status=status
    )


def _queue_context(request: PageRequest, open_id: str) -> dict[str, Any]:
    waiting = _waiting(request)
    queue = list(waiting.annotate(said=Substr("generation__user_text", 1, 200))[:ROWS_SHOWN])
    counts, chosen, total = tab_counts(request.actor), Filters(request.GET).chosen, waiting.count()
    minute = clock.now().strftime("%M")  # ages are shown to the minute
    return {
        "queue": queue,
        "total": total,
        "counts": counts,
        "open_id": open_id,
        "chosen": chosen,
        "query": urlencode(chosen),
        "version": digest(repr([[item.id for item in queue], total, counts, minute]))[:12],
    }


def _waiting(request: PageRequest) -> ApprovalQuerySet:
    """Held calls come before proposals, because a customer is waiting for each."""
    waiting = list_approvals(request.actor).waiting()
    return Filters(request.GET).apply(waiting).order_by("-origin", "created_at")


def _address(request: PageRequest, item: Approval | None) -> str:
    place = ("approvals:item", item.id) if item else ("approvals:queue",)
    path = project_url(request, *place)
    return f"{path}?{urlencode(Filters(request.GET).chosen)}".removesuffix("?")
