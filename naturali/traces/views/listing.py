from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.utils import timezone

from naturali.agents.models import Agent
from naturali.core import clock
from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.text import shorten
from naturali.traces.selectors.search import LIVE, Filters, find_turns
from naturali.turns.models import Decision, Door, Generation, ToolCall
from naturali.web.forms import Form, named_choices
from naturali.web.pages import PAGE_SIZE, PageRequest, page, render_page
from wiki.models import Firing, ProceduralRule
from wiki.selectors import visible_rules

RULES_OFFERED = 300  # any other rule is reached from its own page
_SANE_DAYS = [MinValueValidator(date(1970, 1, 1)), MaxValueValidator(date(2999, 12, 31))]
_VERDICTS = [*Firing.Verdict.choices, ("prevented", "Stopped in time"), ("fired", "Any rule fired")]
_SOURCES = [(LIVE, "Live turns"), (Door.IMPORT.value, "Imports"), (Door.REPLAY.value, "Replays")]


class FilterForm(Form):
    q = forms.CharField(label="Text", required=False, max_length=500)
    agent = forms.CharField(required=False)
    rule = forms.CharField(required=False)
    verdict = forms.ChoiceField(choices=_VERDICTS, required=False)
    source = forms.ChoiceField(choices=_SOURCES, required=False)
    end_user = forms.CharField(required=False)
    status = forms.ChoiceField(choices=Generation.Status, required=False)
    since = forms.DateField(label="From", required=False, validators=_SANE_DAYS)
    until = forms.DateField(label="To", required=False, validators=_SANE_DAYS)
    before = forms.DateTimeField(required=False)
    page = forms.IntegerField(required=False, min_value=1, max_value=1_000_000)

    def clean_before(self) -> Any:
        if moment := self.cleaned_data["before"]:
            self.fields["since"].run_validators(moment.date())
        return moment


@dataclass(frozen=True)
class Row:
    turn: Generation
    verdicts: Counter[str]
    decisions: Counter[str]

    @property
    def undecided(self) -> int:
        return self.verdicts.total() - self.verdicts["followed"] - self.verdicts["ignored"]


@page()
def list_traces(request: PageRequest) -> HttpResponse:
    form = FilterForm(request.GET)
    form.full_clean()  # a filter that cannot be read is reported, and the others still apply
    values = {name: value for name, value in form.cleaned_data.items() if value}
    number = values.pop("page", 1)
    filters = Filters(**values)
    found = find_turns(request.actor, filters, offset=(number - 1) * PAGE_SIZE, limit=PAGE_SIZE)
    context = {
        "title": "Traces",
        "subtitle": "Every turn, with the rules that fired and whether the agent followed them.",
        "filters": filters,
        "is_filtered": bool(values),
        "problems": [f"{field.label}: {error}" for field in form for error in field.errors],
        "selects": _selects(request.actor, filters),
        "found": found,
        "rows": summarise(found.turns, filters.firings if filters.source == LIVE else None),
        "reaches_deleted": _reaches_deleted_traces(filters, request.project.trace_retention_days),
        "number": number,
    }
    return render_page(request, "traces/list.html", context)


def summarise(turns: Sequence[Generation], counted: Q | None = None) -> list[Row]:
    """With `counted`, a row shows only those firings, so that the rows add up to the figure that led here."""
    ids, firings = [turn.pk for turn in turns], Firing.objects.filter(counted or Q())
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    stopped = ToolCall.objects.filter(decision__in=[Decision.BLOCK, Decision.HOLD])
    for rows, column in ((firings, "verdict"), (stopped, "decision")):
        groups = rows.filter(generation_id__in=ids).values_list("generation_id", column)
        for turn_id, value, count in groups.annotate(size=Count("*")):
            counts[turn_id, column][value] = count
    return [Row(turn, counts[turn.pk, "verdict"], counts[turn.pk, "decision"]) for turn in turns]


def _reaches_deleted_traces(filters: Filters, retention_days: int | None) -> bool:
    if not (retention_days and filters.since):
        return False
    return filters.since <= timezone.localdate(clock.now()) - timedelta(days=retention_days)


def _selects(actor: Actor, filters: Filters) -> list[tuple[str, str, Sequence[tuple[str, Any]]]]:
    """Each as its name, the chosen value and its choices."""
    return [
        ("agent", filters.agent, named_choices(visible(Agent, actor))),
        ("rule", filters.rule, _rule_choices(actor, filters.rule)),
        ("verdict", filters.verdict, _VERDICTS),
        ("source", filters.source, _SOURCES),
        ("status", filters.status, [(s, s.replace("_", " ").capitalize()) for s in Generation.Status.values]),
    ]


def _rule_choices(actor: Actor, chosen: str) -> list[tuple[str, str]]:
    offered = visible_rules(actor).filter(end_user="").order_by("status", "-created_at")
    titles = dict(offered.values_list("pk", "title")[:RULES_OFFERED])
    if chosen and chosen not in titles:
        own = ProceduralRule.with_deleted.filter(project_id=actor.project_id, pk=chosen)
        titles[chosen] = own.values_list("title", flat=True).first() or "Another rule"
    return sorted(((pk, shorten(title, 60)) for pk, title in titles.items()), key=lambda c: c[1].casefold())
