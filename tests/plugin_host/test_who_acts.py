from itertools import combinations

import pytest
from django.db import transaction

from naturali.agents.models import Agent
from naturali.plugin import Plugin, PluginCallerError, PluginMemoryError
from naturali.plugin_host.manifest import PERMISSIONS
from naturali.projects.models import AuditEvent, Membership
from naturali.projects.selectors.projects import user_actor
from naturali.projects.services.projects import create_project
from wiki.models import ProceduralRule

READERS = {"viewer", "reviewer", "member", "superadmin", "job"}
WRITERS = {"member", "superadmin", "job"}
NEW = {"scope": "agent", "agent": "Own", "text": "Be brief."}
# Each call is true if it did its work. `id` is a rule that the plugin wrote for its own agent.
OPERATIONS = {
    "rules.add": ("memory:write", WRITERS, lambda ctx, id: ctx.memory.rules.add(**NEW).mine),
    "rules.rm": ("memory:write", WRITERS, lambda ctx, id: ctx.memory.rules.rm(id) or is_gone(id)),
    "rules.list": ("memory:read", READERS, lambda ctx, id: ctx.memory.rules.list(agent="Own")[0].id == id),
    "search": ("memory:read", READERS, lambda ctx, id: ctx.memory.search("refund")[0].id == id),
    "overview": ("memory:read", READERS, lambda ctx, id: ctx.memory.overview().rules == 1),
    "show": ("memory:read", READERS, lambda ctx, id: "rules.md" in ctx.memory.show("agent", "Own")),
    "show a file": (
        "memory:read",
        READERS,
        lambda ctx, id: "refund" in ctx.memory.show("agent", "Own", "rules.md").content,
    ),
    "agents.create": ("agents:write", WRITERS, lambda ctx, id: ctx.agents.create(name="Second").id),
    "agents.list": ("agents:write", WRITERS, lambda ctx, id: ctx.agents.list()[0].name == "Own"),
}
MANIFESTS = [list(each) for size in range(len(PERMISSIONS) + 1) for each in combinations(PERMISSIONS, size)]


def is_gone(rule_id):
    return not ProceduralRule.objects.filter(pk=rule_id).exists()


def code_of(call, *arguments, **fields):
    with pytest.raises(PluginMemoryError) as caught:
        call(*arguments, **fields)
    return caught.value.code


@pytest.mark.parametrize("caller", ["anonymous", "viewer", "reviewer", "member", "superadmin", "job"])
def test_an_operation_needs_both_the_manifest_and_the_caller(caller, request, enable, job):
    job.agents.create(name="Own")
    rule = job.memory.rules.add(**NEW | {"text": "Check each refund."})
    person = None if caller in ("anonymous", "job") else request.getfixturevalue(caller).actor
    outcomes, expected = {}, {}
    for permissions in MANIFESTS:
        enabled = enable(Plugin({"id": "acme", "apiVersion": 10, "permissions": permissions}))
        for name, (needed, callers, call) in OPERATIONS.items():
            case = name, *permissions
            expected[case] = "done" if needed in permissions and caller in callers else "refused"
            with transaction.atomic():
                try:
                    ctx = enabled.context(person, is_job=caller == "job")
                    outcomes[case] = "done" if call(ctx, rule.id) else "wrong result"
                except PluginCallerError:
                    outcomes[case] = "refused"
                transaction.set_rollback(True)
    assert outcomes == expected


def test_memory_needs_api_version_10(enable, actor):
    older = enable(Plugin({"id": "old", "apiVersion": 9, "permissions": ["memory:read"]}))
    with pytest.raises(PluginCallerError, match="apiVersion 10"):
        older.context(actor).memory.overview()


def test_a_job_writes_rules_only_for_its_own_agents(job, add, enable):
    other = enable(Plugin({"id": "other", "apiVersion": 10, "permissions": ["agents:write"]}))
    other.context(is_job=True).agents.create(name="Theirs")
    job.agents.create(name="Own", role="helper")
    add()  # having a rule on "Support" does not make it the plugin's own
    write = job.memory.rules.add
    assert write(**NEW).agent == "Own"
    assert [code_of(write, **NEW | {"agent": name}) for name in ("Support", "Theirs")] == ["not_found"] * 2
    for target in ({"scope": "project", "project": "Shop"}, {"scope": "role", "role": "helper"}):
        assert code_of(write, **target, text="Hi.") == "forbidden"
    assert [agent.name for agent in job.agents.list()] == ["Own"]


def test_a_job_lists_only_its_own_rules(job, ctx, add, write_rule):
    own = job.agents.create(name="Own")
    mine = add()
    write_rule(scope={"agent_id": own.id})
    assert job.memory.rules.list() == job.memory.rules.list(agent="Support") == [mine]
    assert job.memory.rules.list(agent="Own") == []
    assert [rule.mine for rule in ctx.memory.rules.list()] == [True, False]


def test_nobody_else_makes_an_agent_a_plugins_own(api, agent):
    api.post("agents", {"name": "Posing", "plugin_id": "acme"}, expect=400)
    api.patch(f"agents/{agent.id}", {"plugin_id": "acme"}, expect=400)
    assert not Agent.objects.exclude(plugin_id="").exists()


def test_the_audit_log_names_the_plugin_and_its_caller(add):
    event = AuditEvent.objects.get(target_id=add().id)
    assert (event.actor_kind, event.actor_name) == ("plugin", "acme (for Member)")


def test_another_project_needs_the_plugin_and_the_callers_role_there(ctx, enable, plugin, member, outsider):
    there = {"scope": "project", "project": "Elsewhere", "text": "Hi."}
    enable(plugin, outsider.actor)
    assert code_of(ctx.memory.rules.add, **there) == "not_found"
    assert code_of(ctx.memory.show, "project", outsider.project.id) == "not_found"

    Membership.objects.create(project=outsider.project, user=member.user, role="viewer")
    assert ctx.memory.rules.list(project="Elsewhere") == []
    with pytest.raises(PluginCallerError):
        ctx.memory.rules.add(**there)

    own = create_project(user=member.user, fields={"name": "Second"})
    assert code_of(ctx.memory.rules.add, **there | {"project": "Second"}) == "not_found"
    enable(plugin, user_actor(member.user, own.id))
    rule = ctx.memory.rules.add(**there | {"project": "Second"})
    assert ProceduralRule.objects.get().project == own
    assert (ctx.memory.rules.list(), ctx.memory.rules.list(project="Second")) == ([], [rule])
    ctx.memory.rules.rm(rule.id)
    assert is_gone(rule.id)
