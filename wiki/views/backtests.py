from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse

from naturali.web.pages import PAGE_SIZE, PageRequest, page, redirect_to, render_page
from wiki.models import BacktestRun, Page
from wiki.selectors.backtests import RuleResult, latest_run
from wiki.selectors.imports import imports_miss_tools
from wiki.selectors.rules import visible_rules
from wiki.services.backtests import start_backtest
from wiki.views.rules import as_sentences, rule_crumbs

ORDERS = {"ignored": "Most ignored", "fired": "Most fired", "stopped": "Most calls stopped"}


@page()
def backtest_all(request: PageRequest) -> HttpResponse:
    if request.method == "POST":
        start_backtest(actor=request.actor)
        return redirect_to(request, "wiki:rules-backtest")
    run = latest_run(request.actor)
    context: dict[str, Any] = {
        "title": "Backtest of every rule",
        "breadcrumbs": rule_crumbs(request),
        "run": run,
        "imports_miss_tools": imports_miss_tools(request.actor),
    }
    if run:
        context |= _ranking(request, run)
    return render_page(request, "wiki/backtests.html", context, fragment="wiki/_backtest_run.html")


def _place(result: RuleResult, order: str) -> tuple[int, ...]:
    """Among equals, a rule with verdicts comes before one that nothing checks."""
    return -getattr(result, order), -result.followed, -result.fired


def _ranking(request: PageRequest, run: BacktestRun) -> dict[str, Any]:
    """Without the rules that have been retired since the run."""
    order = request.GET.get("order", "")
    if order not in ORDERS:
        order = "ignored"
    active = visible_rules(request.actor).filter(status=Page.Status.ACTIVE)
    versions = dict(active.values_list("pk", "version"))
    results = {id: RuleResult(*counts) for id, counts in run.results.items()}
    ranked = []
    if run.turns_done:
        ranked = sorted(results.keys() & versions.keys(), key=lambda id: (_place(results[id], order), id))
    shown = Paginator(ranked, PAGE_SIZE).get_page(request.GET.get("page"))
    rules = active.in_bulk(list(shown))
    sentences = as_sentences(request.actor, (rules[id] for id in shown if id in rules))
    return {
        "page": shown,
        "rows": [(sentence, results[sentence.rule.pk]) for sentence in sentences],
        "is_outdated": versions != {id: result.version for id, result in results.items()},
        "order": order,
        "orders": ORDERS,
    }
