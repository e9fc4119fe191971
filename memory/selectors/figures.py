"""Counts for lists, each in one query however many rows there are."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.db.models import Aggregate, Count, OuterRef, Q, QuerySet, Subquery, Sum

from memory.models import MemoryConflict, MemoryRule, MemoryRuleRun, MemoryStore, OwnerPartition
from naturali.agents.models import Agent
from naturali.core import clock

RECENT = timedelta(days=7)
Status = MemoryRuleRun.Status


def with_counts(stores: QuerySet[MemoryStore]) -> QuerySet[MemoryStore]:
    open_conflicts = MemoryConflict.objects.filter(status=MemoryConflict.Status.OPEN)
    failures = _recent_runs().filter(status=Status.FAILED, rule__enabled=True)
    return stores.annotate(
        memory_count=_per_store(OwnerPartition.objects.all(), Sum("size")),
        rule_count=_per_store(MemoryRule.objects.filter(enabled=True), Count("pk")),
        conflict_count=_per_store(open_conflicts, Count("pk")),
        failure_count=_per_store(failures, Count("pk"), path="rule__store"),
    )


def count_private_memories(store: MemoryStore) -> int:
    """The live ones that only one conversation recalls."""
    private = store.partitions.filter(end_user="").exclude(private_to="")
    return private.aggregate(total=Sum("size"))["total"] or 0


def recent_yields(rules: Iterable[MemoryRule]) -> dict[str, dict[str, Any]]:
    """By rule id. A rule that has read nothing lately is missing."""
    rows = (
        _recent_runs()
        .filter(rule__in=[rule.pk for rule in rules])
        .values("rule_id")
        .annotate(
            turns=Count("pk", filter=~Q(status=Status.PENDING)),
            failed=Count("pk", filter=Q(status=Status.FAILED)),
            new=Sum("created"),
            replaced=Sum("superseded"),
            known=Sum("skipped"),
        )
    )
    return {row["rule_id"]: dict(row) for row in rows}


def with_latest_error(rules: QuerySet[MemoryRule]) -> QuerySet[MemoryRule]:
    failures = _recent_runs().filter(rule=OuterRef("pk"), status=Status.FAILED).order_by("-created_at")
    return rules.annotate(latest_error=Subquery(failures.values("error")[:1]))


def agents_using(store: MemoryStore) -> dict[str, list[Agent]]:
    agents = Agent.objects.filter(project_id=store.project_id).defer("instructions").order_by("name")
    return {
        "readers": [agent for agent in agents if _reads(agent.knowledge, store)],
        "writers": [agent for agent in agents if agent.knowledge.get("write_memory_store_id") == store.pk],
    }


def _reads(config: dict[str, Any], store: MemoryStore) -> bool:
    """An agent that names tags and no stores looks in every store."""
    store_ids = config.get("memory_store_ids")
    if store_ids is None:
        return bool(config.get("tags"))
    return store.pk in store_ids


def _recent_runs() -> QuerySet[MemoryRuleRun]:
    return MemoryRuleRun.objects.filter(created_at__gte=clock.now() - RECENT)


def _per_store(rows: QuerySet[Any], total: Aggregate, path: str = "store") -> Subquery:
    return Subquery(rows.filter(**{path: OuterRef("pk")}).values(path).annotate(total=total).values("total"))
