import re
from collections import Counter

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from playwright.sync_api import expect

from memory.models import Memory, MemoryConflict, MemoryStore, Owner
from memory.services.rules import create_memory_rule
from memory.services.stores import create_store
from memory.services.writing import Fact, write_memory
from naturali.api import slots
from tests.support.http import Raw

EMAIL = "Customer prefers email"
RULE_FORM = {"sources": "all", "handler": "extractor", "enabled": "on"}


@pytest.fixture
def url(project):
    return lambda name, *rows: reverse(f"memory:{name}", args=[project.id, *(row.pk for row in rows)])


@pytest.fixture
def write(actor, store):
    def write(content, end_user="ana", **options):
        fact = Fact(content, Owner(end_user=end_user), **options)
        return write_memory(actor=actor, store_id=store.id, fact=fact).memory

    return write


@pytest.fixture
def conflict(store, write):
    older, newer = write("Prefers email"), write("Prefers phone calls")
    return MemoryConflict.objects.create(
        project_id=store.project_id, store=store, older=older, newer=newer, reason="They differ."
    )


def text(response):
    return response.content.decode()


def test_a_new_store_shares_nothing_from_anonymous_turns_unless_asked(member, url):
    fields = {"name": "Customers", "tags": "team: support\r\n"}
    refused = member.client.post(
        url("store-new"), fields | {"require_end_user": "True", "duplicate_threshold": 0.5}
    )
    assert "must be lower" in text(refused)
    member.client.post(url("store-new"), fields | {"require_end_user": "True"})
    store = MemoryStore.objects.get()
    assert (store.require_end_user, store.tags) == (True, {"team": "support"})
    assert store.share_anonymous_turns is False
    assert re.search(r'value="True"[^>]* checked', text(member.client.get(url("store-edit", store))))


def test_a_memory_is_added_edited_and_retracted(member, url, store, kept):
    member.client.post(url("memory-new", store), {"content": "Likes <b>tea</b>", "end_user": "ana"})
    memory = store.memories.get()
    seen = member.client.get(url("memory-edit", memory)).context["form"].seen
    member.client.post(url("memory-edit", memory), {"content": "Likes green tea", "seen": seen})
    stale = member.client.post(url("memory-edit", memory), {"content": "Likes coffee", "seen": seen})
    assert stale.status_code == 409
    assert "Likes coffee" in text(stale)
    assert kept() == ["Likes green tea"]
    page = text(member.client.post(url("memory-retract", memory), follow=True))
    assert kept() == []
    assert all(words in page for words in ("Likes &lt;b&gt;tea", "Edited", "Retracted"))


def test_editing_a_fact_leaves_tags_that_the_form_cannot_spell(member, url, write):
    memory = write("Likes tea", tags={"crm:id": "7"})
    member.client.post(
        url("memory-edit", memory), {"content": "Likes cake", "tags": "crm:id: 7", "version": 1}
    )
    memory.refresh_from_db()
    assert (memory.content, memory.tags) == ("Likes cake", {"crm:id": "7"})


def test_memories_are_searched_by_meaning_owner_and_state(viewer, url, store, write):
    old = write("Lives in Évry")
    write("Lives in Paris", supersedes=old.id), write("Is allergic to peanuts"), write("Owns a dog", "ben")

    def found(**query):
        response = viewer.client.get(url("store", store), query, headers={"HX-Request": "true"})
        assert "<html" not in text(response)
        return [memory.content for memory in response.context["memories"]]

    assert found() == ["Owns a dog", "Is allergic to peanuts", "Lives in Paris"]
    assert found(q="food intolerance")[0] == "Is allergic to peanuts"
    assert found(end_user="ben") == ["Owns a dog"]
    assert found(retired="true", q="évry lives") == ["Lives in Évry"]
    assert found(end_user="carl", q='"a" OR (b* -') == []


def test_an_export_is_imported_into_another_store(member, actor, url, store, write):
    write("客户住在上海")
    exported = b"".join(member.client.get(url("store-export", store)).streaming_content)
    other = create_store(actor=actor, fields={"name": "Copy"})
    broken = member.client.post(
        url("store-import", other), {"content": SimpleUploadedFile("a", exported + b"{")}
    )
    assert "Line 2" in text(broken)
    member.client.post(url("store-import", other), {"content": SimpleUploadedFile("a", exported)})
    assert list(other.memories.values_list("content", "end_user")) == [("客户住在上海", "ana")]


def test_a_dry_run_and_an_import_are_refused_on_a_busy_server(member, url, store, finish, monkeypatch):
    trial = RULE_FORM | {"dry_run": "", "generation": finish().id}
    monkeypatch.setattr(slots, "_taken", Counter(others=10_000))
    assert member.client.post(url("rule-new", store), trial).status_code == 429
    upload = {"content": SimpleUploadedFile("a", b'{"content": "Hi"}')}
    assert member.client.post(url("store-import", store), upload).status_code == 429
    member.api.post(f"memory-stores/{store.id}/import", {"content": '{"content": "Hi"}'}, expect=429)


def test_a_conflict_is_settled_once_and_can_be_reopened(member, url, store, conflict, kept):
    assert "Keep only the newer" in text(member.client.get(url("conflicts")))
    member.client.post(url("conflict-resolve", conflict), {"keep": "newer"})
    late = member.client.post(
        url("conflict-resolve", conflict), {"keep": "older", "store": store.id}, follow=True
    )
    assert "already settled" in text(late)
    assert kept() == ["Prefers phone calls"]
    assert "Member kept the newer" in text(
        member.client.get(url("store-conflicts", store), {"status": "resolved"})
    )
    member.client.post(url("conflict-reopen", conflict))
    assert len(kept()) == 2


def test_a_failure_is_shown_and_run_again(
    member, url, store, add_rule, tool, endpoint, finish, run_jobs, kept
):
    rule, endpoint.answer = add_rule(tool_id=tool.id), Raw("Down", 503)
    turn = finish()
    assert "1 failed run" in text(member.client.get(url("stores")))
    assert "find_facts answered 503" in text(member.client.get(url("rules", store)))
    endpoint.answer = [EMAIL]
    member.client.post(url("rule-retry", rule), {"generation": turn.id})
    run_jobs()
    assert kept() == [EMAIL]
    assert "1 new" in text(member.client.get(url("rule", rule)))


def test_a_memory_shows_its_turn_and_the_trace_shows_the_memory(member, url, store, add_rule, tool, finish):
    add_rule(tool_id=tool.id)
    turn = finish("Write to me, never phone.")
    memory = store.memories.get()
    assert "Write to me, never phone." in text(member.client.get(url("memory", memory)))
    trace = reverse("traces:detail", args=[turn.project_id, turn.trace_id])
    assert url("memory", memory) in text(member.client.get(trace, {"step": turn.steps.count() - 1}))


@pytest.mark.parametrize("kind", ["rule", "turn"])
def test_writes_are_undone_only_after_asking(member, url, add_rule, tool, finish, kept, kind):
    rows = {"rule": add_rule(tool_id=tool.id), "turn": finish()}
    member.client.get(url(f"{kind}-undo", rows[kind]))
    assert kept() == [EMAIL]
    assert "1 retracted" in text(member.client.post(url(f"{kind}-undo", rows[kind]), follow=True))
    assert kept() == []


def test_the_rule_form_keeps_only_the_chosen_handlers_fields(member, url, store, tool, agent):
    fields = RULE_FORM | {"prompt": "Find sizes.", "tool": tool.id, "preset_parameters": "{"}
    member.client.post(url("rule-new", store), fields | {"on": "conversations.message.generated"})
    rule = store.rules.get()
    assert (rule.prompt, rule.tool, rule.on) == ("Find sizes.", None, "agents.generation.completed")
    fields |= {"handler": "tool", "sources": "some"}
    refused = member.client.post(url("rule-edit", rule), fields)
    assert refused.context["form"].errors.keys() == {"preset_parameters", "source_agents"}
    member.client.post(url("rule-edit", rule), fields | {"preset_parameters": "", "source_agents": agent.id})
    rule = store.rules.get()
    assert (rule.prompt, rule.tool, rule.source_agent_ids) == ("", tool, [agent.id])


def test_a_rule_is_switched_off_and_deleted(member, url, store, rule):
    member.client.post(url("rule-switch", rule), {"enabled": "false"})
    assert not store.rules.get().enabled
    member.client.post(url("rule-delete", rule))
    assert not store.rules.exists()


def test_viewers_read_and_change_nothing(viewer, outsider, url, store, rule, conflict):
    memory = conflict.newer
    for page in [
        url("stores"),
        url("rule", rule),
        url("memory", memory),
        url("ledger", store),
        url("conflicts"),
    ]:
        assert 'method="post" action="' + url("rule-switch", rule) not in text(viewer.client.get(page))
        assert (viewer.client.get(page).status_code, outsider.client.get(page).status_code) == (200, 404)
    changes = {
        store: ["store-edit", "store-delete", "store-import", "memory-new", "rule-new"],
        rule: ["rule-edit", "rule-switch", "rule-retry", "rule-undo", "rule-delete"],
        memory: ["memory-edit", "memory-retract", "memory-delete"],
        conflict: ["conflict-resolve", "conflict-reopen"],
    }
    assert {
        viewer.client.post(url(name, row)).status_code for row, names in changes.items() for name in names
    } == {403}


def test_lists_take_as_many_queries_for_fifty_rows_as_for_two(
    owner, actor, agent, url, store, add_rule, tool, endpoint, finish, count_queries
):
    rule, endpoint.answer = (
        add_rule(tool_id=tool.id),
        lambda request: [f"Order {len(endpoint.received)} was late", EMAIL],
    )

    def grow(rows):
        for _ in range(rows):
            finish()
            create_store(actor=actor, fields={"name": "More"})
            idle = {"tool_id": tool.id, "source_agent_ids": [agent.id], "enabled": False}
            create_memory_rule(actor=actor, store_id=store.id, fields=idle)
            first, *_, last = Memory.objects.order_by("created_at")
            MemoryConflict.objects.get_or_create(project=store.project, store=store, older=first, newer=last)

    grow(2)
    pages = [
        url("stores"),
        url("conflicts"),
        url("rule", rule),
        url("memory", store.memories.get(content=EMAIL)),
    ]
    pages += [url(name, store) for name in ("store", "rules", "ledger", "rule-new")]
    few = {page: count_queries(owner, page) for page in pages}
    grow(48)
    assert {page: count_queries(owner, page) for page in pages} == few


def test_a_rule_is_tried_and_saved_in_a_browser(open_page, member, url, store, tool, finish):
    finish("Write to me, never phone.")
    page = open_page(member, url("rule-new", store))
    expect(page.get_by_label("Instructions")).to_be_visible()
    expect(page.get_by_label("Extra input")).to_be_hidden()
    page.get_by_role("radio", name="A tool").check()
    expect(page.get_by_label("Instructions")).to_be_hidden()
    page.get_by_role("button", name="Dry run").click()
    expect(page.locator("#dry-run")).to_contain_text("Choose the tool")
    page.get_by_label("Tool", exact=True).select_option(label="find_facts")
    page.get_by_role("button", name="Dry run").click()
    expect(page.locator("#dry-run")).to_contain_text(EMAIL)
    assert not (store.rules.exists() or store.memories.exists())
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("find_facts")
    assert store.rules.get().tool == tool
