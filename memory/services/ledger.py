"""The steps that every change to a memory is made of. Callers hold a transaction and the partition's lock."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self

from django.db.models import Model, Q, QuerySet

from memory.models import Assertion, Memory, MemoryConflict, OwnerPartition, Passage
from memory.services import index
from naturali.core import clock, sql
from naturali.core.actor import Actor
from naturali.core.models import NAME_LENGTH
from naturali.embeddings import Embedding
from naturali.jobs.outbox import enqueue
from naturali.turns.models import Generation

Mechanism, Outcome = Assertion.Mechanism, Assertion.Outcome


@dataclass(frozen=True)
class Origin:
    """Who is writing, and by what means."""

    mechanism: str
    principal_type: str
    principal_id: str
    principal_name: str
    generation: Generation | None = None
    rule_id: str = ""

    @classmethod
    def of_actor(cls, actor: Actor, mechanism: str = Mechanism.API) -> Self:
        return cls(mechanism, actor.kind, actor.id, actor.name)

    @classmethod
    def of_line(cls, line: Assertion) -> Self:
        return cls(
            line.mechanism,
            line.principal_type,
            line.principal_id,
            line.principal_name,
            line.generation,
            line.rule_id,
        )

    @classmethod
    def of_turn(cls, generation: Generation, *, rule_id: str = "") -> Self:
        """A memory rule that read the turn or, without one, its agent's own tool."""
        mechanism = Mechanism.RULE if rule_id else Mechanism.TOOL
        return cls(mechanism, "agent", generation.agent_id or "", generation.agent_name, generation, rule_id)


def record(origin: Origin, memory: Memory, outcome: str, reason: str, **details: Any) -> Assertion:
    line = new_line(origin, memory, outcome, reason, **details)
    sql.insert(line)
    return line


def new_line(origin: Origin, memory: Memory, outcome: str, reason: str, **details: Any) -> Assertion:
    details.setdefault("content", memory.content)
    return Assertion(
        project_id=memory.project_id,
        store_id=memory.store_id,
        memory=memory,
        outcome=outcome,
        reason=reason,
        mechanism=origin.mechanism,
        principal_type=origin.principal_type,
        principal_id=origin.principal_id,
        principal_name=origin.principal_name[:NAME_LENGTH],
        generation=origin.generation,
        rule_id=origin.rule_id,
        private_to=memory.private_to,
        **memory.owner._asdict(),
        **details,
    )


def publish(partition: OwnerPartition, memory: Memory, embedding: Embedding | None, *beside: Model) -> None:
    """Let search find the memory, and have it checked for conflicts. `beside` are rows to insert with it."""
    passage = index.new_passage(partition, memory.content, embedding, memory_id=memory.id)
    index.add_passage(partition, passage, *beside)
    if embedding is None:
        enqueue("memory.fill_vectors", key="all")
    elif memory.needs_review:
        review_later(memory.project_id, memory.store_id)


def review_later(project_id: str, store_id: str, delay: timedelta | None = None) -> None:
    enqueue("memory.review_store", project_id, store_id, project_id=project_id, key=store_id, delay=delay)


def withdraw(partition: OwnerPartition, memory: Memory) -> None:
    """Take the memory's present text out of search and out of the open conflicts."""
    index.remove_passages(partition, Passage.objects.filter(memory=memory))
    conflicts_of(memory).filter(status=MemoryConflict.Status.OPEN).delete()


def retire(partition: OwnerPartition, memory: Memory, successor: Memory | None = None) -> None:
    withdraw(partition, memory)
    revise(memory, invalidated_at=clock.now(), superseded_by=successor, needs_review=False)


def restore(memory: Memory, origin: Origin, reason: str) -> None:
    revise(memory, invalidated_at=None, superseded_by=None, needs_review=True)
    publish(index.lock_partition_of(memory), memory, None)
    record(origin, memory, Outcome.RESTORED, reason)


def revise(memory: Memory, **fields: Any) -> None:
    fields |= {"version": memory.version + 1, "updated_at": clock.now()}
    for name, value in fields.items():
        setattr(memory, name, value)
    memory.save(update_fields=fields)


def standing(assertions: QuerySet[Assertion]) -> QuerySet[Assertion]:
    """Those that state a fact and have not been undone."""
    stating = [Outcome.CREATED, Outcome.SUPERSEDED, Outcome.SKIPPED, Outcome.EDITED]
    return assertions.filter(outcome__in=stating, undone_at=None).exclude(mechanism=Mechanism.CONFLICT)


def conflicts_of(memory: Memory) -> QuerySet[MemoryConflict]:
    return MemoryConflict.objects.filter(Q(older=memory) | Q(newer=memory))
