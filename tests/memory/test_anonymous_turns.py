"""What a turn with no end user teaches stays in its conversation, unless the store shares it."""

import json

import pytest

from memory import recall
from naturali.plugin_host.holdings import Holdings
from naturali.turns.replay import replay_turn
from naturali.turns.services.deleting import delete_turns
from tests.memory.conftest import assert_indexed

ADDRESS = "Lives at 2 Fir Lane"
ALLERGIC, NOT_ALLERGIC = "Customer is allergic to peanuts", "Customer is not allergic to peanuts"


@pytest.fixture
def teach(agent, store, play):
    """A turn in which the agent saves this fact."""
    agent.knowledge_config = {"memory_store_ids": [store.id], "write_memory_store_id": store.id}
    agent.save()

    def teach(fact, **who):
        played = play(fact, **who)
        assert "memoryId" in played.gate("write_memory", {"content": fact}).result
        return played.reply()

    return teach


@pytest.fixture
def recalled(play):
    return lambda **who: sorted(hit["content"] for hit in recall.recalled_in(play("Hi", **who).generation))


@pytest.fixture
def share(api, store, run_jobs):
    def share(on):
        api.patch(f"memory-stores/{store.id}", {"share_anonymous_turns": on})
        run_jobs()
        assert_indexed(store)

    return share


@pytest.mark.parametrize("who", [{}, {"tenant": "acme"}, {"conversation": "a"}])
def test_it_is_stored_and_listed_but_nobody_else_recalls_it(api, actor, store, teach, recalled, find, who):
    turn = teach(ADDRESS, **who)
    (listed,) = api.get(f"memories?memory_store_id={store.id}")["data"]
    assert (listed["content"], listed["private_to"]) == (ADDRESS, turn.conversation_id or turn.id)
    for reader in ({}, {"tenant": "acme"}, {"end_user": "ben"}, {"end_user": "ben", "tenant": "acme"}):
        assert recalled(**reader) == recalled(**reader, conversation=str(reader)) == []
        assert find("Fir Lane", **reader) == find("", memory_store_ids=[store.id], **reader) == []
    assert not Holdings.seen_by(actor).facts


def test_a_memory_rules_facts_are_private_too(api, store, play, endpoint, run_jobs, teach, recalled):
    endpoint.answer = {"facts": [ADDRESS]}
    tool = api.post("tools", {"name": "extract", "execute": {"url": endpoint.url}})["id"]
    api.post(
        "memory-rules", {"memory_store_id": store.id, "on": "agents.generation.completed", "tool_id": tool}
    )
    play(conversation="a").reply()
    run_jobs()
    assert (recalled(conversation="a"), recalled(conversation="b")) == ([ADDRESS], [])


def test_its_own_conversation_recalls_it_also_once_it_has_an_end_user(actor, teach, recalled, find):
    turn = teach(ADDRESS, conversation="a")
    assert (
        recalled(conversation="a") == recalled(conversation="a", end_user="ana", tenant="acme") == [ADDRESS]
    )
    assert recalled(end_user="ana", tenant="acme") == []
    assert (
        find("lane", conversation_id="a") == find("lane", conversation_id=turn.conversation_id) == [ADDRESS]
    )
    assert len(recall.recalled_in(replay_turn(actor=actor, generation_id=turn.id))) == 1


def test_it_stays_private_when_its_conversation_and_trace_are_gone(api, teach, recalled, share):
    turn = teach(ADDRESS, conversation="a")
    api.delete(f"conversations/{turn.conversation_id}")
    delete_turns(project_id=turn.project_id, generation_ids=[turn.id])
    share(True)
    share(False)
    assert recalled() == recalled(conversation="a") == []


def test_conversations_never_skip_replace_or_contradict_each_other(store, write, teach, recalled, run_jobs):
    write(ALLERGIC)
    for conversation, fact in zip(
        "abcd", [ALLERGIC, NOT_ALLERGIC, "Plan is Basic", "Plan is Pro"], strict=True
    ):
        teach(fact, conversation=conversation)
    run_jobs()
    assert set(store.assertions.values_list("outcome", flat=True)) == {"created"}
    assert not store.conflicts.exists()
    teach(ALLERGIC, conversation="b")
    assert recalled(conversation="b") == [ALLERGIC, ALLERGIC]


def test_a_person_corrects_it_without_publishing_it(store, teach, write, recalled):
    teach(ADDRESS, conversation="a")
    write("Lives at 3 Fir Lane", supersedes=store.memories.get().id)
    assert (recalled(conversation="a"), recalled()) == (["Lives at 3 Fir Lane"], [])


def test_a_sharing_store_is_one_memory_within_each_tenant(teach, recalled, share):
    for conversation in "ab":
        teach(ALLERGIC, conversation=conversation)
    teach(ADDRESS, tenant="acme")
    share(True)
    assert recalled() == [ALLERGIC]
    teach(NOT_ALLERGIC)
    assert recalled(tenant="globex") == [NOT_ALLERGIC]
    assert recalled(tenant="acme") == [NOT_ALLERGIC, ADDRESS]
    share(False)
    assert recalled(conversation="a") == recalled(conversation="b") == [ALLERGIC]
    assert recalled(tenant="acme") == []


def test_ending_the_sharing_gives_everyone_their_own_back(store, teach, write, recalled, share, run_jobs):
    share(True)
    write(ALLERGIC)
    teach(NOT_ALLERGIC, conversation="a")
    teach("Plan is Basic", conversation="b")
    teach("Plan is Pro", conversation="c")
    teach("Plan is Pro", conversation="d")
    teach("The shop opens at nine")
    write("The shop opens at nine")
    run_jobs()
    assert store.conflicts.count() == 1
    share(False)
    shared = [ALLERGIC, "The shop opens at nine"]
    assert recalled() == shared
    for conversation, own in zip("abcd", [NOT_ALLERGIC, "Plan is Basic", *["Plan is Pro"] * 2], strict=True):
        assert recalled(conversation=conversation) == sorted([*shared, own])
    assert not store.conflicts.exists()


@pytest.mark.parametrize("was_shared", [False, True])
@pytest.mark.parametrize("left_out", [(), ("private_to", "anonymous_source")])
def test_an_import_does_not_publish_it(api, store, teach, write, find, share, was_shared, left_out):
    """An export of an earlier version has neither field."""
    share(was_shared)
    teach(ADDRESS, conversation="a")
    write("The shop is in Elm Lane")
    lines = b"".join(api.send("GET", f"memory-stores/{store.id}/export").streaming_content).splitlines()
    rows = [
        {name: value for name, value in json.loads(line).items() if name not in left_out} for line in lines
    ]
    copy = api.post("memory-stores", {"name": "Copy"})["id"]
    api.post(f"memory-stores/{copy}/import", {"content": json.dumps(rows)})
    assert find("lane", memory_store_ids=[copy]) == ["The shop is in Elm Lane"]
    assert ADDRESS in find("lane", memory_store_ids=[copy], conversation_id="a")


def test_the_page_says_why_facts_are_not_recalled_and_its_form_can_share_them(member, project, store, teach):
    url = f"/p/{project.id}/memory/stores/{store.id}"
    teach(ADDRESS)
    page = member.client.get(url).text
    assert all(words in page for words in (ADDRESS, "1 fact is not recalled", "Its own conversation only"))
    assert "for just one person or team?" in member.client.get(f"{url}/settings").text
    member.client.post(f"{url}/settings", {"name": "Mine", "share_anonymous_turns": "True"})
    assert "not recalled" not in member.client.get(url).text
