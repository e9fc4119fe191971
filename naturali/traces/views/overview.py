from datetime import datetime, time
from typing import Any

from django.http import HttpResponse
from django.utils import timezone

from approvals.figures import MOST_TIMED, RuleWork, approval_figures
from approvals.services.signals import refresh_all_signals
from naturali.agents.models import Agent
from naturali.core.access import visible
from naturali.core.actor import Actor, Can
from naturali.traces.selectors import figures
from naturali.turns.models import Generation
from naturali.web.pages import PageRequest, action, page, redirect_to, render_page
from wiki.adherence.charts import adherence_chart
from wiki.engine.spec import GATING_MODES
from wiki.models import Page, ProceduralRule, Signal
from wiki.selectors import stats
from wiki.selectors.rules import visible_rules
from wiki.selectors.signals import by_urgency

PERIODS = (7, 14, 30)
DEFAULT_PERIOD = 14
SIGNALS_SHOWN = 4
RULES_SHOWN, RULES_TO_RELAX_SHOWN = 5, 3


@page()
def show_overview(request: PageRequest) -> HttpResponse:
    if not figures.has_an_agent_run(request.actor):
        return render_page(request, "traces/overview/start.html", _first_steps(request.actor))
    period = next((days for days in PERIODS if str(days) == request.GET.get("days")), DEFAULT_PERIOD)
    context = {"title": "Overview", "periods": PERIODS, "period": period, **_figures(request.actor, period)}
    return render_page(request, "traces/overview/home.html", context)


def _figures(actor: Actor, period: int) -> dict[str, Any]:
    days, by_day = stats.last_days(period), stats.counts_by_day(actor.project_id, days=period)
    since = timezone.make_aware(datetime.combine(days[0], time.min))
    queue, oldest = figures.queue_age(actor)
    held_calls = approval_figures(actor, period)
    signals = by_urgency(visible(Signal, actor).filter(status=Signal.Status.OPEN))
    return {
        "since": days[0],
        "turns": figures.live_turns(actor, since),
        "observed_turns": figures.observed_turns(actor, since),
        "counts": stats.total(by_day),
        "chart": adherence_chart(days, by_day),
        "has_rules": visible_rules(actor).exists(),
        "most_ignored": figures.most_ignored(actor, period),
        "queue": queue,
        "oldest": oldest,
        "held_calls": held_calls,
        "busiest_rules": _worth_listing(held_calls.rules),
        "most_timed": MOST_TIMED,
        "writes": figures.memory_writes(actor, since),
        "signals": signals[:SIGNALS_SHOWN],
    }


def _worth_listing(rules: list[RuleWork]) -> list[RuleWork]:
    """The busiest, and further down those that could ask less."""
    others = [rule for rule in rules[RULES_SHOWN:] if not rule.is_deleted]
    to_relax = [rule for rule in others if rule.always_approved or rule.proposal_id]
    return [*rules[:RULES_SHOWN], *to_relax[:RULES_TO_RELAX_SHOWN]]


def _first_steps(actor: Actor) -> dict[str, Any]:
    agents = visible(Agent, actor).order_by("created_at")
    rules = visible(ProceduralRule, actor).filter(status=Page.Status.ACTIVE).order_by("created_at")
    return {
        "title": "Welcome to Naturali",
        "subtitle": "Three steps lead to a first enforced rule. This page then becomes the overview.",
        "agent": agents.first(),
        "hosted_agent": agents.filter(ai_provider__isnull=False).first(),
        "has_imports": visible(Generation, actor).exists(),
        "has_rules": rules.exists(),
        "enforced_rule": rules.filter(mode__in=GATING_MODES).first(),
    }


@page()
def show_counts(request: PageRequest) -> HttpResponse:
    return render_page(request, "components/_nav_counts.html")


@action(Can.REVIEW)
def refresh_signals(request: PageRequest) -> HttpResponse:
    refresh_all_signals(request.project.pk)
    return redirect_to(request, "signals:list", message="Signals are up to date.")
