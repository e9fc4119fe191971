"""Moving what turns with no end user taught, when a store starts or stops sharing it."""

from dataclasses import replace

from django.db import transaction
from django.db.models import F, Q, QuerySet

from memory.decision import Thresholds
from memory.models import Assertion, Memory, MemoryConflict, MemoryStore, OwnerPartition, Passage
from memory.services import index, ledger, tagging
from memory.services.ledger import Mechanism, Origin, Outcome
from memory.services.writing import Fact, PreparedWrite, commit_write
from naturali.core import clock
from naturali.core.actor import Actor

BATCH_SIZE = 500


def apply_sharing(actor: Actor, store: MemoryStore) -> None:
    """For a caller that holds the store's lock and has changed `share_anonymous_turns`."""
    unowned = store.partitions.filter(end_user="")
    list(unowned.select_for_update(no_key=True).values_list("pk"))  # read only for their locks
    taught = store.memories.exclude(anonymous_source="")
    if store.share_anonymous_turns:
        taught.update(private_to="")
        taught.filter(invalidated_at=None).update(needs_review=True)  # they have not met each other yet
        store.assertions.exclude(private_to="").update(private_to="")
        _repartition(store)
        _merge_repeats(store, Origin.of_actor(actor))
        ledger.review_later(store.project_id, store.id)
    else:
        taught.update(private_to=F("anonymous_source"))
        store.assertions.exclude(anonymous_source="").update(private_to=F("anonymous_source"))
        _repartition(store)
        separate_conversations(actor, store.id)


@transaction.atomic
def separate_conversations(actor: Actor, store_id: str) -> None:
    """Take back what conversations did to each other's memories, and to shared ones, before they were private."""
    store = MemoryStore.objects.select_for_update(no_key=True).filter(pk=store_id).first()
    if store is None:
        return
    _crossing_conflicts(store).filter(status=MemoryConflict.Status.OPEN).delete()
    replaced_privately = store.memories.filter(superseded_by__private_to__gt="")
    overruled = replaced_privately.exclude(superseded_by__private_to=F("private_to"))
    for memory in overruled.order_by("-asserted_at"):
        _bring_back(memory, Origin.of_actor(actor))
    repeats = ledger.standing(store.assertions.filter(private_to__gt="", memory__private_to__gt=""))
    for line in repeats.exclude(private_to=F("memory__private_to")).filter(memory__invalidated_at=None):
        _write_again(store, line)


def _crossing_conflicts(store: MemoryStore) -> QuerySet[MemoryConflict]:
    return store.conflicts.exclude(older__private_to=F("newer__private_to"))


def _repartition(store: MemoryStore) -> None:
    unowned = Passage.objects.filter(partition__store=store, partition__end_user="")
    misplaced = unowned.exclude(partition__private_to=F("memory__private_to"))
    ids = list(misplaced.values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH_SIZE):
        batch = ids[start : start + BATCH_SIZE]
        passages = list(Passage.objects.filter(pk__in=batch).select_related("memory"))
        places = [(each.memory.tenant, each.memory.private_to) for each in passages if each.memory]
        index.move_passages(passages, _partition_ids(store, places))


def _partition_ids(store: MemoryStore, places: list[tuple[str, str]]) -> list[int]:
    """For each (tenant, private_to)."""
    wanted = [
        OwnerPartition(project_id=store.project_id, store=store, tenant=tenant, private_to=private_to)
        for tenant, private_to in set(places)
    ]
    OwnerPartition.objects.bulk_create(wanted, ignore_conflicts=True)
    partitions = store.partitions.filter(end_user="", private_to__in={private_to for _, private_to in places})
    ids = {(partition.tenant, partition.private_to): partition.pk for partition in partitions}
    return [ids[place] for place in places]


def _merge_repeats(store: MemoryStore, origin: Origin) -> None:
    """Of one text in several conversations, a person's stays, or else the latest."""
    live = store.memories.filter(end_user="", invalidated_at=None).order_by("-asserted_at")
    kept: dict[tuple[str, str], Memory] = {}
    for memory in sorted(live, key=lambda memory: bool(memory.anonymous_source)):
        first = kept.setdefault((memory.tenant, memory.content), memory)
        is_repeat = first is not memory and bool(memory.anonymous_source)
        if not (is_repeat and tagging.fit_together(first.tags, memory.tags)):
            continue
        ledger.retire(index.lock_partition_of(memory), memory, successor=first)
        ledger.record(
            replace(origin, mechanism=Mechanism.CONFLICT),
            first,
            Outcome.SUPERSEDED,
            "Conversations now share their facts, and two had this one word for word.",
            superseded_memory=memory,
            added_tags=tagging.add_tags(first, memory.tags),
        )


def _bring_back(memory: Memory, origin: Origin) -> None:
    """Unless a person chose to retire it, or something that its own readers can recall replaces it too."""
    choices = Assertion.objects.filter(superseded_memory=memory, declared=True, undone_at=None)
    if choices.exclude(principal_type="system").exists():
        return
    successor = memory.superseded_by
    while successor and successor.private_to not in ("", memory.private_to):
        successor = successor.superseded_by
    successor = successor or tagging.find_repeat(index.lock_partition_of(memory), memory.content, memory.tags)
    if successor:
        ledger.revise(memory, superseded_by=successor)
        return
    _crossing_conflicts(memory.store).filter(Q(older=memory) | Q(newer=memory)).delete()
    ledger.restore(memory, origin, "What replaced it is now private to another conversation.")


def _write_again(store: MemoryStore, line: Assertion) -> None:
    """The fact was skipped as known, but only another conversation can recall it now."""
    source = line.anonymous_source
    fact = Fact(
        line.content,
        line.owner,
        line.added_tags,
        source_type=Memory.SourceType.CONVERSATION,
        source_id=source,
        anonymous_source=source,
        stated_at=line.stated_at,
    )
    commit_write(PreparedWrite(store, fact, Thresholds(), embedding=None), Origin.of_line(line))
    line.undone_at = clock.now()
    line.save(update_fields=["undone_at"])
