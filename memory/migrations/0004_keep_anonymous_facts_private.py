"""What turns with no end user wrote becomes private to their conversations. The ledger says which that is."""

import hashlib
from typing import Any

from django.db import migrations
from django.db.models import Count, Exists, F, OuterRef, Subquery
from django.db.models.functions import Coalesce, Least

BY_TURNS = ["tool", "rule"]
WRITES = ["created", "superseded", "skipped"]
BATCH_SIZE = 500


def date_the_ledger(apps: Any, editor: Any) -> None:
    """A line stated its fact when its turn took place, and never after the memory's own date."""
    turn = apps.get_model("turns", "Generation").objects.filter(pk=OuterRef("generation_id"))
    memory = apps.get_model("memory", "Memory").objects.filter(pk=OuterRef("memory_id"))
    lines = apps.get_model("memory", "Assertion").objects.filter(outcome__in=[*WRITES, "edited"])
    lines.exclude(mechanism="conflict").exclude(memory=None).update(
        stated_at=Least(
            Coalesce(Subquery(turn.values("occurred_at")), "created_at"),
            Subquery(memory.values("asserted_at")),
        )
    )


def make_private(apps: Any, editor: Any) -> None:
    Memory, Assertion = apps.get_model("memory", "Memory"), apps.get_model("memory", "Assertion")
    writes = Assertion.objects.filter(memory=OuterRef("pk"), outcome__in=WRITES)
    by_turns, by_people = writes.filter(mechanism__in=BY_TURNS), writes.filter(mechanism="api")
    taught = Memory.objects.filter(Exists(by_turns), ~Exists(by_people), end_user="")
    # A turn's memory has its conversation's id as `source_id`, or its own. That outlives both.
    taught.update(anonymous_source=F("source_id"), private_to=F("source_id"))

    turn = apps.get_model("turns", "Generation").objects.filter(pk=OuterRef("generation_id"))
    source = Coalesce(
        Subquery(turn.values("conversation_id")),
        "generation_id",
        Subquery(Memory.objects.filter(pk=OuterRef("memory_id")).values("anonymous_source")),
        "id",
        output_field=Memory._meta.get_field("anonymous_source"),
    )
    lines = Assertion.objects.filter(mechanism__in=BY_TURNS, end_user="").exclude(content="")
    lines.update(anonymous_source=source, private_to=source)
    # Whatever became of the conversation since, the line that made a memory is private to the same one.
    own = Subquery(Memory.objects.filter(pk=OuterRef("memory_id")).values("private_to"))
    others = Assertion.objects.filter(memory__private_to__gt="").exclude(outcome="skipped")
    others.update(anonymous_source=own, private_to=own)

    conflicts = apps.get_model("memory", "MemoryConflict").objects.filter(status="open")
    conflicts.exclude(older__private_to=F("newer__private_to")).delete()


def reshelve(apps: Any, editor: Any) -> None:
    """Search reads shelves, and a passage's terms and digest name its shelf. Passages are replaced, not updated."""
    Shelf, Passage = apps.get_model("memory", "Shelf"), apps.get_model("memory", "Passage")
    ids = list(Passage.objects.filter(memory__private_to__gt="").values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH_SIZE):
        batch = Passage.objects.filter(pk__in=ids[start : start + BATCH_SIZE])
        passages = list(batch.select_related("memory"))
        batch.delete()
        for passage in passages:
            memory = passage.memory
            shelf, _ = Shelf.objects.get_or_create(
                project_id=memory.project_id,
                store_id=memory.store_id,
                tenant=memory.tenant,
                end_user="",
                private_to=memory.private_to,
            )
            hashed = hashlib.blake2b(f"{shelf.pk} {' '.join(passage.text.split())}".encode(), digest_size=8)
            passage.pk, passage.shelf = None, shelf
            passage.digest = int.from_bytes(hashed.digest(), signed=True)
            passage.terms = " ".join(f"{shelf.pk}x{term.partition('x')[2]}" for term in passage.terms.split())
        Passage.objects.bulk_create(passages)
    if ids:
        sizes = Passage.objects.filter(shelf=OuterRef("pk")).values("shelf").annotate(size=Count("pk"))
        shelves = Shelf.objects.filter(store__isnull=False, end_user="")
        shelves.update(size=Coalesce(Subquery(sizes.values("size")), 0))


def queue_repairs(apps: Any, editor: Any) -> None:
    """Bringing back what these memories had replaced takes the search index, so a job does it."""
    private = apps.get_model("memory", "Memory").objects.exclude(private_to="")
    for project_id, store_id in private.values_list("project_id", "store_id").distinct():
        apps.get_model("jobs", "OutboxEntry").objects.create(
            name="memory.separate_conversations", args=[project_id, store_id], project_id=project_id
        )


class Migration(migrations.Migration):
    dependencies = [("memory", "0003_private_memories"), ("jobs", "0001_initial"), ("turns", "0001_initial")]
    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (date_the_ledger, make_private, reshelve, queue_repairs)
    ]
