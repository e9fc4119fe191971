from html import unescape

import pytest

from approvals.services.proposals import file_proposal
from naturali.agents.models import Agent
from naturali.plugin_host import files
from tests.plugin_host.test_who_acts import code_of

RULE = {"trigger": {"type": "always"}}


@pytest.fixture
def furnish(api, actor):
    """Gives an agent a store with a fact, a note and a proposal, all of which name it."""

    def furnish(agent):
        store = api.post("memory-stores", {"name": agent.name})["id"]
        api.patch(f"agents/{agent.id}", {"knowledge_config": {"memory_store_ids": [store]}})
        fact = f"Was refunded twice by {agent.name}"
        api.post("memories", {"memory_store_id": store, "content": fact, "end_user": "ana"})
        space = api.post("spaces", {"name": agent.name, "scope": {"agent_id": agent.id}})["id"]
        api.post("pages", {"space_id": space, "title": "Notes", "body": f"{agent.name} handles each refund."})
        proposed = RULE | {"action": f"Thank {agent.name}."}
        file_proposal(actor=actor, fields=proposed, agent=Agent.objects.get(pk=agent.id))
        return store, space

    return furnish


def found(ctx, query, **options):
    return sorted((hit.type, hit.text) for hit in ctx.memory.search(query, **options))


def test_a_request_reads_the_project_and_a_job_only_its_own(ctx, job, agent, furnish, write_rule, run_jobs):
    furnish(agent)
    furnish(own := job.agents.create(name="Own"))
    job.memory.rules.add(scope="agent", agent="Own", text="Check each refund.")
    write_rule("Refund slowly.", scope={"agent_id": own.id})
    run_jobs()

    its_own = [
        ("fact", "Was refunded twice by Own"),
        ("note", "Own handles each refund."),
        ("rule", "Check each refund."),
    ]
    others = [
        ("fact", "Was refunded twice by Support"),
        ("note", "Support handles each refund."),
        ("rule", "Refund slowly."),
    ]
    assert (found(job, "refund"), found(ctx, "refund")) == (its_own, sorted(its_own + others))
    assert [type for type, _ in found(ctx, "refund", limit=1)] == ["fact", "note", "rule"]
    assert {type for type, _ in found(ctx, "getting money back")} == {"fact", "note"}
    assert found(ctx, "volcano") == []

    for context, count in ((ctx, 2), (job, 1)):
        overview = context.memory.overview()
        counts = overview.agents, overview.rules, overview.notes, overview.facts
        assert (*counts, len(overview.pending_proposals)) == (count,) * 5
    assert [(each.text, each.agent) for each in overview.pending_proposals] == [("Thank Own.", "Own")]

    assert "slowly" not in job.memory.show("agent", "Own", "rules.md").content
    assert code_of(job.memory.show, "agent", "Support") == "not_found"
    assert code_of(job.memory.show, "project", "Shop") == "forbidden"


def test_nothing_of_another_project_is_read(enable, plugin, outsider, agent, furnish, write_rule):
    furnish(agent)
    write_rule("Refund slowly.")
    ctx = enable(plugin, outsider.actor).context(outsider.actor)
    assert (found(ctx, "refund"), ctx.memory.rules.list(), ctx.memory.overview().pending_proposals) == (
        [],
        [],
        [],
    )
    assert code_of(ctx.memory.show, "agent", "Support") == "not_found"


def test_an_agents_files_are_its_notes_rules_and_facts(ctx, add, api, agent, furnish, write_rule):
    _, space = furnish(agent)
    for title in ("Notes", "Rules", "../Café & 返品", "???"):
        api.post("pages", {"space_id": space, "title": title, "body": f"About {title}"})
    add(text="Ask first.\n- Then pay.", kind="decision")
    write_rule("For everybody.")
    write_rule("Switched off.", scope={"agent_id": agent.id}, status="inactive")

    notes = ["café-返品.md", "note.md", "notes-2.md", "notes.md", "rules-2.md"]
    assert ctx.memory.show("agent", "Support") == ["rules.md", "facts.md", *notes]
    note, rules, facts = (ctx.memory.show("agent", "Support", f"{n}.md") for n in ("notes", "rules", "facts"))
    assert (note.name, note.content) == ("notes.md", "Support handles each refund.")
    assert rules.content == "# Rules\n\n- Ask first. - Then pay. (decision)\n"
    assert "- Was refunded twice by Support (" in facts.content
    assert "end user ana" in facts.content


def test_a_projects_files_leave_out_its_agents_notes_and_rules(ctx, add, api, agent, furnish, write_rule):
    furnish(agent)
    add()
    write_rule("For everybody.")
    api.post(
        "pages", {"space_id": api.post("spaces", {"name": "All"})["id"], "title": "Hours", "body": "9-5"}
    )
    assert ctx.memory.show("project", "Shop") == ["rules.md", "facts.md", "hours.md"]
    assert ctx.memory.show("project", "Shop", "rules.md").content == "# Rules\n\n- For everybody. (pitfall)\n"
    assert "refunded twice" in ctx.memory.show("project", "Shop", "facts.md").content


def test_facts_follow_what_the_agent_recalls_and_say_when_they_are_cut(ctx, api, agent, monkeypatch):
    store = api.post("memory-stores", {"name": "Shared"})["id"]
    for content, team in (("The shop opens at nine", "a"), ("Parcels go by rail", "b")):
        api.post("memories", {"memory_store_id": store, "content": content, "tags": {"team": team}})

    def facts(config):
        api.patch(f"agents/{agent.id}", {"knowledge_config": config})
        return ctx.memory.show("agent", "Support", "facts.md").content

    assert "None yet." in facts(None)
    assert [word in facts({"tags": {"team": "a"}}) for word in ("nine", "rail")] == [True, False]
    monkeypatch.setattr(files, "MAX_FACTS", 1)
    assert "the newest 1 of 2 facts" in facts({"write_memory_store_id": store})


def test_the_agents_page_shows_the_same_files(ctx, add, agent, furnish, viewer, outsider):
    furnish(agent)
    add(text="Say <b>hello</b>.")
    url = f"/p/{agent.project_id}/agents/{agent.id}"
    listing = viewer.client.get(url).text
    for name in ctx.memory.show("agent", "Support"):
        assert f'href="{url}/files/{name}"' in listing
        page = viewer.client.get(f"{url}/files/{name}").text
        assert ctx.memory.show("agent", "Support", name).content.strip() in unescape(page)
        assert "<b>" not in page
    assert viewer.client.get(f"{url}/files/other.md").status_code == 404
    assert outsider.client.get(f"{url}/files/rules.md").status_code == 404
