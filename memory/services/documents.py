"""How the wiki's notes and documents join search. Call these in the transaction that changes the page."""

import re
import textwrap
from collections.abc import Iterator

from django.db import transaction

from memory.models import Owner, OwnerPartition, Passage
from memory.services import index
from naturali.embeddings import Embedding
from naturali.jobs.outbox import enqueue

PASSAGE_LENGTH = 700  # characters; with its title, well within what a small embedder reads


@transaction.atomic
def index_document(
    *,
    project_id: str,
    page_id: str,
    title: str,
    body: str,
    tenant: str = "",
    end_user: str = "",
    agent_id: str = "",
    agent_role: str = "",
) -> None:
    """Make the page findable within its scope: by its words at once, by meaning once a job has run."""
    unchanged = Passage.objects.filter(page_id=page_id, title=title).exclude(embedder="")
    known = {passage.text: Embedding(passage.embedder, passage.vector) for passage in unchanged}
    remove_document(project_id=project_id, page_id=page_id)
    partition = index.lock_partition(
        project_id, None, Owner(tenant, end_user), agent_id=agent_id, agent_role=agent_role
    )
    texts = list(_split(body)) or [title]
    passages = [
        index.new_passage(partition, text, known.get(text), page_id=page_id, title=title) for text in texts
    ]
    index.add_passages(partition, passages)
    enqueue("memory.fill_vectors", key="all")


@transaction.atomic
def remove_document(*, project_id: str, page_id: str) -> None:
    """For a page that is deleted or superseded."""
    passages = Passage.objects.filter(page_id=page_id)
    partitions = OwnerPartition.objects.filter(project_id=project_id, pk__in=passages.values("partition_id"))
    for partition in partitions.select_for_update(no_key=True):
        index.remove_passages(partition, passages)


def _split(body: str) -> Iterator[str]:
    """Whole paragraphs, packed up to the passage length. A heading starts a new passage."""
    passage = ""
    for piece in _pieces(body):
        is_heading_only = passage.startswith("#") and "\n" not in passage and len(passage) < 100
        is_full = piece.startswith("#") or len(passage) + len(piece) > PASSAGE_LENGTH
        if passage and is_full and not is_heading_only:
            yield passage
            passage = ""
        passage = f"{passage}\n\n{piece}".strip()
    if passage:
        yield passage


def _pieces(body: str) -> Iterator[str]:
    """The paragraphs, of which a long one is cut between words."""
    for paragraph in re.split(r"\n\s*\n", body.replace("\r\n", "\n").strip()):
        if len(paragraph) > PASSAGE_LENGTH:
            yield from textwrap.wrap(paragraph, PASSAGE_LENGTH, break_on_hyphens=False)
        else:
            yield paragraph
