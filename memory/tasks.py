"""Services enqueue these jobs, so the jobs import services only when they run."""

import time
from contextlib import suppress
from datetime import timedelta

from memory.models import Memory, Passage
from naturali.embeddings import EmbedderUnavailable, get_embedder
from naturali.jobs.outbox import enqueue
from naturali.jobs.registry import job

SECONDS_PER_JOB = 10  # then it queues itself again, so that a long backlog keeps no worker to itself


@job("memory.fill_vectors", every=timedelta(minutes=1))
def fill_vectors() -> None:
    """While the embedder is unavailable this does nothing, and the schedule tries again."""
    from memory.services.vectors import embed_stale

    if not Passage.objects.exists():
        return
    deadline = time.monotonic() + SECONDS_PER_JOB
    with suppress(EmbedderUnavailable):
        for _ in embed_stale(get_embedder()):
            if time.monotonic() > deadline:
                enqueue(fill_vectors, key="all")
                return
        waiting = Memory.objects.filter(needs_review=True).values_list("project_id", "store_id").distinct()
        for project_id, store_id in waiting:
            enqueue(review_store, store_id, project_id=project_id, key=store_id)


@job("memory.review_store")
def review_store(store_id: str) -> None:
    from memory.services.review import review_new_memories

    deadline = time.monotonic() + SECONDS_PER_JOB
    with suppress(EmbedderUnavailable):
        for memory in review_new_memories(store_id):
            if time.monotonic() > deadline:
                enqueue(review_store, store_id, project_id=memory.project_id, key=store_id)
                return


@job("memory.run_rule")
def run_rule(rule_id: str, generation_id: str, attempts: int) -> None:
    from memory.ingestion.firing import fire_rule

    fire_rule(rule_id, generation_id, attempts)
