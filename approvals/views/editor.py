"""The wiki's rule editor, where what it saves concerns the queue."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect

from approvals.forms.readings import READING, key_of, read_answers, read_choice, write_answers
from approvals.readings.objection import CallObjection, Objection, access_objection, saved_rule_of
from approvals.readings.offer import Answers, make_offer, place_rule
from approvals.services.proposals import propose_rule
from approvals.services.teaching import propose_for, save_as_rule
from approvals.views.page_context import objection_trail, trace_url
from naturali.core.actor import Actor, Can
from naturali.web.forms import service_errors
from naturali.web.pages import PageRequest, crumb, page, project_url, redirect_to
from wiki.forms.rules import RuleForm
from wiki.selectors.rules import traced_rule
from wiki.views.editor import finish_saving, render_editor


@page(Can.REVIEW)
def edit_draft(request: PageRequest, objection_id: str) -> HttpResponse:
    """Save as rule, for a reviewer who wants to change a reading first."""
    objection = access_objection(request.actor, objection_id)
    answers = read_answers(request.GET, objection)
    if READING in request.POST:
        return _reopen_by_get(request, answers)
    if request.POST:
        form = RuleForm(request.actor, request.POST)
    elif saved_rule_of(objection.row):
        return HttpResponseRedirect(_readings_url(request, objection, answers))
    elif opening := _opening(request, objection, answers):
        call_id = objection.call.pk if isinstance(objection, CallObjection) else ""
        form = RuleForm(request.actor, rule=opening, call_id=call_id)
    else:
        messages.warning(request, "That reading has changed since it was shown. Read it again.")
        return HttpResponseRedirect(_readings_url(request, objection, answers))
    if form.is_valid():
        with service_errors(form):
            note = _save(request.actor, objection, form, answers)
            finish_saving(request, form)
            if objection.item:
                return redirect_to(request, "approvals:queue", message=note)
            messages.success(request, note)
            return HttpResponseRedirect(trace_url(objection))
    return render_editor(
        request,
        form,
        "Save as rule",
        template="approvals/editor.html",
        case=objection.case if isinstance(objection, CallObjection) else None,
        objection=objection,
        breadcrumbs=objection_trail(request, objection),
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


def _reopen_by_get(request: PageRequest, answers: Answers) -> HttpResponse:
    """A browser cannot go back to a page that answered a POST."""
    fields, reach = read_choice(request.POST)
    choice = urlencode({READING: key_of(fields), "reach": reach})
    return HttpResponseRedirect(f"{request.path}?{choice}&{write_answers(answers)}".removesuffix("&"))


def _opening(request: PageRequest, objection: Objection, answers: Answers) -> dict[str, Any] | None:
    """The reading that the address names, else the first. None if that one is no longer on offer."""
    for reading in make_offer(request.actor, objection, answers).read_each():
        if request.GET.get(READING) in (None, key_of(reading.fields)):
            return place_rule(objection, reading.fields, request.GET.get("reach") or reading.reach)
    return None


def _readings_url(request: PageRequest, objection: Objection, answers: Answers) -> str:
    url = project_url(request, "approvals:readings", objection.id)
    return f"{url}?{write_answers(answers)}".removesuffix("?")


def _save(actor: Actor, objection: Objection, form: RuleForm, answers: Answers) -> str:
    """A reviewer who widens the rule beyond this agent makes a proposal of it."""
    fields = form.rule_fields
    if actor.can(Can.MANAGE) or form.spec.scope.agent_id == objection.agent_id:
        rule = save_as_rule(actor=actor, objection_id=objection.id, fields=fields, answers=answers)
        return " ".join([f"Saved the rule “{rule.title}”.", *rule.warnings])
    propose_for(actor, objection, fields)
    return "Proposed. A member will decide on it, as it reaches beyond this agent."
