"""Putting passages on shelves and taking them off. Callers hold a transaction and the shelf's lock."""

from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from memory.models import Memory, Owner, Passage, Shelf
from memory.search.terms import digest_of, shelved, terms_of
from naturali.embeddings import Embedding


def lock_shelf(
    project_id: str, store_id: str | None, owner: Owner, private_to: str = "", **wiki_scope: str
) -> Shelf:
    identity: dict[str, Any] = {
        "project_id": project_id,
        "store_id": store_id,
        **owner._asdict(),
        "private_to": private_to,
        **wiki_scope,
    }
    return Shelf.objects.select_for_update(no_key=True).get_or_create(**identity)[0]


def lock_shelf_of(memory: Memory) -> Shelf:
    return lock_shelf(memory.project_id, memory.store_id, memory.owner, memory.private_to)


def new_passage(
    shelf: Shelf,
    text: str,
    embedding: Embedding | None,
    *,
    memory_id: str | None = None,
    page_id: str = "",
    title: str = "",
) -> Passage:
    return Passage(
        shelf=shelf,
        memory_id=memory_id,
        page_id=page_id,
        title=title,
        text=text,
        digest=digest_of(shelf.pk, text),
        terms=" ".join(shelved(shelf.pk, terms_of(f"{title} {text}"))),
        embedder=embedding.embedder_id if embedding else "",
        vector=embedding.vector if embedding else None,
    )


def add_passages(shelf: Shelf, passages: Sequence[Passage]) -> None:
    Passage.objects.bulk_create(passages, batch_size=200)
    _resize(shelf, len(passages))


def remove_passages(shelf: Shelf, passages: QuerySet[Passage]) -> None:
    _resize(shelf, -passages.delete()[0])


def move_passages(passages: Sequence[Passage], shelf_ids: Sequence[int]) -> None:
    """Put each passage on the shelf with that id, with the vector that it has."""
    touched = {*shelf_ids, *(passage.shelf_id for passage in passages)}
    Passage.objects.filter(pk__in=[passage.pk for passage in passages]).delete()
    for passage, shelf_id in zip(passages, shelf_ids, strict=True):
        passage.pk, passage.shelf_id = None, shelf_id
        passage.digest = digest_of(shelf_id, passage.text)
        passage.terms = " ".join(shelved(shelf_id, terms_of(passage.text)))
    Passage.objects.bulk_create(passages)
    sizes = Passage.objects.filter(shelf=OuterRef("pk")).values("shelf").annotate(size=Count("pk"))
    Shelf.objects.filter(pk__in=touched).update(size=Coalesce(Subquery(sizes.values("size")), 0))


def find_repeats(shelf: Shelf, text: str) -> list[str]:
    """The ids of the live memories on this shelf that have this very text. Only their tags can differ."""
    with connection.cursor() as cursor:  # as SQL, since every write asks
        statement = "SELECT shelf_id, memory_id FROM memory_passage WHERE digest = %s ORDER BY id"
        cursor.execute(statement, [digest_of(shelf.pk, text)])
        return [memory_id for shelf_id, memory_id in cursor if shelf_id == shelf.pk]


def _resize(shelf: Shelf, change: int) -> None:
    if change:
        with connection.cursor() as cursor:
            cursor.execute("UPDATE memory_shelf SET size = size + %s WHERE id = %s", [change, shelf.pk])
        shelf.size += change
