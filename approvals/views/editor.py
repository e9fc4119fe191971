"""The wiki's rule editor, where what it saves concerns the queue."""

from django.http import HttpResponse

from approvals.models import Approval
from approvals.selectors import access_approval
from approvals.services.proposals import propose_rule
from approvals.services.teaching import preview_rule, save_as_rule
from naturali.core.actor import Actor, Can
from naturali.web.forms import service_errors
from naturali.web.pages import PageRequest, crumb, page, redirect_to
from wiki.forms.rules import RuleForm
from wiki.selectors.rules import traced_rule
from wiki.views.editor import render_editor


@page(Can.REVIEW)
def edit_draft(request: PageRequest, approval_id: str) -> HttpResponse:
    """Save as rule, for a reviewer who wants to change the draft first."""
    item = access_approval(request.actor, approval_id)
    form = RuleForm(
        request.actor, request.POST, rule=preview_rule(request.actor, item).fields, call_id=item.attempt_id
    )
    if form.is_valid():
        with service_errors(form):
            return redirect_to(request, "approvals:queue", message=_save(request.actor, item, form))
    breadcrumbs = [
        crumb(request, "Approvals", "approvals:queue"),
        crumb(request, "Request", "approvals:item", item.id),
    ]
    return render_editor(
        request, form, "Save as rule", template="approvals/editor.html", item=item, breadcrumbs=breadcrumbs
    )


@page(Can.REVIEW)
def propose(request: PageRequest) -> HttpResponse:
    """Where the editor posts for a reviewer, whose rules and changes wait for a member."""
    rule_id = request.POST.get("rule_id", "").replace("\0", "")
    form = RuleForm(
        request.actor, request.POST, editing=traced_rule(request.actor, rule_id) if rule_id else None
    )
    if form.is_valid():
        with service_errors(form):
            item = propose_rule(actor=request.actor, fields=form.rule_fields, rule_id=rule_id)
            return redirect_to(
                request, "approvals:item", item.id, message="Proposed. A member will decide on it."
            )
    title = "Propose a change" if rule_id else "Propose a rule"
    return render_editor(request, form, title, breadcrumbs=[crumb(request, "Approvals", "approvals:queue")])


def _save(actor: Actor, item: Approval, form: RuleForm) -> str:
    """A reviewer who widens the rule beyond this agent makes a proposal of it."""
    fields = form.rule_fields
    if actor.can(Can.MANAGE) or form.spec.scope.agent_id == item.agent_id:
        return f"Saved the rule “{save_as_rule(actor=actor, approval_id=item.id, fields=fields).title}”."
    propose_rule(actor=actor, fields=fields, reasoning=item.resolution_reason, evidence_ids=[item.id])
    return "Proposed. A member will decide on it, as it reaches beyond this agent."
