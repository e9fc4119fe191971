"""The list of rules, and a rule's own page."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Q, QuerySet
from django.http import HttpResponse

from approvals.sentences import call_heading
from naturali.agents.models import Agent
from naturali.core.access import access
from naturali.core.actor import Actor, Can
from naturali.projects.selectors.team import reviewers_in
from naturali.web.pages import PageRequest, action, crumb, page, paginate, redirect_to, render_page
from wiki.engine import rule_words
from wiki.engine.conflicts import marked_conflicting
from wiki.engine.list_words import ask_for_names
from wiki.engine.named_tools import warn_of_unknown_tools
from wiki.engine.overlaps import describe_conflict
from wiki.engine.spec import read_stored_trigger
from wiki.engine.wording import upper_first
from wiki.forms.filters import SOURCES, RuleFilterForm
from wiki.forms.rule_fields import MODES
from wiki.models import Page, ProceduralRule, RuleCase
from wiki.panels import describe_review
from wiki.parsing.rules import warn_of_uncovered_writes
from wiki.selectors.backtests import latest_result
from wiki.selectors.pages import search_pages
from wiki.selectors.revisions import retirement
from wiki.selectors.rules import can_change, from_source, reaching, rules_marking, traced_rule, visible_rules
from wiki.selectors.scopes import describe_scopes
from wiki.selectors.stats import counts_by_rule
from wiki.selectors.tools import project_tools
from wiki.services import rules
from wiki.services.drafts import default_title
from wiki.trials.cases import passes
from wiki.views.confirming import act_on_version, explain_retirement
from wiki.views.history import list_changes
from wiki.views.offered_checks import describe_offer

RECENT_FIRINGS = 8
RECENT_REVISIONS = 4


@dataclass(frozen=True, slots=True)
class Sentence:
    """A rule as lists show it."""

    rule: ProceduralRule
    scope: str

    @property
    def when(self) -> str:
        return read_stored_trigger(self.rule.trigger).describe()

    @property
    def mode(self) -> str:
        return MODES[self.rule.mode]

    @property
    def own_title(self) -> str:
        """Empty if the title only repeats the action."""
        if self.rule.title == default_title(self.rule.action):
            return ""
        return self.rule.title

    @property
    def origin(self) -> str:
        kind, _, name = self.rule.source.partition(":")
        if kind == "plugin":
            return f"Added by the plugin {name}"
        return SOURCES.get(kind, kind)


def as_sentences(actor: Actor, rows: Iterable[ProceduralRule]) -> list[Sentence]:
    rows = list(rows)
    scopes = describe_scopes(actor, rows)
    return [Sentence(rule, scopes[rule.pk]) for rule in rows]


@page()
def list_rules(request: PageRequest) -> HttpResponse:
    filters = RuleFilterForm(request.actor, request.GET)
    shown = paginate(request, _filtered(request.actor, filters.chosen))
    context = {
        "title": "Rules",
        "filters": filters,
        "page": shown,
        "sentences": as_sentences(request.actor, shown),
        "counts": counts_by_rule(request.project.pk, [rule.pk for rule in shown]),
        "has_rules": bool(shown) or visible_rules(request.actor).exists(),
    }
    return render_page(request, "wiki/rules.html", context)


@page()
def show_rule(request: PageRequest, rule_id: str) -> HttpResponse:
    actor, rule = request.actor, traced_rule(request.actor, rule_id)
    spec, is_home = rule.spec, rule.project_id == actor.project_id
    firings = rule.firings.filter(project_id=actor.project_id).select_related("generation")
    context = {
        "title": rule.title,
        "rule": rule,
        "sentence": as_sentences(actor, [rule])[0],
        "check": rule_words.describe_check(spec.check),
        "effect": rule_words.describe_mode(spec),
        "deciders": describe_review(spec.review, reviewers_in(actor.project_id)) if spec.review else "",
        "agent_text": rule_words.word_for_agent(spec),
        "linked": _marks(actor, rule),
        "firings": firings.order_by("-occurred_at")[:RECENT_FIRINGS],
        "backtested": latest_result(actor, rule),
        "entries": list_changes(actor, rule, 0, RECENT_REVISIONS),
        "is_standing": spec.trigger.never_fires,
        "is_home": is_home,
        "is_current": rule.status in Page.CURRENT,
        "within_reach": can_change(actor, rule),
        "breadcrumbs": [crumb(request, "Rules", "wiki:rules")],
    }
    if is_home:
        context["cases"] = [
            (case, _case_heading(case), passes(spec, case))
            for case in rule.cases.select_related("generation__agent")
        ]
        context["lists"] = [each for each in spec.named_lists if each.id]
        context["asks"] = ask_for_names(spec)
        context["offer"] = describe_offer(rule)
        context["tool_warnings"] = _tool_warnings(actor, rule)
    return render_page(request, "wiki/rule.html", context)


@action(Can.MANAGE)
def set_rule_status(request: PageRequest, rule_id: str) -> HttpResponse:
    rule, status = traced_rule(request.actor, rule_id), request.POST.get("status")
    if retirement(rule):
        return explain_retirement(request, rule)

    def proceed(seen: int | None) -> HttpResponse:
        fields = {"status": status, "expected_version": seen}
        saved = rules.update_rule(actor=request.actor, rule_id=rule_id, fields=fields)
        return redirect_to(request, "wiki:rule", rule_id, message=f"The rule is now {saved.status}.")

    if status == rule.status:  # a second click, or somebody else was quicker
        return redirect_to(request, "wiki:rule", rule_id, message=f"The rule is already {status}.")
    verb, consequence = "Deactivate", "It stops firing but can still be found, and switched on again."
    if status == Page.Status.ACTIVE:
        verb, consequence = "Activate", "It applies from the next turn, as it now stands."
    crumbs = rule_crumbs(request, rule)
    return act_on_version(
        request,
        rule,
        proceed,
        title=f"{verb} this rule?",
        consequence=consequence,
        submit=verb,
        breadcrumbs=crumbs,
    )


@page(Can.MANAGE)
def delete_rule(request: PageRequest, rule_id: str) -> HttpResponse:
    rule = traced_rule(request.actor, rule_id)
    if rule.status == Page.Status.DELETED:
        return explain_retirement(request, rule)

    def proceed(seen: int | None) -> HttpResponse:
        rules.delete_rule(actor=request.actor, rule_id=rule.pk, expected_version=seen)
        return redirect_to(request, "wiki:rules", message="Rule deleted.")

    return act_on_version(
        request,
        rule,
        proceed,
        title="Delete this rule?",
        consequence="It stops applying and cannot be brought back. Traces in which it fired still show it.",
        submit="Delete",
        is_destructive=True,
        breadcrumbs=rule_crumbs(request, rule),
    )


def rule_crumbs(request: PageRequest, rule: ProceduralRule | None = None) -> list[tuple[str, str]]:
    crumbs = [crumb(request, "Rules", "wiki:rules")]
    if rule:
        crumbs.append(crumb(request, rule.title, "wiki:rule", rule.pk))
    return crumbs


def _marks(actor: Actor, rule: ProceduralRule) -> list[tuple[str, ProceduralRule, str]]:
    """Each rule that this one marks or is marked by, and what comes of it."""
    either_way = Q(pk__in=[*rule.conflicts_with, *rule.compatible_with]) | rules_marking(rule.pk)
    marks = []
    for other in visible_rules(actor).filter(either_way).order_by("created_at"):
        if not marked_conflicting(rule.spec, other.spec):
            marks.append(("Goes with", other, ""))
        elif rule.status == Page.Status.ACTIVE and other.status == Page.Status.ACTIVE:
            marks.append(("Conflicts with", other, describe_conflict(rule.spec, other.spec)))
        else:
            marks.append(("Conflicts with", other, "They are not both active, so neither gives way."))
    return marks


def _case_heading(case: RuleCase) -> str:
    written = case.as_written
    if written is None:
        return call_heading(case.tool_name, case.arguments)
    if written.tool_call:
        return call_heading(written.tool_call.name, written.tool_call.arguments)
    return upper_first(written.describe())


def _tool_warnings(actor: Actor, rule: ProceduralRule) -> list[str]:
    tools = project_tools(actor.project_id)
    unknown = warn_of_unknown_tools(rule.definition, [tool.name for tool in tools])
    return unknown + warn_of_uncovered_writes(rule.definition, tools)


def _filtered(actor: Actor, chosen: dict[str, str]) -> QuerySet[ProceduralRule]:
    found = search_pages(visible_rules(actor), chosen.get("q", ""))
    found = from_source(found, chosen.get("source", ""))
    if "agent" in chosen:
        found = found.filter(reaching(access(Agent, actor, chosen["agent"])))
    if "mode" in chosen:
        found = found.filter(mode=chosen["mode"])
    if "trigger" in chosen:
        found = found.filter(trigger__type=chosen["trigger"])
    status = chosen.get("status", Page.Status.ACTIVE)
    if status != "any":
        found = found.filter(status=status)
    return found.order_by("-created_at", "id")
