from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.http import HttpResponse
from django.utils import timezone

from naturali.agents.models import Agent
from naturali.core import clock
from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.text import shorten
from naturali.traces.forms import SOURCES, VERDICTS, FilterForm
from naturali.traces.selectors.rows import summarise
from naturali.traces.selectors.search import LIVE, Filters, find_turns
from naturali.turns.models import Generation
from naturali.web.forms import named_choices
from naturali.web.pages import PAGE_SIZE, PageRequest, page, render_page
from wiki.models import ProceduralRule
from wiki.selectors.rules import visible_rules

RULES_OFFERED = 300  # any other rule is reached from its own page


@page()
def list_traces(request: PageRequest) -> HttpResponse:
    form = FilterForm(request.GET)
    form.full_clean()  # a filter that cannot be read is reported, and the others still apply
    values = {name: value for name, value in form.cleaned_data.items() if value}
    number = values.pop("page", 1)
    filters = Filters(**values)
    found = find_turns(request.actor, filters, offset=(number - 1) * PAGE_SIZE, limit=PAGE_SIZE)
    counted = filters.firings if filters.source == LIVE else None
    context = {
        "title": "Traces",
        "subtitle": "Every turn, with the rules that fired and whether the agent followed them.",
        "filters": filters,
        "is_filtered": bool(values),
        "problems": [f"{field.label}: {error}" for field in form for error in field.errors],
        "selects": _selects(request.actor, filters),
        "found": found,
        "rows": summarise(found.turns, counted),
        "reaches_deleted": _reaches_deleted_traces(filters, request.project.trace_retention_days),
        "number": number,
    }
    return render_page(request, "traces/list.html", context)


def _reaches_deleted_traces(filters: Filters, retention_days: int | None) -> bool:
    if not (retention_days and filters.since):
        return False
    return filters.since <= timezone.localdate(clock.now()) - timedelta(days=retention_days)


def _selects(actor: Actor, filters: Filters) -> list[tuple[str, str, Sequence[tuple[str, Any]]]]:
    """Each as its name, the chosen value and its choices."""
    return [
        ("agent", filters.agent, named_choices(visible(Agent, actor))),
        ("rule", filters.rule, _rule_choices(actor, filters.rule)),
        ("verdict", filters.verdict, VERDICTS),
        ("source", filters.source, SOURCES),
        ("status", filters.status, [(s, s.replace("_", " ").capitalize()) for s in Generation.Status.values]),
    ]


def _rule_choices(actor: Actor, chosen: str) -> list[tuple[str, str]]:
    offered = visible_rules(actor).filter(end_user="").order_by("status", "-created_at")
    titles = dict(offered.values_list("pk", "title")[:RULES_OFFERED])
    if chosen and chosen not in titles:
        own = ProceduralRule.with_deleted.filter(project_id=actor.project_id, pk=chosen)
        titles[chosen] = own.values_list("title", flat=True).first() or "Another rule"
    choices = [(pk, shorten(title, 60)) for pk, title in titles.items()]
    return sorted(choices, key=lambda choice: choice[1].casefold())
