from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpResponse

from naturali.agents.selectors import default_provider
from naturali.core.access import access
from naturali.core.actor import Can
from naturali.core.errors import Conflict, Forbidden, Invalid
from naturali.web.forms import service_errors
from naturali.web.pages import PageRequest, action, page, project_url, redirect_to, render_page
from wiki.editor.builder import Row
from wiki.forms.rule_fields import LINKS
from wiki.forms.rules import RuleForm
from wiki.models import ProceduralRule, RuleCase, Space
from wiki.selectors.revisions import retirement
from wiki.selectors.rules import traced_rule
from wiki.selectors.tools import project_tools
from wiki.services import rules
from wiki.services.drafts import understand_rule
from wiki.services.lists import add_names
from wiki.trials.backtest import backtest_rule
from wiki.views.confirming import explain_retirement
from wiki.views.editor_preview import Preview
from wiki.views.rules import rule_crumbs

BACKTEST_TURNS = 2000  # few enough to run while somebody types
SHOWN_FINDINGS = 6
EXAMPLES = ('Never say "guaranteed".', "If the user mentions a competitor, hand off to sales.")
TEMPLATE = 'Trigger: user mentions "complaint"\nAction: Apologise, and ask what happened.\nPriority: normal'


def render_editor(
    request: PageRequest,
    form: RuleForm,
    title: str,
    *,
    template: str = "wiki/editor.html",
    case: RuleCase | None = None,
    **context: Any,
) -> HttpResponse:
    """The editor's page. It posts to `post_url`, or else to its own address.

    `case` is that of the form's call, where the caller has it already.
    """
    if form.retired and request.actor.can(Can.MANAGE):
        context |= {"post_url": project_url(request, "wiki:rule-new"), "subtitle": ""}
    if form.retired:
        context["successor_id"] = form.retired.superseded_by_id
    return render_page(request, template, _context(request, form, case) | {"title": title, **context})


def finish_saving(request: PageRequest, form: RuleForm) -> None:
    """Keep the names that were typed for its lists. Warn again, as Save can be pressed before a preview."""
    for warning in form.doubts_about_names:
        messages.warning(request, warning)
    for each in form.new_lists:
        try:
            add_names(actor=request.actor, title=each.title, names=each.names)
        except (Conflict, Forbidden, Invalid) as error:
            messages.warning(request, f"The rule was saved, but not the names. {error.message}")
    for warning in form.unknown_fields(form.spec):
        messages.warning(request, warning)


@page(Can.REVIEW)
def new_rule(request: PageRequest) -> HttpResponse:
    start: dict[str, Any] = {"text": request.GET.get("text", "").replace("\x00", "")}
    if space_id := request.GET.get("space", "").replace("\x00", ""):
        space = access(Space, request.actor, space_id)
        start |= {"space_id": space.pk, "scope": space.scope.to_json()}
    form = RuleForm(request.actor, request.POST, rule=start)
    return _edit(
        request, form, None, "New rule", lambda fields: rules.create_rule(actor=request.actor, fields=fields)
    )


@page(Can.REVIEW)
def edit_rule(request: PageRequest, rule_id: str) -> HttpResponse:
    return _revise(request, rule_id, rules.update_rule, "Edit rule")


@page(Can.MANAGE)
def supersede_rule(request: PageRequest, rule_id: str) -> HttpResponse:
    subtitle = "This becomes a new rule with a record of its own. The old one stops applying and points here."
    return _revise(request, rule_id, rules.supersede_rule, "Supersede rule", subtitle=subtitle)


@action(Can.REVIEW)
def preview_rule(request: PageRequest) -> HttpResponse:
    """Brings the side that was not edited into step, and redraws the preview."""
    text = request.POST.get("text", "")
    parsed = understand_rule(request.actor, text, search=False) if "ask_model" in request.POST else None
    form = RuleForm(request.actor, request.POST, parsed=parsed)
    return render_page(request, "wiki/editor/_update.html", _context(request, form), status=200)


@action(Can.REVIEW)
def backtest_draft(request: PageRequest) -> HttpResponse:
    try:
        spec = RuleForm(request.actor, request.POST).read_spec()
    except Invalid:
        return HttpResponse(status=204)  # edited meanwhile: the next preview replaces this panel
    result = backtest_rule(request.project.pk, spec, limit=BACKTEST_TURNS)
    context = {
        "result": result,
        "findings": result.findings[:SHOWN_FINDINGS],
        "more": result.findings[SHOWN_FINDINGS:100],
    }
    return render_page(request, "wiki/editor/_backtest_result.html", context)


def _revise(
    request: PageRequest, rule_id: str, save: Callable[..., ProceduralRule], title: str, **context: Any
) -> HttpResponse:
    rule = traced_rule(request.actor, rule_id)
    rules.require_reach(request.actor, rule)
    if retirement(rule) and not request.POST:
        return explain_retirement(request, rule)
    form = RuleForm(request.actor, request.POST, editing=rule)
    return _edit(
        request,
        form,
        rule,
        title,
        lambda fields: save(actor=request.actor, rule_id=rule.pk, fields=fields),
        **context,
    )


def _edit(
    request: PageRequest,
    form: RuleForm,
    rule: ProceduralRule | None,
    title: str,
    save: Callable[[dict[str, Any]], ProceduralRule],
    **context: Any,
) -> HttpResponse:
    if form.is_valid():
        with service_errors(form):
            saved = save(form.rule_fields)
            finish_saving(request, form)
            return redirect_to(request, "wiki:rule", saved.pk, message="Rule saved.")
    if not request.actor.can(Can.MANAGE):
        subtitle = "Your rule goes to the approvals queue, where a member of the project accepts it."
        context |= {"post_url": project_url(request, "approvals:propose"), "subtitle": subtitle}
    return render_editor(request, form, title, breadcrumbs=rule_crumbs(request, rule), **context)


def _context(request: PageRequest, form: RuleForm, case: RuleCase | None = None) -> dict[str, Any]:
    return {
        "form": form,
        "preview": Preview(form, case),
        "link_kinds": LINKS,
        "empty_row": Row(),
        "examples": _examples(request) if form.is_blank else (),
        "rule_template": TEMPLATE,
        "has_model": default_provider(request.project.pk) is not None,
    }


def _examples(request: PageRequest) -> list[str]:
    """The first is about a tool of this project, so that it can be enforced as it stands."""
    acting = [tool.name for tool in project_tools(request.project.pk) if tool.writes]
    return [*(f"Never call {name} without approval." for name in acting[:1]), *EXAMPLES]
