import pytest

from memory.models import Assertion, Memory, MemoryRule, Passage
from memory.services.erasing import erase_end_user
from memory.services.ledger import Origin
from memory.services.writing import Fact, commit_write, prepare_write
from naturali.core import clock
from naturali.core.errors import Conflict
from naturali.turns.models import Generation


def limit(amount):
    return f"The refund limit for Gold customers is ${amount}"


@pytest.fixture
def rule(store):
    return MemoryRule.objects.create(project_id=store.project_id, store=store, enabled=False)


@pytest.fixture
def extract(play, store, rule):
    """A new turn, from which the rule writes these facts."""

    def extract(*texts):
        generation = play().generation
        for text in texts:
            write = prepare_write(store, Fact.from_turn(generation, text))
            commit_write(write, Origin.of_turn(generation, rule_id=rule.id))
        return generation

    return extract


def test_undoing_a_rule_retracts_its_facts_and_restores_what_they_replaced(
    api, rule, write, extract, live, find, run_jobs
):
    write(limit(500))
    extract(limit(200), "Owns a bicycle")
    extract(limit(300))
    assert api.post(f"memory-rules/{rule.id}/undo") == {"retracted": 2, "restored": 1, "kept": 0}
    run_jobs()
    assert live() == find("how much money back?") == [limit(500)]
    assert api.post(f"memory-rules/{rule.id}/undo") == {"retracted": 0, "restored": 0, "kept": 0}


def test_undoing_a_turn_leaves_later_corrections_and_is_not_undone_by_theirs(api, write, extract, live):
    write(limit(500))
    first, second = extract(limit(200)), extract(limit(300))
    api.post(f"generations/{first.id}/undo-memories")
    assert live() == [limit(300)]
    api.post(f"generations/{second.id}/undo-memories")
    assert live() == [limit(500)]


def test_a_fact_stays_until_everyone_who_stated_it_is_undone(api, extract, live):
    first, second = extract("Owns a bicycle"), extract("Owns a bicycle")
    assert api.post(f"generations/{first.id}/undo-memories")["kept"] == 1
    assert live() == ["Owns a bicycle"]
    api.post(f"generations/{second.id}/undo-memories")
    assert live() == []


def test_only_members_of_the_project_undo(rule, reviewer, outsider):
    reviewer.api.post(f"memory-rules/{rule.id}/undo", expect=403)
    outsider.api.post(f"memory-rules/{rule.id}/undo", expect=404)


def test_erasing_leaves_none_of_their_words_and_all_of_everyone_elses(project, store, write, find, run_jobs):
    for text in ("Plan is Basic", "Plan is Pro", limit(500), limit(200)):
        write(text, end_user="ana")
    write("Owns a bicycle", end_user="ben")
    run_jobs()

    assert erase_end_user(project_id=project.id, end_user="ana") == 4

    assert find("plan", end_user="ana") == []
    assert find("bicycle", end_user="ben") == ["Owns a bicycle"]
    assert Assertion.objects.count() == 5
    stored = str([list(model.objects.values()) for model in (Assertion, Memory, Passage)])
    assert not [word for word in ("Basic", "Gold", "'ana'", "“500”") if word in stored]
    assert not store.conflicts.exists()


def test_a_write_prepared_before_the_erasure_is_refused(store, play, live):
    generation = play(end_user="ana").generation
    write = prepare_write(store, Fact.from_turn(generation, "Lives in Lisbon"))
    Generation.objects.update(erased_at=clock.now())
    with pytest.raises(Conflict, match="erased"):
        commit_write(write, Origin.of_turn(generation))
    assert live() == []
