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
def rule(api, store):
    api.patch(f"memory-stores/{store.id}", {"share_anonymous_turns": True})
    return MemoryRule.objects.create(project_id=store.project_id, store=store, enabled=False)


@pytest.fixture
def extract(play, store, rule):
    """A new turn, from which the rule writes these facts."""

    def extract(*texts, tags=None):
        generation = play().generation
        for text in texts:
            write = prepare_write(store, Fact.from_turn(generation, text, tags))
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


PARIS, ROME = "Customer lives in Paris", "Customer lives in Rome"


def ledger_since(store, count):
    return [(line.outcome, line.content) for line in store.assertions.all()[count:]]


def test_an_undone_repeat_gives_back_the_date_and_the_tags(api, store, rule, write, extract, find, run_jobs):
    paris, rome = write(PARIS, tags={"by": "form"}), write(ROME)
    run_jobs()
    extract(PARIS, tags={"by": "form", "kind": "home"})
    assert api.post(f"memory-rules/{rule.id}/undo") == {"retracted": 0, "restored": 0, "kept": 1}
    assert find("", memory_store_ids=[store.id]) == [ROME, PARIS]
    after = api.get(f"memories/{paris['id']}")
    assert (after["asserted_at"], after["tags"]) == (paris["asserted_at"], paris["tags"])
    assert store.conflicts.get().memory_ids == [paris["id"], rome["id"]]
    assert ledger_since(store, 3) == [("reverted", PARIS)]


def test_a_tag_stays_until_everyone_who_added_it_is_undone(api, store, write, extract):
    write(PARIS)
    for turn in [extract(PARIS, tags={"kind": "home"}) for _ in range(2)]:
        assert store.memories.get().tags == {"kind": "home"}
        api.post(f"generations/{turn.id}/undo-memories")
    assert store.memories.get().tags == {}


def test_a_choice_of_the_newer_is_asked_again_when_it_no_longer_is(
    api, store, rule, write, extract, find, run_jobs
):
    write(PARIS), write(ROME)
    run_jobs()
    extract(PARIS)
    api.post(f"memory-conflicts/{store.conflicts.get().id}/resolve", {"keep": "newer"})
    assert api.post(f"memory-rules/{rule.id}/undo")["restored"] == 1
    assert find("", memory_store_ids=[store.id]) == [ROME, PARIS]
    assert (store.conflicts.get().status, store.conflicts.get().newer.content) == ("open", ROME)
    assert "was undone" in store.conflicts.get().reason


@pytest.mark.parametrize(
    ("keep", "lines"),
    [("newer", [("retracted", PARIS), ("restored", ROME)]), ("older", [("retracted", PARIS)])],
)
def test_a_settled_conflict_says_that_one_side_was_undone(
    api, owner, store, rule, write, extract, live, run_jobs, keep, lines
):
    write(ROME)
    extract(PARIS)
    run_jobs()
    path = f"memory-conflicts/{store.conflicts.get().id}"
    api.post(f"{path}/resolve", {"keep": keep})
    api.post(f"memory-rules/{rule.id}/undo")
    assert live() == [ROME]
    assert ledger_since(store, 3) == lines
    assert api.get(path)["undone_at"]
    assert store.assertions.get(mechanism="conflict").undone_at
    page = owner.client.get(f"/p/{store.project_id}/memory/conflicts?status=resolved").text
    assert "The rule that wrote the newer was undone." in page
    assert "/reopen" not in page


def test_each_memory_that_an_undo_changes_gets_a_ledger_line(api, store, write, extract):
    write(limit(500))
    middle = extract(limit(200))
    write(limit(300))
    api.post(f"generations/{middle.id}/undo-memories")
    assert ledger_since(store, 3) == [("reverted", limit(500)), ("retracted", limit(200))]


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
