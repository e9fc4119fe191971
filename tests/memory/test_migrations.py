"""Migrations run here on today's rows, put back as the version before each left them."""

from contextlib import contextmanager
from importlib import import_module

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from memory.models import Assertion, Memory, MemoryStore, Passage
from memory.search.dialect import dialect
from memory.search.terms import as_indexed
from memory.services.ledger import Origin
from memory.services.writing import Fact, commit_write, prepare_write
from naturali.turns.services.deleting import delete_turns
from tests.memory.conftest import assert_indexed

ALLERGIC, NOT_ALLERGIC = "Customer is allergic to peanuts", "Customer is not allergic to peanuts"


pytestmark = pytest.mark.django_db(transaction=True)


@contextmanager
def before_the_rename():
    """Memory's tables while a partition was called a shelf. Yields the models of that time."""
    executor = MigrationExecutor(connection)
    today = executor.loader.graph.leaf_nodes()
    state = executor.migrate([("memory", "0005_erase_handler_errors")])
    try:
        yield state.apps
    finally:
        MigrationExecutor(connection).migrate(today)


def upgrade():
    MemoryStore.objects.update(share_anonymous_turns=False)
    Memory.objects.update(anonymous_source="")
    Assertion.objects.update(anonymous_source="", stated_at=None)
    with before_the_rename() as apps:
        for step in import_module("memory.migrations.0004_keep_anonymous_facts_private").Migration.operations:
            step.code(apps, None)


def test_what_turns_wrote_becomes_private_and_what_people_wrote_stays(
    api, store, write, play, find, run_jobs
):
    def teach(fact, **who):
        turn = play(**who).generation
        commit_write(prepare_write(store, Fact.from_turn(turn, fact)), Origin.of_turn(turn))
        return turn

    api.patch(f"memory-stores/{store.id}", {"share_anonymous_turns": True})
    write(ALLERGIC)
    write("The shop opens at nine", source_type="conversation", source_id="ticket-7")
    teach("The shop opens at nine")
    teach("Returns are free")
    write("Returns are free")
    teach(NOT_ALLERGIC, conversation="a")
    forgotten = teach("Lives at 2 Fir Lane", conversation="b")
    delete_turns(project_id=store.project_id, generation_ids=[forgotten.id])
    teach("Plan is Basic", conversation="c")
    teach("Plan is Pro", conversation="d")
    teach("Plan is Pro", conversation="e")
    teach("Owns a bicycle", tenant="acme")
    teach("Owns a canoe", end_user="ana")
    run_jobs()

    upgrade()

    shared = {"The shop opens at nine", "Returns are free"}
    assert set(find("anything", tenant="acme")) == shared
    assert not store.conflicts.exists()
    run_jobs()
    assert_indexed(store)
    shared.add(ALLERGIC)
    assert set(find("anything", end_user="ana")) == {*shared, "Owns a canoe"}
    own = [NOT_ALLERGIC, "Lives at 2 Fir Lane", "Plan is Basic", "Plan is Pro", "Plan is Pro"]
    for conversation, fact in zip("abcde", own, strict=True):
        assert set(find("anything", conversation_id=conversation)) == {*shared, fact}
    assert not store.assertions.filter(outcome="created", stated_at=None).exists()


def test_renaming_partitions_keeps_the_word_index_in_step(api, store, write):
    def holders(word):
        partition = store.partitions.get()
        return {id for _, id in dialect().matching([[as_indexed(partition.pk, [word])]], 10)}

    write("Owns a red canoe")
    with before_the_rename():
        pass
    assert len(holders("red")) == 1
    write("The shop door is red")
    assert len(holders("red")) == 2
    api.post(f"memories/{store.memories.earliest('created_at').id}/retract")
    assert holders("red") == {Passage.objects.get().pk}
    assert_indexed(store)
