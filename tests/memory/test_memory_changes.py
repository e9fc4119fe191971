import pytest

from memory.models import Assertion, Memory, Passage
from memory.services.memories import update_memory
from naturali.agents.services.agents import create_agent
from naturali.core.errors import Conflict
from tests.support.concurrency import race


def test_an_edit_is_a_new_version_that_search_and_the_history_follow(api, write, find):
    memory = write("Lives in Lisbon", tags={"kind": "home"})
    edited = api.put(f"memories/{memory['id']}", {"content": "Lives in Porto", "expected_version": 1})
    assert (edited["version"], edited["tags"]) == (2, {"kind": "home"})
    assert find("Lisbon") == ["Lives in Porto"]
    history = api.get(f"memories/{memory['id']}/assertions")["data"]
    assert [(line["outcome"], line["content"]) for line in history] == [
        ("created", "Lives in Lisbon"),
        ("edited", "Lives in Porto"),
    ]


def test_a_stale_version_is_refused_by_every_write(api, write):
    path = f"memories/{write('Lives in Lisbon', tags={'a': 'b'})['id']}"
    assert api.put(path, {"tags": None}, headers={"If-Match": '"1"'})["tags"] == {}
    assert (
        api.put(path, {"content": "x", "expected_version": 1}, expect=409)["error"]["code"]
        == "VERSION_CONFLICT"
    )
    api.post(f"{path}/retract", headers={"If-Match": "1"}, expect=409)
    api.delete(path, headers={"If-Match": 'W/"1"'}, expect=409)
    api.delete(path, headers={"If-Match": "soon"}, expect=400)


@pytest.mark.django_db(transaction=True)
def test_one_of_two_simultaneous_edits_wins(actor, write):
    id = write("Lives in Lisbon")["id"]

    def edit(text):
        return lambda: update_memory(actor=actor, memory_id=id, fields={"content": text}, expected_version=1)

    assert {type(result) for result in race(edit("Lives in Porto"), edit("Lives in Faro"))} == {
        Memory,
        Conflict,
    }
    assert Passage.objects.get().text == Memory.objects.get().content


def test_a_retracted_memory_leaves_search_and_keeps_its_history(api, store, write, find):
    path = f"memories/{write('Lives in Lisbon')['id']}"
    assert api.post(f"{path}/retract")["invalidated_at"]
    assert api.post(f"{path}/retract", expect=409)["error"]["code"] == "MEMORY_ALREADY_INVALIDATED"
    assert find("Lisbon") == []
    assert api.get(f"memories?memory_store_id={store.id}")["total"] == 0
    assert api.get(f"memories?memory_store_id={store.id}&include_invalidated=true")["total"] == 1
    assert [line["outcome"] for line in api.get(f"{path}/assertions")["data"]] == ["created", "retracted"]
    assert write("Lives in Lisbon")["action"] == "created"


def test_deleting_a_memory_keeps_the_ledger(api, write, find):
    api.delete(f"memories/{write('Lives in Lisbon')['id']}", expect=204)
    assert find("Lisbon") == []
    assert Assertion.objects.get().memory_id is None


def test_lists_filter_by_tags_as_plain_text(api, store, write):
    write("Lives in Lisbon", tags={"0": "true", "a__b": "x:y"}, end_user="ana")
    write("Owns a bicycle", tags={"0": "false"})
    for query in ("tags=0:true&tags=a__b:x:y", "end_user=ana"):
        listed = api.get(f"memories?memory_store_id={store.id}&{query}")["data"]
        assert [memory["content"] for memory in listed] == ["Lives in Lisbon"]


def test_a_store_checks_its_thresholds_as_they_would_stand(api):
    store = api.post("memory-stores", {"name": "Notes", "tags": {"team": "eu"}}, expect=201)
    assert (store["duplicate_threshold"], store["description"], store["require_end_user"]) == (
        None,
        None,
        False,
    )
    path = f"memory-stores/{store['id']}"
    api.put(path, {"duplicate_threshold": 0.8}, expect=400)
    api.put(path, {"duplicate_threshold": 0.8, "supersede_threshold": 0.7})
    api.patch(path, {"supersede_threshold": None}, expect=400)
    assert api.get("memory-stores?tags=team:eu")["total"] == 1
    assert api.get("memory-stores?tags=team:us")["total"] == 0


def test_deleting_a_store_removes_its_contents_and_frees_its_agents(api, actor, store, write, find):
    config = {"memory_store_ids": [store.id], "write_memory_store_id": store.id}
    agent = create_agent(actor=actor, fields={"name": "Reader", "knowledge_config": config})
    write("Can be phoned at home on weekdays")
    write("Cannot be phoned at home on weekdays")
    api.delete(f"memory-stores/{store.id}")
    agent.refresh_from_db()
    assert agent.knowledge == {"memory_store_ids": []}
    assert find("phoned") == []
    assert not Assertion.objects.exists()


def test_guests_only_read_and_outsiders_see_nothing(store, write, reviewer, outsider):
    path = f"memories/{write('Lives in Lisbon')['id']}"
    body = {"memory_store_id": store.id, "content": "Lives in Porto"}
    assert reviewer.api.get(path)["content"] == "Lives in Lisbon"
    reviewer.api.post("memories", body, expect=403)
    reviewer.api.post(f"{path}/retract", expect=403)
    outsider.api.get(path, expect=404)
    outsider.api.post("memories", body, expect=404)
    outsider.api.post("knowledge/search", {"query": "Lisbon", "memory_store_ids": [store.id]}, expect=404)
    assert outsider.api.post("knowledge/search", {"query": "Lisbon"})["results"] == []
