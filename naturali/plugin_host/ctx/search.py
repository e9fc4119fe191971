"""One query over rules, notes and facts. Rules are not in the knowledge index, so words find them."""

from collections.abc import Iterable

from memory.models import OwnerPartition
from memory.recall import DEFAULT_CONFIDENT_SCORE
from memory.search import knowledge
from memory.search.terms import terms_of
from memory.selectors.search import search_store
from naturali.core.actor import Actor
from naturali.plugin_host.holdings import Holdings
from naturali.plugin_host.values import Hit
from wiki.selectors.pages import search_pages

MAX_LIMIT = 100
CANDIDATES = 2 * MAX_LIMIT  # a note has several passages, and a job may see only part of a store


def search_holdings(actor: Actor, holdings: Holdings, query: str, limit: int) -> list[Hit]:
    rules = [
        Hit("rule", rule.id, rule.action, rule.title, rule.tenant or None, rule.end_user or None)
        for rule in search_pages(holdings.rules, query).reverse()[:limit]
    ]
    notes = _notes(actor, holdings, query)
    facts = _facts(actor, holdings, query)
    return [*rules, *notes[:limit], *facts[:limit]]


def _notes(actor: Actor, holdings: Holdings, query: str) -> list[Hit]:
    partitions = OwnerPartition.objects.filter(project_id=actor.project_id, store=None, size__gt=0)
    if not (searched := list(partitions.filter(agent_id__in=holdings.notes.values("space__agent_id")))):
        return []
    search = knowledge.Search(query, limit=CANDIDATES)
    found = _relevant(knowledge.search_partitions(searched, search, knowledge.embed_query(query)), query)
    notes = holdings.notes.filter(pk__in=[hit.page_id for hit in found])
    columns = notes.values_list("pk", "space__tenant", "space__end_user")
    owners = {id: (tenant, end_user) for id, tenant, end_user in columns}
    hits = []
    for hit in found:
        if hit.page_id in owners:
            tenant, end_user = owners.pop(hit.page_id)  # so only each note's best passage is kept
            hits.append(Hit("note", hit.page_id, hit.content, hit.title, tenant or None, end_user or None))
    return hits


def _facts(actor: Actor, holdings: Holdings, query: str) -> list[Hit]:
    store_ids = holdings.facts.order_by().values_list("store_id", flat=True).distinct()
    found = (hit for id in store_ids for hit in search_store(actor, id, query, limit=CANDIDATES))
    facts = [hit.memory for hit in _relevant(found, query) if hit.memory]
    seen = set(holdings.facts.filter(pk__in=[fact.pk for fact in facts]).values_list("pk", flat=True))
    return [
        Hit("fact", fact.pk, fact.content, None, fact.tenant or None, fact.end_user or None)
        for fact in facts
        if fact.pk in seen
    ]


def _relevant(hits: Iterable[knowledge.Hit], query: str) -> list[knowledge.Hit]:
    """Best first. The nearest passage may still be far, so it must come close or hold every word."""
    words = set(terms_of(query))

    def is_relevant(hit: knowledge.Hit) -> bool:
        if hit.score >= DEFAULT_CONFIDENT_SCORE:
            return True
        return bool(words) and words.issubset(terms_of(f"{hit.title} {hit.content}"))

    return sorted(filter(is_relevant, hits), key=lambda hit: -hit.score)
