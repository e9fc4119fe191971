"""One box for the whole project: rules, wiki pages, memories and turns."""

from typing import Any

from django.http import HttpResponse

from memory.models import MemoryStore
from memory.search.knowledge import Hit
from memory.selectors.search import search_store
from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.text import clean_text
from naturali.traces.selectors.rows import summarise
from naturali.traces.selectors.search import Filters, find_turns
from naturali.web.pages import PageRequest, page, render_page
from wiki.models import Page
from wiki.selectors.pages import search_pages
from wiki.selectors.rules import visible_rules

SHOWN = 8
MAX_QUERY = 500
STORES_SEARCHED = 20


@page()
def search_project(request: PageRequest) -> HttpResponse:
    query = clean_text(request.GET.get("q", "")).strip()[:MAX_QUERY]
    results = _results(request.actor, query) if query else {}
    return render_page(request, "traces/overview/search.html", {"title": "Search", "query": query, **results})


def _results(actor: Actor, query: str) -> dict[str, Any]:
    pages = visible(Page, actor).exclude(type=Page.Type.RULE)
    return {
        "rules": search_pages(visible_rules(actor), query).order_by("status", "-updated_at")[:SHOWN],
        "pages": search_pages(pages, query).order_by("-updated_at")[:SHOWN],
        "memories": _memories(actor, query),
        "rows": summarise(find_turns(actor, Filters(q=query), limit=SHOWN).turns),
    }


def _memories(actor: Actor, query: str) -> list[tuple[MemoryStore, Hit]]:
    stores = visible(MemoryStore, actor).order_by("created_at")[:STORES_SEARCHED]
    hits = [(store, hit) for store in stores for hit in search_store(actor, store.pk, query, limit=SHOWN)]
    return sorted(hits, key=lambda pair: -pair[1].score)[:SHOWN]
