"""The desk's buttons. Every decision answers with the desk as it then stands."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpResponse, HttpResponseRedirect
from django.template.defaultfilters import pluralize
from django_htmx.http import replace_url, trigger_client_event

from approvals.forms.arguments import EditForm
from approvals.forms.decisions import RejectForm
from approvals.models import Approval, Status
from approvals.routing import standing_of
from approvals.selectors import access_approval
from approvals.sentences import summary
from approvals.services import decisions, sign_offs
from approvals.services.releases import blocking_ruling
from approvals.services.teamwork import leave_note
from approvals.views import card_context, proposal_context
from approvals.views.desk import render_desk
from approvals.views.queue_context import desk_address, waiting_items
from approvals.views.review_context import ARGUMENTS, BLOCKED, NOTES
from naturali.core.actor import Can
from naturali.core.errors import Conflict, Invalid
from naturali.core.text import clean_text
from naturali.web.forms import service_errors, status_of
from naturali.web.guard import compare, read_seen
from naturali.web.pages import PageRequest, action, is_htmx
from wiki.services.drafts import WORDS_DIFFER

_CHANGES = {
    ARGUMENTS: "A colleague has edited the arguments since you opened this. Read them again.",
    NOTES: "A colleague has left a note since you opened this. Read it first.",
    BLOCKED: "What the rules say of this call has changed since you opened it. Read it again.",
}


@action(Can.REVIEW)
def approve_item(request: PageRequest, approval_id: str) -> HttpResponse:
    item = _take_note(request, approval_id)
    if change := _change_since_opened(request, item):
        return render_desk(request, item, status=409, too_late=change)
    return _decide(request, item, lambda: _approve(request, item))


@action(Can.REVIEW)
def edit_item(request: PageRequest, approval_id: str) -> HttpResponse:
    item = _take_note(request, approval_id)
    if item.is_proposal:
        return _accept_reworded(request, item)
    form = EditForm(item, data=request.POST)
    if change := _change_since_opened(request, item):
        # Their fields would undo a colleague's edit, so they read that first.
        mode = "view" if change == _CHANGES[ARGUMENTS] else "edit"
        kept = form if mode == "edit" else None
        return render_desk(request, item, mode=mode, form=kept, status=409, too_late=change, is_resent=False)
    return _decide_with(request, item, "edit", form, lambda: _approve(request, item, **form.cleaned_data))


@action(Can.REVIEW)
def reject_item(request: PageRequest, approval_id: str) -> HttpResponse:
    item = _take_note(request, approval_id)
    form = RejectForm(data=request.POST)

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
    note = f"Rejected {len(rejected)} request{pluralize(len(rejected))}."
    if late := len(ids) - len(rejected):
        note += f" {late} had already been decided or had expired."
    if not rejected:
        return _move_on(request, None, note)
    return _move_on(request, rejected[0], note)


def _take_note(request: PageRequest, approval_id: str) -> Approval:
    """The item, with the note that its reviewer typed and then left for a decision's button."""
    if text := clean_text(request.POST.get("note", "")).strip():
        with suppress(Conflict):  # the decision will say that it comes too late
            return leave_note(actor=request.actor, approval_id=approval_id, text=text)
    return access_approval(request.actor, approval_id)


def _approve(request: PageRequest, item: Approval, **edit: Any) -> Approval:
    """`item` is as the reviewer saw it, and a colleague may yet edit it before it is locked."""
    return decisions.approve(
        actor=request.actor, approval_id=item.id, expected_arguments=item.reviewed_arguments, **edit
    )


def _change_since_opened(request: PageRequest, item: Approval) -> str:
    """As a sentence. Empty if the card still shows what there is to decide."""
    if item.status != Status.PENDING:
        return ""
    seen, now = read_seen(request), card_context.card_state(request.actor, item)
    if not compare(seen, now):
        return ""
    if item.is_proposal:
        return "The rule has changed since you opened this. Read it again."
    for part, sentence in _CHANGES.items():
        if compare(seen, {part: now[part]}):
            return sentence
    return "The customer has written again since you opened this. Read it again."


def _accept_reworded(request: PageRequest, item: Approval) -> HttpResponse:
    if item.status != Status.PENDING:  # so that they are told who decided, and not what that changed
        return _decide(request, item, lambda: decisions.approve(actor=request.actor, approval_id=item.id))
    form = proposal_context.reword_form(request, item)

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
    return render_desk(request, item, mode=mode, form=form, status=status_of(form))


def _decide(request: PageRequest, item: Approval, decide: Callable[[], Approval]) -> HttpResponse:
    try:
        decided = decide()
    except (decisions.AlreadyDecided, sign_offs.AlreadyGiven, sign_offs.ArgumentsChanged) as error:
        item.refresh_from_db()
        return render_desk(request, item, status=409, too_late=error.message)
    return _move_on(request, decided, _describe_decision(decided))


def _describe_decision(item: Approval) -> str:
    if item.status == Status.PENDING:
        standing = standing_of(item)
        progress = f"{standing.given} of {standing.needed} approvals"
        return f"{progress}, and it waits for {standing.waits_for}: {summary(item)}"
    decision = item.status.capitalize()
    if item.is_proposal and item.status == Status.APPROVED:
        decision = "Accepted"
    if item.was_edited:
        decision += " with changes"
    if item.awaits_release and blocking_ruling(item, item.final_arguments):
        decision += ", but a rule keeps it from running"
    return f"{decision}: {summary(item)}"


def _following(request: PageRequest, decided: Approval | None) -> Approval | None:
    """The next of its kind or, after the last of those, the first in the queue."""
    waiting = waiting_items(request)
    if decided is None:
        return waiting.first()
    later = waiting.filter(origin=decided.origin, created_at__gt=decided.created_at)
    return later.first() or waiting.first()


def _move_on(request: PageRequest, decided: Approval | None, note: str) -> HttpResponse:
    """Open the item that followed the decided one, under a receipt."""
    following = _following(request, decided)
    offers_rule = decided is not None and card_context.offers_rule(request.actor, decided)
    if not is_htmx(request):
        messages.success(request, note)
        shown_next = decided if offers_rule else following
        return HttpResponseRedirect(desk_address(request, shown_next))
    receipt: dict[str, Any] = {"item": decided, "text": note, "offers_rule": offers_rule}
    if decided and decided.edited_rule:
        receipt["changes"] = proposal_context.accepted_changes(request.actor, decided)
    response = replace_url(render_desk(request, following, receipt=receipt), desk_address(request, following))
    return trigger_client_event(response, "counts-changed")
