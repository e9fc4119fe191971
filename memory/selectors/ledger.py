from datetime import datetime

from django.db.models import F, Q, QuerySet

from memory.models import Assertion
from memory.selectors.memories import access_memory
from memory.selectors.stores import access_store, only_given
from naturali.core import sql
from naturali.core.actor import Actor
from naturali.turns.models import Generation


def list_assertions(
    actor: Actor,
    store_id: str,
    *,
    mechanism: str = "",
    outcome: str = "",
    generation_id: str = "",
    rule_id: str = "",
    since: datetime | None = None,
) -> QuerySet[Assertion]:
    filters = only_given(
        mechanism=mechanism,
        outcome=outcome,
        generation_id=generation_id,
        rule_id=rule_id,
        created_at__gte=since,
    )
    return access_store(actor, store_id).assertions.filter(**filters).order_by("-created_at")


def memory_history(actor: Actor, memory_id: str) -> QuerySet[Assertion]:
    """Oldest first, with the write that replaced it."""
    memory = access_memory(actor, memory_id)
    return Assertion.objects.filter(Q(memory=memory) | Q(superseded_memory=memory)).order_by("created_at")


def with_turns(assertions: QuerySet[Assertion]) -> QuerySet[Assertion]:
    return assertions.select_related("superseded_memory").annotate(trace_id=F("generation__trace_id"))


def assertions_of(generation: Generation) -> list[Assertion]:
    statement = """
        SELECT * FROM memory_assertion WHERE CAST(project_id AS text) = %s AND generation_id = %s ORDER BY created_at
    """
    return sql.rows(Assertion, statement, [generation.project_id, generation.id])
