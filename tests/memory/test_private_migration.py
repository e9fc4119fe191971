"""The migration runs here on today's tables, which hold rows as the version before it left them."""

from importlib import import_module

from django.apps import apps

from memory.models import Assertion, Memory, MemoryStore
from memory.services.ledger import Origin
from memory.services.writing import Fact, commit_write, prepare_write
from naturali.turns.services import delete_turns
from tests.memory.conftest import assert_shelved

ALLERGIC, NOT_ALLERGIC = "Customer is allergic to peanuts", "Customer is not allergic to peanuts"


def upgrade():
    MemoryStore.objects.update(share_anonymous_turns=False)
    Memory.objects.update(anonymous_source="")
    Assertion.objects.update(anonymous_source="", stated_at=None)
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
    assert_shelved(store)
    shared.add(ALLERGIC)
    assert set(find("anything", end_user="ana")) == {*shared, "Owns a canoe"}
    own = [NOT_ALLERGIC, "Lives at 2 Fir Lane", "Plan is Basic", "Plan is Pro", "Plan is Pro"]
    for conversation, fact in zip("abcde", own, strict=True):
        assert set(find("anything", conversation_id=conversation)) == {*shared, fact}
    assert not store.assertions.filter(outcome="created", stated_at=None).exists()
