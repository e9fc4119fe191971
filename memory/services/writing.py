"""The one write algorithm, in two phases: `prepare_write` embeds, `commit_write` decides under a lock."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from django.db import transaction

from memory.decision import Decision, Neighbour, Outcome, Thresholds, decide_write
from memory.models import Assertion, Memory, MemoryStore, Owner, OwnerPartition
from memory.search.dialect import dialect
from memory.search.knowledge import memories_by_id
from memory.search.rows import Row
from memory.selectors.conversations import conversation_of
from memory.selectors.stores import access_store
from memory.services import conflicts, index, ledger, tagging
from memory.services.ledger import Origin
from memory.thresholds import resolve_thresholds
from naturali.core import clock, sql
from naturali.core.actor import Actor, Can
from naturali.core.errors import Conflict, Invalid, NotFound
from naturali.core.models import OWNER_LENGTH
from naturali.core.tags import check_tags
from naturali.core.text import require_text
from naturali.embeddings import Embedding, try_embed
from naturali.masking.kinds import KINDS, Kind
from naturali.projects.masking import mask_in_project
from naturali.turns.models import Generation

MAX_CONTENT_LENGTH = 20_000
NEIGHBOURS = 5


@dataclass(frozen=True)
class Fact:
    """What a writer proposes."""

    content: str
    owner: Owner = field(default_factory=Owner)
    tags: dict[str, str] = field(default_factory=dict)
    metadata: dict[str, Any] | None = None
    source_type: str = Memory.SourceType.MANUAL
    source_id: str = ""
    anonymous_source: str = ""  # the conversation or turn that taught it, if that named no end user
    stated_at: datetime | None = None  # now, if not given
    history: dict[str, Any] = field(default_factory=dict)  # an import's created_at, updated_at and version
    supersedes: str = ""  # the id of a memory to replace, whatever the similarity
    duplicate_threshold: float | None = None
    supersede_threshold: float | None = None

    @classmethod
    def from_turn(cls, generation: Generation, content: str, tags: dict[str, str] | None = None) -> "Fact":
        anonymous_source = ""
        if not generation.end_user:
            anonymous_source = conversation_of(generation)
        return cls(
            content,
            Owner(generation.tenant, generation.end_user),
            tags or {},
            source_type=Memory.SourceType.CONVERSATION,
            source_id=generation.conversation_id or generation.id,
            anonymous_source=anonymous_source,
            stated_at=generation.occurred_at,
        )


@dataclass(frozen=True)
class PreparedWrite:
    store: MemoryStore
    fact: Fact
    thresholds: Thresholds
    embedding: Embedding | None


def write_memory(*, actor: Actor, store_id: str, fact: Fact) -> Assertion:
    """The assertion's `outcome` is what happened, and its `memory` is the one that now holds the fact."""
    store = access_store(actor, store_id, Can.MANAGE)
    if fact.supersedes:  # correcting a private memory does not publish it
        named = store.memories.filter(pk=fact.supersedes).values_list("private_to", flat=True)
        fact = replace(fact, anonymous_source=named.first() or "")
    return commit_write(prepare_write(store, fact), Origin.of_actor(actor))


def prepare_write(store: MemoryStore, fact: Fact) -> PreparedWrite:
    """Check and embed the fact, outside any transaction. Raises `Invalid`."""
    content = require_text(fact.content, field="content", limit=MAX_CONTENT_LENGTH)
    check_tags(fact.tags)
    check_owner(store, fact.owner)
    fact = _masked(store, replace(fact, content=content))
    thresholds = resolve_thresholds(store, fact.duplicate_threshold, fact.supersede_threshold)
    if embedding := try_embed(fact.content):
        dialect().warm(_partition_for(store, fact), embedding)
    return PreparedWrite(store, fact, thresholds, embedding)


def _masked(store: MemoryStore, fact: Fact) -> Fact:
    """The team may mean the agent to know a phone number or a door's code, but never a whole card number."""
    kinds = list(KINDS) if fact.source_type == Memory.SourceType.CONVERSATION else [Kind.CARD]
    words: dict[str, Any] = {"content": fact.content, "tags": fact.tags, "metadata": fact.metadata}
    return replace(fact, **mask_in_project(store.project_id, words, only=kinds))


def check_owner(store: MemoryStore, owner: Owner) -> None:
    if store.require_end_user and not owner.end_user:
        message = (
            f"The store “{store.name}” keeps only memories that belong to an end user, and none was given."
        )
        raise Invalid(message, field="end_user", missingFields=["end_user"])
    for name, value in owner._asdict().items():
        if len(value) > OWNER_LENGTH:
            raise Invalid(f"{name} may have {OWNER_LENGTH} characters at most.", field=name)


@transaction.atomic
def commit_write(write: PreparedWrite, origin: Origin) -> Assertion:
    """Raises `Conflict` (END_USER_ERASED) if the turn that it comes from has been erased meanwhile."""
    _refuse_erased_turn(origin.generation)
    fact = write.fact
    partition = _lock_partition(write.store, fact)
    stated_at = fact.stated_at or clock.now()
    old: Memory | None
    if fact.supersedes:
        decision, old = _declared(partition, write)
    else:
        decision, old = _decide(partition, write, stated_at)
    if old and decision.outcome is Outcome.SKIPPED:
        _confirm(old, fact, stated_at)
        added_tags = tagging.add_tags(old, fact.tags)
        line = _new_line(origin, old, decision, fact, stated_at=stated_at, added_tags=added_tags)
        sql.insert(line)
        return line
    memory = _new_memory(partition, write, stated_at, replacing=old)
    if old:
        ledger.retire(partition, old, successor=memory)  # foreign keys are checked at the commit
    line = _new_line(origin, memory, decision, fact, stated_at=stated_at, superseded_memory=old)
    ledger.publish(partition, memory, write.embedding, memory, line)
    return line


def _new_line(origin: Origin, memory: Memory, decision: Decision, fact: Fact, **details: Any) -> Assertion:
    if decision.neighbour:
        details["similarity"] = decision.neighbour.similarity
    return ledger.new_line(
        origin,
        memory,
        decision.outcome.value,
        decision.reason,
        content=fact.content,
        anonymous_source=fact.anonymous_source,
        declared=bool(fact.supersedes),
        **details,
    )


def preview_write(write: PreparedWrite) -> Decision:
    """What `commit_write` would decide now. Writes nothing."""
    partition = next(_partition_for(write.store, write.fact), None)
    if partition is None:
        return decide_write(write.fact.content, [], write.thresholds)
    decision, _ = _decide(partition, write, write.fact.stated_at or clock.now())
    return decision


def _partition_for(store: MemoryStore, fact: Fact) -> Iterator[OwnerPartition]:
    """One or none. It is lazy, as only SQLite has anything to warm."""
    if partition := index.find_partition(store.id, fact.owner, store.private_to(fact.anonymous_source)):
        yield partition


def _lock_partition(store: MemoryStore, fact: Fact) -> OwnerPartition:
    if fact.anonymous_source:  # read under a lock, so that nothing is shared after sharing was switched off
        store = MemoryStore.objects.select_for_update(no_key=True).get(pk=store.pk)
    return index.lock_partition(
        store.project_id, store.id, fact.owner, store.private_to(fact.anonymous_source)
    )


def _refuse_erased_turn(generation: Generation | None) -> None:
    if generation is None:
        return
    # Locked, so that erasing either waits for this write and removes it, or is seen by it.
    turn = Generation.objects.select_for_update(no_key=True).filter(pk=generation.pk, erased_at=None)
    if not turn.values_list("pk"):
        raise Conflict("The end user of this turn has been erased.", code="END_USER_ERASED")


def _decide(
    partition: OwnerPartition, write: PreparedWrite, stated_at: datetime
) -> tuple[Decision, Memory | None]:
    """The decision, and the memory that it skips to or replaces."""
    content, tags = write.fact.content, write.fact.tags
    if repeat := tagging.find_repeat(partition, content, tags):
        neighbour = Neighbour(repeat.id, content, 1.0)
        return Decision(Outcome.SKIPPED, "Already known, word for word.", neighbour), repeat
    if write.embedding is None:
        return Decision(Outcome.CREATED, "New: the embedder was unavailable, so it is compared later."), None
    rows = dialect().nearest([partition], write.embedding, NEIGHBOURS)
    # Only these could be skipped to or replaced, so the others' memories are not read.
    close_ids = [
        row.memory_id for row in rows if row.memory_id and _cosine(row) >= write.thresholds.supersede
    ]
    close = memories_by_id(partition.project_id, close_ids)
    neighbours = [_as_neighbour(row, close.get(row.memory_id or ""), tags, stated_at) for row in rows]
    decision = decide_write(content, neighbours, write.thresholds)
    if decision.outcome is Outcome.CREATED or decision.neighbour is None:
        return decision, None
    return decision, close[decision.neighbour.id]


def _cosine(row: Row) -> float:
    return round(min(row.similarity or 0, 1), 4)


def _as_neighbour(row: Row, memory: Memory | None, tags: dict[str, str], stated_at: datetime) -> Neighbour:
    if memory is None:
        return Neighbour(row.memory_id or "", row.text, _cosine(row))
    return Neighbour(
        memory.id,
        row.text,
        _cosine(row),
        is_newer=memory.asserted_at > stated_at,
        has_other_tags=not tagging.fit_together(memory.tags, tags),
    )


def _declared(partition: OwnerPartition, write: PreparedWrite) -> tuple[Decision, Memory]:
    old = write.store.memories.filter(pk=write.fact.supersedes).first()
    if old is None:
        message = f"This store has no memory with the id {write.fact.supersedes[:64]}."
        raise NotFound(message, field="supersedes")
    if (old.owner, old.private_to) != (partition.owner, partition.private_to):
        message = "A memory is replaced only by one of the same end user and tenant. Pass the same ones."
        raise Invalid(message, field="supersedes")
    require_live(old)
    return Decision(Outcome.SUPERSEDED, "Replaces the memory that the writer named."), old


def require_live(memory: Memory) -> None:
    if not memory.is_live:
        state = "superseded" if memory.superseded_by_id else "retracted"
        raise Conflict(f"This memory is already {state}.", code="MEMORY_ALREADY_INVALIDATED")


def _confirm(memory: Memory, fact: Fact, stated_at: datetime) -> None:
    """Saying it again makes it the latest word: "Basic", "Pro", "Basic" must end on Basic."""
    stored, given = memory.metadata or {}, fact.metadata or {}
    metadata = stored | given
    if stated_at < memory.asserted_at:  # an older statement only fills gaps
        metadata = given | stored
    if metadata != stored:
        ledger.revise(memory, metadata=metadata)
    if memory.anonymous_source and not fact.anonymous_source:  # now it is shared on purpose
        ledger.revise(memory, anonymous_source="")
    if stated_at > memory.asserted_at:
        memory.asserted_at = stated_at
        memory.save(update_fields=["asserted_at"])
        overtaken = ledger.conflicts_of(memory).filter(older=memory, newer__asserted_at__lt=stated_at)
        conflicts.turn_round(
            overtaken.filter(resolved_at=None), "The newer one was stated again after the other."
        )


def _new_memory(
    partition: OwnerPartition, write: PreparedWrite, stated_at: datetime, replacing: Memory | None
) -> Memory:
    fact = write.fact
    others = partition.size
    if replacing:
        others -= 1
    memory = Memory(
        project_id=write.store.project_id,
        store=write.store,
        content=fact.content,
        tags=fact.tags,
        metadata=fact.metadata,
        source_type=fact.source_type,
        source_id=fact.source_id,
        anonymous_source=fact.anonymous_source,
        private_to=partition.private_to,
        asserted_at=stated_at,
        needs_review=others > 0,
        **fact.owner._asdict(),
        **fact.history,
    )
    memory.updated_at = fact.history.get("updated_at", memory.created_at)
    if replacing:
        memory.tags = tagging.inherit(replacing.tags, fact.tags)
        if replacing.metadata:
            memory.metadata = replacing.metadata | (fact.metadata or {})
    return memory
