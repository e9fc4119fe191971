from dataclasses import replace

import pytest
from django.db import transaction

from approvals.services.proposals import file_proposal
from approvals.services.synthesis import SOURCE as SYNTHESIS
from naturali.core.actor import Actor
from naturali.jobs.outbox import run_due
from naturali.plugin import Plugin, PluginCallerError, RuleEvent
from naturali.plugin_host.models import PluginFailure
from wiki.services.rules import create_rule, delete_rule

ADDED, REMOVED = "memory_rule_added", "memory_rule_removed"
RULE = {"trigger": {"type": "always"}, "action": "Be kind."}


def listen(plugin):
    events = []
    for name in (ADDED, REMOVED):
        plugin.setup(lambda ctx, name=name: ctx.events.on(name, lambda ctx, event: events.append(event)))
    return events


@pytest.fixture(autouse=True)
def heard(plugin, run_jobs):
    """`heard()`: the events since it was last called."""
    events = listen(plugin)

    def heard():
        events.clear()
        run_jobs()
        return list(events)

    return heard


def test_a_plugin_hears_of_its_own_changes(add, ctx, heard):
    rule = add()
    ctx.memory.rules.rm(rule.id)
    assert heard() == [RuleEvent(ADDED, rule, "plugin"), RuleEvent(REMOVED, rule, "plugin")]


def test_a_removal_carries_the_rule_as_it_was_and_who_acted(add, api, member, agent, heard):
    by_api, by_page, by_agent = (add(text=text) for text in ("One.", "Two.", "Three."))
    heard()
    api.patch(f"rules/{by_api.id}", {"action": "Edited."})
    api.delete(f"rules/{by_api.id}")
    member.client.post(f"/p/{member.project.id}/rules/{by_page.id}/delete")
    delete_rule(actor=Actor("agent", agent.id, agent.name, agent.project_id, "member"), rule_id=by_agent.id)
    assert heard() == [
        RuleEvent(REMOVED, replace(by_api, text="Edited."), "user"),
        RuleEvent(REMOVED, by_page, "user"),
        RuleEvent(REMOVED, by_agent, "agent"),
    ]


def test_a_change_that_is_rolled_back_sends_nothing(enable, plugin, actor, run_jobs):
    events = listen(plugin)
    rules = enable(plugin).context(actor).memory.rules
    with transaction.atomic():
        rules.add(scope="project", project="Shop", text="Hi.")
        transaction.set_rollback(True)
    run_jobs()
    assert events == []


def test_the_rules_of_others_send_nothing(acme, enable, actor, api, write_rule, heard):
    other = enable(Plugin({"id": "acme-2", "apiVersion": 10, "permissions": ["memory:write"]}))
    theirs = other.context(actor).memory.rules.add(scope="project", project="Shop", text="Hi.")
    for id in (theirs.id, write_rule()["id"]):
        api.delete(f"rules/{id}")
    assert heard() == []


def test_proposals_and_the_synthesis_send_nothing(job, actor, api, heard):
    fields = RULE | {"scope": {"agent_id": job.agents.create(name="Own").id}}
    api.post(f"approvals/{file_proposal(actor=actor, fields=fields).id}/approve")
    create_rule(actor=Actor.system(actor.project_id), fields=fields | {"action": "Nod."}, source=SYNTHESIS)
    assert (api.get("rules")["total"], heard()) == (2, [])


def test_changes_of_status_send_nothing(add, api, agent, heard):
    first, _ = add(), add(text="Another.")
    heard()
    for status in ("inactive", "active"):
        api.patch(f"rules/{first.id}", {"status": status})
    api.post(f"rules/{first.id}/supersede", RULE)
    api.delete(f"agents/{agent.id}")
    assert heard() == []


def test_a_disabled_plugin_hears_nothing(add, api, heard):
    rule = add()
    api.patch("plugins/acme", {"enabled": False})
    api.delete(f"rules/{rule.id}")
    assert heard() == []


@pytest.mark.parametrize("only", ["events:subscribe", "memory:read"])
def test_subscribing_needs_both_permissions(install, only):
    plugin = Plugin({"id": "half", "apiVersion": 10, "permissions": [only, "memory:write"]})
    listen(plugin)
    with pytest.raises(PluginCallerError, match="does not ask for"):
        install(plugin)


def test_an_upgrade_hears_nothing_until_an_admin_allows_it(enable, install, plugin, actor, api, heard):
    older = enable(Plugin({"id": "acme", "apiVersion": 10, "permissions": ["memory:write", "memory:read"]}))
    rule = older.context(actor).memory.rules.add(scope="project", project="Shop", text="Hi.")
    install(plugin)
    api.delete(f"rules/{rule.id}")
    assert heard() == []


def test_a_handler_acts_as_a_job_and_its_failure_stops_nothing(enable, plugin, actor, write_rule):
    seen = []
    plugin.setup(lambda ctx: ctx.events.on(ADDED, lambda ctx, event: 1 / 0))
    plugin.setup(lambda ctx: ctx.events.on(ADDED, lambda ctx, event: seen.append(ctx.memory.rules.list())))
    write_rule()
    rule = enable(plugin).context(actor).memory.rules.add(scope="project", project="Shop", text="Hi.")
    run_due()
    assert seen == [[rule]]
    assert {failure.error for failure in PluginFailure.objects.all()} == {
        "ZeroDivisionError: division by zero"
    }
