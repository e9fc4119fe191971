"""Scoring the memory store through its real services, in a scratch database."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from django.db import connection, transaction

from memory.decision import Thresholds
from memory.models import Assertion, MemoryConflict, MemoryStore, Owner
from memory.search.dialect import dialect
from memory.search.knowledge import Search, search_project
from memory.services.review import review_new_memories
from memory.services.writing import Fact, write_memory
from naturali.core.actor import Actor
from naturali.core.ids import new_id
from naturali.embeddings import Embedding, get_embedder
from naturali.evaluation.files import read_columns, read_rows
from naturali.projects.models import Project

Pair = tuple[str, str, str]  # the stored text, the written text, and their label
RESULTS = ("skipped", "superseded", "listed", "kept", "skipped by thresholds", "superseded by thresholds")


@contextmanager
def scratch_database() -> Iterator[None]:
    own_name = connection.settings_dict["NAME"]
    connection.settings_dict["TEST"]["NAME"] = (
        ":memory:" if connection.vendor == "sqlite" else new_id("scratch")
    )
    connection.creation.create_test_db(verbosity=0, serialize=False)
    try:
        with transaction.atomic():  # never committed, so no job is sent to a real worker
            yield
            transaction.set_rollback(True)
    finally:
        connection.creation.destroy_test_db(own_name, verbosity=0)


def read_pairs(path: Path) -> list[Pair]:
    """JSON lines with `a`, `b` and `label`, or tab-separated pairs that both hold."""
    if path.suffix == ".tsv":
        return [(a, b, "both hold") for a, b in read_columns(path)]
    return [(row["a"], row["b"], row["label"]) for row in read_rows(path)]


def score_pairs(pairs: Sequence[Pair]) -> dict[tuple[str, str], Counter[str]]:
    """What became of the second text, by label: over all lines, and over the even-numbered ones."""
    store = _new_store()
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for number, (a, b, label) in enumerate(pairs, start=1):
        owner = Owner(end_user=str(number))
        _write(store, a, owner)
        results = ["pairs", *_results(_write(store, b, owner))]
        counts[label, "all"].update(results)
        if number % 2 == 0:
            counts[label, "even lines"].update(results)
    return dict(sorted(counts.items()))


def score_facts(facts: Sequence[str]) -> dict[str, int]:
    """Facts that all hold, written in turn for one owner."""
    store = _new_store()
    outcomes = Counter(_write(store, fact, Owner()).outcome for fact in facts)
    return {"writes": len(facts), "lost": len(facts) - outcomes["created"], "listed": store.conflicts.count()}


def score_search(facts: Sequence[str], questions: Sequence[Sequence[str]]) -> dict[str, list[int | None]]:
    """For each way of searching, the place of each question's answer among the first ten."""
    store, embedder = _new_store(), get_embedder()
    for fact in facts:
        _write(store, fact, Owner())
    places: dict[str, list[int | None]] = defaultdict(list)
    for question, answer in questions:
        nearest = dialect().nearest(
            [store.partitions.get()], Embedding(embedder.id, embedder.embed(question)), 10
        )
        hybrid = search_project(store.project_id, Search(question, limit=10))
        for name, texts in (("vectors", [r.text for r in nearest]), ("hybrid", [h.content for h in hybrid])):
            places[name].append(texts.index(answer) + 1 if answer in texts else None)
    return places


def _new_store() -> MemoryStore:
    return MemoryStore.objects.create(project=Project.objects.create(name="Evaluation"), name="Evaluation")


def _write(store: MemoryStore, text: str, owner: Owner) -> Assertion:
    assertion = write_memory(actor=Actor.system(store.project_id), store_id=store.id, fact=Fact(text, owner))
    if assertion.memory and assertion.memory.needs_review:
        list(review_new_memories(store.id))
    return assertion


def _results(assertion: Assertion) -> Iterator[str]:
    if assertion.outcome != Assertion.Outcome.CREATED:
        yield assertion.outcome
    else:
        yield "listed" if MemoryConflict.objects.filter(newer=assertion.memory).exists() else "kept"
    similarity = assertion.similarity or 0
    if similarity >= Thresholds.duplicate:
        yield "skipped by thresholds"
    elif similarity >= Thresholds.supersede:
        yield "superseded by thresholds"
