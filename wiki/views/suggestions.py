"""Suggested rules: what nearly always holds in an agent's calls."""

from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import render

from approvals.models import Approval
from approvals.readings.facts import describe_facts
from approvals.selectors import list_approvals
from approvals.sentences import call_heading
from approvals.services.suggestions import add_suggestion
from naturali.agents.models import Agent
from naturali.core.access import access, visible
from naturali.core.actor import Actor, Can
from naturali.core.errors import Invalid
from naturali.turns.models import ToolCall
from naturali.turns.recorded import backtest_window
from naturali.web.forms import service_errors
from naturali.web.pages import PageRequest, action, is_htmx, page, project_url, render_page
from wiki.finding.suggestions import LEAST_CALLS
from wiki.forms.rules import RuleForm
from wiki.models import ProceduralRule
from wiki.selectors.suggestions import Breach, Suggested, list_suggestions
from wiki.services.suggestions import dismiss_suggestion, restore_suggestion
from wiki.suggesting.offers import Offer
from wiki.views.editor import finish_saving, render_editor
from wiki.views.rules import rule_crumbs

TITLE = "Suggested rules"
SHOWN_AT_FIRST = 10
WHY_NOTHING = (
    f"A suggestion needs at least {LEAST_CALLS} calls of one tool that changes something. "
    "What already has a rule, or was dismissed, is left out."
)
# By mode: what its button does, and what is then the case.
WAYS = {
    "instruct": ("tell the agent", "The agent is told from its next turn."),
    "approve": ("hold exceptions for a person", "From now on, an exception waits for a person."),
    "block": ("block exceptions", "From now on, an exception is refused."),
}


@dataclass(frozen=True)
class Card:
    suggested: Suggested
    sealed: str
    proposal_id: str  # if a reviewer's proposal of it waits

    @property
    def exceptions(self) -> list[dict[str, Any]]:
        return [self._describe(breach) for breach in self.suggested.breaches]

    def _describe(self, breach: Breach) -> dict[str, Any]:
        example = breach.example
        return {
            "trace_id": breach.trace_id,
            "call_id": example.id,
            "heading": call_heading(example.call.name, example.call.args),
            "facts": describe_facts([self.suggested.spec], example),
            "at": example.facts.now,
        }


@page()
def show_suggestions(request: PageRequest) -> HttpResponse:
    """The page comes at once, and then asks for its list."""
    agents = list(visible(Agent, request.actor).order_by("name"))
    agent = _chosen_agent(request, agents)
    context: dict[str, Any] = {"title": TITLE, "breadcrumbs": rule_crumbs(request)}
    context |= {"agents": agents, "agent": agent}
    if agent and (is_htmx(request) or "wait" in request.GET):
        context |= _listing(request.actor, agent)
    return render_page(request, "wiki/suggestions/page.html", context, fragment="wiki/suggestions/_list.html")


@action(Can.REVIEW)
def add(request: PageRequest) -> HttpResponse:
    offer, mode = _posted_offer(request), request.POST.get("mode", "")
    if mode not in WAYS:
        raise Invalid("Choose what the rule does.")
    added = add_suggestion(actor=request.actor, offer=offer, fields=offer.rule | {"mode": mode})
    note = _note_on(added)
    if isinstance(added, Approval):
        return _answer(request, offer, note, proposal=added)
    return _answer(request, offer, f"{note} {WAYS[mode][1]}", rule=added)


@page(Can.REVIEW)
def adjust(request: PageRequest) -> HttpResponse:
    offer = Offer.unseal(request.actor, request.GET.get("offer", ""))
    form = RuleForm(request.actor, request.POST, rule=offer.rule)
    if form.is_valid():
        with service_errors(form):
            added = add_suggestion(actor=request.actor, offer=offer, fields=form.rule_fields)
            finish_saving(request, form)
            return _back_to_list(request, offer, _note_on(added))
    breadcrumbs = [*rule_crumbs(request), (TITLE, _list_url(request, offer))]
    return render_editor(
        request, form, "Adjust a suggested rule", subtitle=offer.sentence, breadcrumbs=breadcrumbs
    )


@action(Can.REVIEW)
def dismiss(request: PageRequest) -> HttpResponse:
    offer = _posted_offer(request)
    dismiss_suggestion(actor=request.actor, agent_id=offer.agent_id, key=offer.key)
    return _answer(request, offer, "Dismissed.", sealed=request.POST["offer"])


@action(Can.REVIEW)
def restore(request: PageRequest) -> HttpResponse:
    offer = _posted_offer(request)
    restore_suggestion(actor=request.actor, agent_id=offer.agent_id, key=offer.key)
    return _back_to_list(request, offer, "It is suggested again.")


def _chosen_agent(request: PageRequest, agents: list[Agent]) -> Agent | None:
    """By default, the one that was active last."""
    if agent_id := request.GET.get("agent", "").replace("\0", ""):
        return access(Agent, request.actor, agent_id)
    latest_id = backtest_window(request.project.pk).values_list("agent_id", flat=True).first()
    return max(agents, key=lambda agent: agent.id == latest_id, default=None)


def _listing(actor: Actor, agent: Agent) -> dict[str, Any]:
    waiting = list_approvals(actor).waiting().exclude(proposal_source="")
    proposals = dict(
        waiting.filter(proposed_rule__scope__agent_id=agent.id).values_list("proposal_source", "pk")
    )
    cards = [
        Card(each, each.offer.seal(actor), proposals.get(each.offer.source, ""))
        for each in list_suggestions(actor, agent)
    ]
    offered = [card for card in cards if not card.suggested.is_dismissed]
    calls = ToolCall.objects.filter(generation__in=backtest_window(actor.project_id, agent_id=agent.id))
    return {
        "is_listed": True,
        "best": offered[:SHOWN_AT_FIRST],
        "more": offered[SHOWN_AT_FIRST:],
        "dismissed": [card for card in cards if card.suggested.is_dismissed],
        "has_calls": bool(cards) or calls.exists(),
        "why_nothing": WHY_NOTHING,
        "ways": {mode: deed for mode, (deed, _) in WAYS.items()},
    }


def _posted_offer(request: PageRequest) -> Offer:
    return Offer.unseal(request.actor, request.POST.get("offer", ""))


def _note_on(added: ProceduralRule | Approval) -> str:
    return "Proposed. A member will decide on it." if isinstance(added, Approval) else "Added."


def _answer(request: PageRequest, offer: Offer, note: str, **context: Any) -> HttpResponse:
    """With htmx only this card changes, so the list is not worked out again."""
    if not is_htmx(request):
        return _back_to_list(request, offer, note)
    reply = render(request, "wiki/suggestions/_receipt.html", {"offer": offer, "note": note, **context})
    reply["HX-Trigger"] = "counts-changed"
    return reply


def _back_to_list(request: PageRequest, offer: Offer, note: str) -> HttpResponse:
    messages.success(request, note)
    return HttpResponseRedirect(_list_url(request, offer))


def _list_url(request: PageRequest, offer: Offer) -> str:
    return f"{project_url(request, 'wiki:rules-suggested')}?agent={offer.agent_id}"
