import time
from contextlib import suppress
from datetime import timedelta

from memory.models import Memory
from memory.services import sharing
from memory.services.ledger import review_later
from memory.services.review import review_lease, review_new_memories
from memory.services.runs import attempt_run
from memory.services.vectors import embed_stale
from naturali.core.actor import Actor
from naturali.embeddings import EmbedderUnavailable, get_embedder
from naturali.jobs.outbox import enqueue
from naturali.jobs.registry import Queue, job

SECONDS_PER_JOB = 10  # then it queues itself again, so that a long backlog keeps no worker to itself


@job("memory.fill_vectors", every=timedelta(minutes=1))
def fill_vectors() -> None:
    """While the embedder is unavailable this does nothing, and the schedule tries again."""
    deadline = time.monotonic() + SECONDS_PER_JOB
    with suppress(EmbedderUnavailable):
        for _ in embed_stale(get_embedder()):
            if time.monotonic() > deadline:
                enqueue("memory.fill_vectors", key="all")
                return
        waiting = Memory.objects.filter(needs_review=True).values_list("project_id", "store_id").distinct()
        for project_id, store_id in waiting:
            review_later(project_id, store_id)


@job("memory.review_store")
def review_store(project_id: str, store_id: str) -> None:
    deadline = time.monotonic() + SECONDS_PER_JOB
    with review_lease(store_id) as is_free, suppress(EmbedderUnavailable):
        if not is_free:
            review_later(project_id, store_id, delay=timedelta(seconds=1))
            return
        for _ in review_new_memories(store_id):
            if time.monotonic() > deadline:
                review_later(project_id, store_id)
                return


@job("memory.separate_conversations")
def separate_conversations(project_id: str, store_id: str) -> None:
    """Queued by the migration that made memories private."""
    sharing.separate_conversations(Actor.system(project_id), store_id)


@job("memory.run_rule", queue=Queue.MEMORY_RULES)
def run_rule(rule_id: str, generation_id: str, attempts: int) -> None:
    attempt_run(rule_id, generation_id, attempts)
