from datetime import timedelta

import pytest

from memory.models import Assertion
from memory.services.ledger import Origin
from memory.services.writing import Fact, commit_write, prepare_write, preview_write, write_memory
from naturali.core import clock
from tests.support.concurrency import race

ALLERGIC, NOT_ALLERGIC = "Customer is allergic to peanuts", "Customer is not allergic to peanuts"


def test_each_outcome_has_its_status_and_one_line_in_the_ledger(api, store):
    def post(content, status):
        return api.post("memories", {"memory_store_id": store.id, "content": content}, expect=status)

    first, repeat, correction = (
        post(ALLERGIC, 201),
        post(f"The {ALLERGIC.lower()}.", 200),
        post(NOT_ALLERGIC, 200),
    )

    assert [each["action"] for each in (first, repeat, correction)] == ["created", "skipped", "superseded"]
    assert repeat["id"] == first["id"] != correction["id"]
    old = api.get(f"memories/{first['id']}")
    assert old["superseded_by_memory_id"] == correction["id"]
    assert old["invalidated_at"]
    ledger = api.get(f"memory-stores/{store.id}/assertions")["data"]
    assert [(line["outcome"], line["content"], line["superseded_memory_id"]) for line in ledger] == [
        ("superseded", NOT_ALLERGIC, first["id"]),
        ("skipped", f"The {ALLERGIC.lower()}.", None),
        ("created", ALLERGIC, None),
    ]
    assert "opposite" in ledger[0]["reason"]
    assert (ledger[0]["mechanism"], ledger[0]["principal_type"], ledger[0]["declared"]) == (
        "api",
        "user",
        False,
    )
    assert api.get(f"memory-stores/{store.id}/assertions?outcome=skipped")["total"] == 1


def test_a_replacement_inherits_tags_and_metadata(write):
    write(ALLERGIC, tags={"kind": "health", "by": "form"}, metadata={"a": 1, "b": 1})
    new = write(NOT_ALLERGIC, tags={"by": "chat"}, metadata={"b": 2})
    assert (new["tags"], new["metadata"]) == ({"kind": "health", "by": "chat"}, {"a": 1, "b": 2})


def test_inherited_tags_stay_within_the_limit(write):
    write(ALLERGIC, tags={f"k{n}": "old" for n in range(50)})
    tags = write(NOT_ALLERGIC, tags={"by": "chat"})["tags"]
    assert (len(tags), tags["by"]) == (50, "chat")


def test_a_named_memory_is_replaced_whatever_the_similarity(api, write, live):
    old = write("Prefers email")
    new = write("Moved to Porto", supersedes=old["id"])
    assert live() == ["Moved to Porto"]
    assert api.get(f"memories/{new['id']}/assertions")["data"][0]["declared"] is True


def test_only_a_live_memory_of_the_same_owner_can_be_named(api, store, write, live):
    def replace(memory_id, expect, **owner):
        body = {"memory_store_id": store.id, "content": "New", "supersedes": memory_id, **owner}
        return api.post("memories", body, expect=expect)

    anas = write("Prefers email", end_user="ana")
    replace(anas["id"], 400, end_user="ben")
    replace("mem_missing", 404)
    api.post(f"memories/{anas['id']}/retract")
    assert replace(anas["id"], 409, end_user="ana")["error"]["code"] == "MEMORY_ALREADY_INVALIDATED"
    assert live() == []


def test_thresholds_come_from_the_request_then_the_store(api, store, write):
    api.patch(f"memory-stores/{store.id}", {"duplicate_threshold": 1, "supersede_threshold": 0.999})
    write(ALLERGIC)
    assert write(NOT_ALLERGIC, supersede_threshold=0.9)["action"] == "superseded"
    assert write(ALLERGIC)["action"] == "created"


@pytest.mark.parametrize(
    "fields",
    [
        {"duplicate_threshold": 0.9},
        {"supersede_threshold": 0.95},
        {"supersede_threshold": -0.1},
        {"content": " \x00 "},
        {"content": "x" * 20_001},
        {"tags": {"system.by": "me"}},
        {"colour": "red"},
    ],
)
def test_a_bad_write_is_refused_and_leaves_no_line(api, store, fields):
    api.post("memories", {"memory_store_id": store.id, "content": "Fine", **fields}, expect=400)
    assert not Assertion.objects.exists()


def test_text_is_cleaned_only_of_what_cannot_be_stored(write, find):
    assert write("Uses ```sql``` 😀\x00 daily\ud800")["content"] == "Uses ```sql``` 😀 daily"
    assert find("sql") == ["Uses ```sql``` 😀 daily"]


def test_a_store_can_require_an_end_user(api, store, write):
    api.patch(f"memory-stores/{store.id}", {"require_end_user": True})
    refusal = api.post(
        "memories", {"memory_store_id": store.id, "content": "Hi", "tenant": "acme"}, expect=400
    )
    assert refusal["error"]["meta"]["missingFields"] == ["end_user"]
    assert write("Hi", end_user="ana")["action"] == "created"


def test_writes_match_within_exactly_one_owner(write):
    owners = [
        {},
        {"end_user": "ana"},
        {"end_user": "ben"},
        {"tenant": "acme"},
        {"tenant": "acme", "end_user": "ana"},
    ]
    assert {write(ALLERGIC, **owner)["action"] for owner in owners} == {"created"}


def test_going_back_to_an_earlier_value_makes_it_live_again(write, live):
    assert [write(text)["action"] for text in (ALLERGIC, NOT_ALLERGIC, ALLERGIC)][1:] == ["superseded"] * 2
    assert live() == [ALLERGIC]


def test_a_fact_from_an_old_turn_does_not_replace_a_later_one(actor, store, write, live, run_jobs):
    write(NOT_ALLERGIC)
    write_memory(
        actor=actor, store_id=store.id, fact=Fact(ALLERGIC, stated_at=clock.now() - timedelta(days=300))
    )
    run_jobs()
    assert live() == [NOT_ALLERGIC, ALLERGIC]
    assert store.conflicts.get().newer.content == NOT_ALLERGIC


def test_a_preview_decides_like_a_write_and_changes_nothing(store, write, live):
    assert preview_write(prepare_write(store, Fact(ALLERGIC))).outcome == "created"
    write(ALLERGIC)
    assert preview_write(prepare_write(store, Fact(NOT_ALLERGIC))).outcome == "superseded"
    assert live() == [ALLERGIC]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    "spellings", [["Invoices go to Dana"] * 8, [f"Invoices go to Dana{' .' * (n % 2)}" for n in range(8)]]
)
def test_eight_simultaneous_writes_leave_one_memory(actor, store, spellings):
    writes = [prepare_write(store, Fact(text)) for text in spellings]
    race(*(lambda write=write: commit_write(write, Origin.of_actor(actor)) for write in writes))
    assert store.memories.filter(invalidated_at=None).count() == 1
    assert store.assertions.count() == 8
    assert store.assertions.filter(outcome="created").count() == 1


@pytest.mark.django_db(transaction=True)
def test_simultaneous_corrections_form_one_chain(actor, store):
    facts = [Fact(f"The refund limit for Gold customers is ${n}00") for n in range(2, 8)]
    race(*(lambda fact=fact: write_memory(actor=actor, store_id=store.id, fact=fact) for fact in facts))
    successors = list(store.memories.values_list("superseded_by_id", flat=True))
    assert len(set(successors)) == len(successors) == 6
    assert store.partitions.get().size == 1
