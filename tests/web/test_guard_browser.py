"""Every edit form, with somebody else changing the same thing while it is open."""

from typing import NamedTuple

import pytest
from playwright.sync_api import expect

URL = "https://shop.example/hook"


class Case(NamedTuple):
    collection: str  # in the API
    created: dict
    page: str
    label: str  # the field that is typed in
    typed: str
    field: str  # its name in the API
    theirs: dict
    shown: str


def named(collection, created, page, theirs, shown):
    return Case(collection, {"name": "first", **created}, page, "Name", "mine", "name", theirs, shown)


CASES = {
    "agent": named("agents", {}, "agents/{}/edit", {"rule_writing": "off"}, "Off"),
    "tool": named("tools", {"type": "client"}, "tools/{}/edit", {"description": "Theirs."}, "Theirs."),
    "provider": named(
        "ai-providers",
        {"provider": "custom", "default_model": "small", "base_url": URL},
        "settings/providers/{}",
        {"default_model": "large"},
        "large",
    ),
    "space": named("spaces", {}, "wiki/spaces/{}/edit", {"scope": {"tenant": "acme"}}, "acme"),
    "store": named("memory-stores", {}, "memory/stores/{}/settings", {"description": "Theirs."}, "Theirs."),
    "webhook": Case(
        "webhooks",
        {"url": URL},
        "settings/webhooks/{}",
        "Address",
        f"{URL}2",
        "url",
        {"enabled": False},
        "Off",
    ),
}


def save(page):
    page.get_by_role("button", name="Save").click()


def their_change(page):
    return page.locator("section", has=page.get_by_role("heading", name="What changed")).locator("ins")


def type_while_they_change(page, api, url, label, typed, theirs, shown):
    page.get_by_label(label, exact=True).fill(typed)
    api.patch(url, theirs)
    save(page)
    expect(their_change(page)).to_have_text(shown)
    expect(page.get_by_label(label, exact=True)).to_have_value(typed)
    save(page)
    expect(page.locator(".toast")).to_contain_text("saved")
    saved = api.get(url)
    assert saved.items() >= theirs.items()
    return saved


@pytest.mark.parametrize("kind", CASES)
def test_their_change_is_shown_and_survives_the_second_save(open_page, owner, api, kind):
    case = CASES[kind]
    id = api.post(case.collection, case.created)["id"]
    page, url = open_page(owner, case.page.format(id)), f"{case.collection}/{id}"
    saved = type_while_they_change(page, api, url, case.label, case.typed, case.theirs, case.shown)
    assert saved[case.field] == case.typed


def test_project_settings(open_page, owner, api):
    page = open_page(owner, "settings")
    saved = type_while_they_change(page, api, api.base, "Name", "Mine", {"trace_retention_days": 7}, "7")
    assert saved["name"] == "Mine"


def test_a_memory_and_a_memory_rule(open_page, owner, api):
    store = api.post("memory-stores", {"name": "Facts"})["id"]
    id = api.post("memories", {"memory_store_id": store, "content": "Likes tea", "end_user": "ana"})["id"]
    page, theirs = open_page(owner, f"memory/memories/{id}/edit"), {"tags": {"kind": "taste"}}
    saved = type_while_they_change(page, api, f"memories/{id}", "Fact", "Likes rum", theirs, "kind: taste")
    assert saved["content"] == "Likes rum"

    id = api.post("memory-rules", {"memory_store_id": store, "on": "agents.generation.completed"})["id"]
    page, url = open_page(owner, f"memory/rules/{id}/edit"), f"memory-rules/{id}"
    type_while_they_change(page, api, url, "Instructions", "Find allergies.", {"enabled": False}, "Off")
    api.patch(url, {"prompt": "Keep everything."})
    page.get_by_role("button", name="Switch on").click()
    expect(their_change(page)).to_have_text("Keep everything.")
    assert api.get(url)["enabled"] is False
    page.get_by_role("button", name="Switch on").click()
    expect(page.locator(".toast")).to_contain_text("Switched on.")


def test_where_both_changed_a_field_the_form_says_whose_wins(open_page, owner, api, viewer):
    page = open_page(owner, f"settings/people/{viewer.user.pk}")
    page.get_by_role("radio", name="Reviewer").check()
    api.patch(f"members/{viewer.user.pk}", {"role": "admin"})
    save(page)
    expect(their_change(page)).to_have_text("Admin")
    expect(page.get_by_text("You both changed: Role.")).to_be_visible()
    expect(page.get_by_role("radio", name="Reviewer")).to_be_checked()


def test_ticks_that_two_people_add_to_one_list_are_both_kept(open_page, owner, api, agent):
    one, other = (api.post("memory-stores", {"name": name})["id"] for name in ("Orders", "Tastes"))
    page = open_page(owner, f"agents/{agent.id}/edit")
    page.get_by_role("checkbox", name="Orders").check()
    api.patch(f"agents/{agent.id}", {"knowledge_config": {"memory_store_ids": [other]}})
    save(page)
    expect(their_change(page)).to_have_text("Tastes")
    save(page)
    expect(page.locator(".toast")).to_contain_text("saved")
    assert set(api.get(f"agents/{agent.id}")["knowledge_config"]["memory_store_ids"]) == {one, other}


def test_a_secret_that_was_typed_is_asked_for_again(open_page, owner, api):
    id = api.post("secrets", {"name": "Key", "value": "old-value"})["id"]
    page = open_page(owner, f"settings/secrets/{id}")
    page.get_by_label("New value").fill("new-value")
    api.patch(f"secrets/{id}", {"name": "Shop key"})
    save(page)
    expect(page.get_by_text("Enter it again")).to_be_visible()
    assert "new-value" not in page.content()


def test_deleting_asks_again_about_what_has_changed(open_page, owner, api, agent):
    page = open_page(owner, f"agents/{agent.id}/delete")
    api.patch(f"agents/{agent.id}", {"role": "billing"})
    page.get_by_role("button", name="Delete").click()
    expect(their_change(page)).to_have_text("billing")
    page.get_by_role("button", name="Delete").click()
    expect(page.locator(".toast")).to_contain_text("Agent deleted.")


def test_what_was_typed_outlives_the_thing_that_it_was_for(open_page, owner, api, agent):
    page = open_page(owner, f"agents/{agent.id}/edit")
    page.get_by_label("Instructions").fill("An hour's work.")
    api.delete(f"agents/{agent.id}")
    save(page)
    expect(page.get_by_role("heading", name="This is no longer here")).to_be_visible()
    expect(page.locator("pre")).to_have_text("An hour's work.")


def test_a_form_that_is_pressed_again_while_it_loads_is_sent_once(open_page, member):
    page = open_page(member, "wiki/spaces/new")
    page.get_by_label("Name").fill("Handbook")
    times_sent = page.locator("main form").evaluate("""form => {
        let times = 0;
        form.addEventListener("submit", () => times++);
        for (const _ of [1, 2]) form.querySelector("button.primary").click();
        return times;
    }""")
    assert times_sent == 1
    expect(page.get_by_role("heading", name="Handbook")).to_be_visible()


def test_a_second_click_does_not_press_the_button_that_takes_the_place_of_the_first(open_page, api, member):
    rule = f"rules/{api.post('rules', {'text': 'Be brief.'})['id']}"
    page = open_page(member, rule)
    page.clock.install(time=0)
    page.clock.pause_at(60_000)
    with page.expect_navigation():
        page.get_by_role("button", name="Deactivate").click()
    page.clock.run_for(500)
    activate = page.get_by_role("button", name="Activate", exact=True)
    activate.click(force=True)
    expect(activate).to_be_disabled()
    assert api.get(rule)["status"] == "inactive"

    page.clock.run_for(600)
    activate.click()
    expect(page.get_by_text("The rule is now active.")).to_be_visible()
