"""The wiki's rule editor, where what it saves concerns the queue."""

from django.http import HttpResponse

from approvals.models import Approval
from approvals.selectors import access_approval
from approvals.services.proposals import propose_rule
from approvals.services.teaching import preview_rule, save_as_rule
from approvals.views.page_context import item_trail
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
    breadcrumbs = item_trail(request, item)
    return render_editor(
        request, form, "Save as rule", template="approvals/editor.html", item=item, breadcrumbs=breadcrumbs
    )


@page(Can.REVIEW)
def propose(request: PageRequest) -> HttpResponse:
    """Where the editor posts for a reviewer, whose rules and changes wait for a member."""
    rule_id = request.POST.get("rule_id", "").replace("\0", "")
    title, editing = "Propose a rule", None
    if rule_id:
        title, editing = "Propose a change", traced_rule(request.actor, rule_id)
    form = RuleForm(request.actor, request.POST, editing=editing)
    if form.is_valid():
        with service_errors(form):
            item = propose_rule(actor=request.actor, fields=form.rule_fields, rule_id=rule_id)
            return redirect_to(
                request, "approvals:item", item.id, message="Proposed. A member will decide on it."
            )
    return render_editor(request, form, title, breadcrumbs=[crumb(request, "Approvals", "approvals:queue")])


def _save(actor: Actor, item: Approval, form: RuleForm) -> str:
    """A reviewer who widens the rule beyond this agent makes a proposal of it."""
    fields = form.rule_fields
    if actor.can(Can.MANAGE) or form.spec.scope.agent_id == item.agent_id:
        rule = save_as_rule(actor=actor, approval_id=item.id, fields=fields)
        return f"Saved the rule “{rule.title}”."
    propose_rule(actor=actor, fields=fields, reasoning=item.resolution_reason, evidence_ids=[item.id])
    return "Proposed. A member will decide on it, as it reaches beyond this agent."
