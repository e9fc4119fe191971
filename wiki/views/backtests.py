from django.core.paginator import Paginator
from django.http import HttpResponse

from naturali.web.pages import PAGE_SIZE, PageRequest, page, render_page
from wiki.backtest import backtest_every_rule
from wiki.selectors import visible_rules
from wiki.views.rules import as_sentences, rule_crumbs

ORDERS = {"ignored": "Most ignored", "fired": "Most fired", "stopped": "Most calls stopped"}


@page()
def backtest_all(request: PageRequest) -> HttpResponse:
    order = request.GET.get("order", "")
    order = order if order in ORDERS else "ignored"
    results = backtest_every_rule(request.project.pk)
    ranked = sorted(results, key=lambda id: (-getattr(results[id], order), -results[id].fired, id))
    shown = Paginator(ranked, PAGE_SIZE).get_page(request.GET.get("page"))
    rules = visible_rules(request.actor).in_bulk(list(shown))
    sentences = as_sentences(request.actor, (rules[id] for id in shown if id in rules))
    context = {
        "title": "Backtest of every rule",
        "breadcrumbs": rule_crumbs(request),
        "page": shown,
        "rows": [(sentence, results[sentence.rule.pk]) for sentence in sentences],
        "turns": max((result.turns for result in results.values()), default=0),
        "order": order,
        "orders": ORDERS,
    }
    return render_page(request, "wiki/backtests.html", context)
