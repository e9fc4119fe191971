"""A fact is found by the tags of everyone who stated it."""

import pytest

BILLING, CONTACT, SALES = {"team": "billing"}, {"topic": "contact"}, {"team": "sales"}


@pytest.mark.parametrize("again", ["Prefers email", "Prefers  Email"])
def test_a_repeat_adds_its_tags_and_metadata(write, find, again):
    write("Prefers email", tags=BILLING, metadata={"a": 1})
    repeat = write(again, tags=CONTACT, metadata={"b": 2})
    assert (repeat["action"], repeat["metadata"]) == ("skipped", {"a": 1, "b": 2})
    assert find("email", tags=BILLING) == find("email", tags=CONTACT) == ["Prefers email"]


@pytest.mark.parametrize("tags", [SALES, {f"k{n}": "v" for n in range(50)}])
def test_tags_that_one_memory_cannot_hold_get_a_second(store, write, find, run_jobs, tags):
    actions = [write("Prefers email", tags=each)["action"] for each in (BILLING, tags, tags, BILLING)]
    run_jobs()
    assert actions == ["created", "created", "skipped", "skipped"]
    assert find("email", tags=BILLING) == find("email", tags=tags) == ["Prefers email"]
    assert not store.conflicts.exists()


def test_the_memory_kept_in_a_conflict_has_the_others_tags_until_that_is_undone(
    api, store, write, find, run_jobs
):
    write("Plan is Basic", tags=BILLING)
    write("Plan is Pro", tags=CONTACT)
    run_jobs()
    path = f"memory-conflicts/{store.conflicts.get().id}"
    api.post(f"{path}/resolve", {"keep": "newer"})
    assert find("plan", tags=BILLING) == ["Plan is Pro"]
    api.post(f"{path}/reopen")
    assert find("plan", tags=BILLING) == ["Plan is Basic"]
