"""Embedding the passages that have no vector yet, or one from another model."""

from collections.abc import Iterator
from itertools import groupby

from django.db import transaction
from django.db.models import Q, QuerySet

from memory.models import OwnerPartition, Passage
from memory.search.dialect import dialect
from naturali.core.db import release_connection
from naturali.embeddings import Embedder

BATCH_SIZE = 50


def stale_passages(embedder_id: str) -> QuerySet[Passage]:
    # Two ranges can use the index, which "not equal" cannot.
    return Passage.objects.filter(Q(embedder__lt=embedder_id) | Q(embedder__gt=embedder_id))


def embed_stale(embedder: Embedder) -> Iterator[int]:
    """Work through them, yielding the size of each batch when it is saved. Raises `EmbedderUnavailable`."""
    dialect().prepare_for(embedder.dimensions)
    while passages := list(stale_passages(embedder.id).defer("vector")[:BATCH_SIZE]):
        release_connection()
        for passage in passages:
            passage.vector = embedder.embed(f"{passage.title}\n{passage.text}".strip())
            passage.embedder = embedder.id
        passages.sort(key=lambda passage: passage.partition_id)
        for partition_id, group in groupby(passages, key=lambda passage: passage.partition_id):
            _replace(partition_id, list(group))
        yield len(passages)


@transaction.atomic
def _replace(partition_id: int, passages: list[Passage]) -> None:
    OwnerPartition.objects.select_for_update(no_key=True).filter(pk=partition_id).first()
    current = Passage.objects.filter(pk__in=[passage.pk for passage in passages])
    remaining = set(current.values_list("pk", flat=True))  # the others were retired while we embedded
    current.delete()
    kept = [passage for passage in passages if passage.pk in remaining]
    for passage in kept:
        passage.pk = None
    Passage.objects.bulk_create(kept)
