import sys
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.test import Client

from naturali.jobs.models import OutboxEntry
from naturali.jobs.outbox import run_due
from naturali.plugin import Plugin, PluginError, Response
from naturali.plugin_host.models import PluginFailure
from naturali.plugin_host.services import KEPT_FAILURES
from naturali.plugin_host.tasks import queue_scheduled

RULE = {"scope": "project", "project": "Shop", "text": "Be brief."}


def add_rule(ctx, request):
    return Response(ctx.memory.rules.add(**request.json()), 201)


def anonymous(project, path, **options):
    return Client(enforce_csrf_checks=True).post(
        f"/v1/projects/{project.id}/plugins/acme/{path}", RULE, "application/json", **options
    )


def page_of(person):
    return person.client.get(f"/p/{person.project.id}/settings/plugins").text


def press(person, path):
    return person.client.post(f"/p/{person.project.id}/settings/plugins/acme/{path}", follow=True)


@pytest.mark.parametrize("path", ["routes/v1/teach", "webhooks/teach"])
def test_a_request_acts_for_the_keys_holder(path, plugin, acme, project, member, viewer, agent_api, outsider):
    plugin.route("POST", "/v1/teach")(add_rule)
    plugin.webhook("teach")(add_rule)
    url = f"/v1/projects/{project.id}/plugins/acme/{path}"
    refused = anonymous(project, path)
    assert (refused.status_code, refused.json()["error"]["code"]) == (401, "UNAUTHORIZED")
    assert member.client.post(url, RULE, "application/json").status_code == 401  # a cookie is not enough
    assert anonymous(project, path, headers={"Authorization": "Bearer nat_sk_old"}).status_code == 401
    for api, status in ((viewer.api, 403), (agent_api, 403), (outsider.api, 404)):
        api.post(url, RULE, expect=status)

    assert member.api.post(url, RULE, expect=201)["source"] == "plugin:acme"
    for body, status in ((RULE, 409), ([], 400), (RULE | {"self": 1}, 400), (RULE | {"project": "X"}, 404)):
        assert member.api.post(url, body, expect=status)["error"]["message"]
    member.api.get(url, expect=405)
    member.api.post(f"{url}s", expect=404)
    assert not PluginFailure.objects.exists()


def test_a_handler_sees_the_request_and_its_caller(plugin, acme, viewer):
    plugin.route("GET", "echo")(lambda ctx, request: [ctx.project.name, ctx.caller.role, request.query])
    assert viewer.api.get("plugins/acme/routes/echo?q=tea") == ["Shop", "viewer", {"q": "tea"}]


def test_an_anonymous_webhook_can_check_its_sender_and_queue_a_job(plugin, acme, project, ctx, run_jobs):
    @plugin.webhook("ticket")
    def ticket(ctx, request):
        if request.headers.get("authorization") != "Basic ours":
            raise PluginError("Unknown sender.", "forbidden")
        ctx.jobs.enqueue("learn", text=request.json()["text"])

    @plugin.job("learn")
    def learn(ctx, text):
        ctx.memory.rules.add(scope="agent", agent=ctx.agents.create(name="Own").name, text=text)

    assert anonymous(project, "webhooks/ticket").status_code == 403
    assert anonymous(project, "webhooks/ticket", headers={"Authorization": "Basic ours"}).status_code == 204
    run_jobs()
    assert [(rule.agent, rule.text) for rule in ctx.memory.rules.list()] == [("Own", "Be brief.")]


def test_a_job_must_exist_and_take_json(plugin, ctx):
    plugin.job("tidy")(print)
    with pytest.raises(PluginError, match="no job sweep"):
        ctx.jobs.enqueue("sweep")
    with pytest.raises(PluginError, match="must be JSON"):
        ctx.jobs.enqueue("tidy", what={1})


def test_a_callback_is_a_button_that_acts_for_whoever_presses_it(plugin, ctx, viewer, member):
    plugin.callback("teach", label="Teach them")(lambda ctx: f"Added {ctx.memory.rules.add(**RULE).text}")
    assert "Teach them" in page_of(member)
    assert "Your role (viewer) may not" in press(viewer, "callbacks/teach").text
    assert (
        member.client.get(f"/p/{member.project.id}/settings/plugins/acme/callbacks/teach").status_code == 405
    )
    assert ctx.memory.rules.list() == []
    assert "Added Be brief." in press(member, "callbacks/teach").text


def test_a_scheduled_job_runs_once_a_period_in_each_project(plugin, enable, outsider, api, run_jobs):
    ran = []
    plugin.job("tidy", every=timedelta(hours=1))(lambda ctx: ran.append(ctx.project.name))
    enable(plugin)
    enable(plugin, outsider.actor)

    def tick(hour, minute):
        ran.clear()
        with time_machine.travel(datetime(2030, 1, 1, hour, minute, tzinfo=UTC)):
            queue_scheduled.function()
            run_jobs()
        return sorted(ran)

    assert [tick(9, 10), tick(9, 59), tick(10, 0)] == [["Elsewhere", "Shop"], [], ["Elsewhere", "Shop"]]
    api.patch("plugins/acme", {"enabled": False})
    assert tick(11, 0) == ["Elsewhere"]


@pytest.mark.parametrize(
    ("handler", "error"),
    [
        (lambda ctx, request: {}["secret"], "KeyError"),
        (lambda ctx, request: sys.exit(3), "SystemExit: 3"),
        (lambda ctx, request: object(), "not JSON serializable"),
    ],
)
def test_a_crash_is_shown_to_admins_only(handler, error, plugin, acme, owner, member):
    plugin.route("GET", "crash")(handler)
    reply = member.api.get("plugins/acme/routes/crash", expect=500)["error"]
    assert (reply["code"], error in reply["message"]) == ("PLUGIN_FAILED", False)
    assert (error in page_of(owner), error in page_of(member)) == (True, False)
    assert press(member, "failures/clear").status_code == 403
    assert error not in press(owner, "failures/clear").text


def test_erasing_an_end_user_drops_failures_that_may_quote_them(plugin, acme, owner):
    plugin.route("GET", "crash")(lambda ctx, request: {}["Ana lives in Porto"])
    owner.api.get("plugins/acme/routes/crash", expect=500)
    assert "Ana lives in Porto" in page_of(owner)
    owner.api.post("end-users/erase", {"end_user": "ana"})
    assert "Ana lives in Porto" not in page_of(owner)


def test_a_job_that_crashes_is_retried_and_one_that_is_refused_is_not(plugin, ctx, api):
    plugin.job("refused")(lambda ctx: ctx.memory.rules.add(**RULE))
    plugin.job("crash")(lambda ctx: sys.exit())
    for name in ["refused"] * KEPT_FAILURES + ["crash"]:
        ctx.jobs.enqueue(name)
    run_due()
    assert [(entry.args[2], entry.status) for entry in OutboxEntry.objects.all()] == [("crash", "pending")]
    failures = [failure["handler"] for failure in api.get("plugins")["data"][0]["failures"]]
    assert failures == ["job crash"] + ["job refused"] * (KEPT_FAILURES - 1)


def test_only_an_admin_enables_a_plugin_and_only_for_their_project(plugin, install, admin, member, outsider):
    assert "No plugins are installed" in page_of(admin)
    plugin.route("GET", "ping")(lambda ctx, request: "pong")
    install(plugin)
    assert page_of(admin).count("Sensitive") == 2
    assert "No plugins are on" in page_of(member)
    assert press(member, "enable").status_code == 403
    member.api.patch("plugins/acme", {"enabled": True}, expect=403)
    admin.api.patch("plugins/unknown", {"enabled": True}, expect=404)
    member.api.get("plugins/acme/routes/ping", expect=404)

    press(admin, "enable")
    assert member.api.get("plugins/acme/routes/ping") == "pong"
    outsider.api.get("plugins/acme/routes/ping", expect=404)
    press(admin, "disable")
    member.api.get("plugins/acme/routes/ping", expect=404)


def test_an_upgrade_gets_new_permissions_only_from_an_admin(plugin, enable, install, owner):
    enable(Plugin({"id": "acme", "apiVersion": 10, "permissions": ["memory:read"]}))
    plugin.route("POST", "teach")(add_rule)
    install(plugin)
    owner.api.post("plugins/acme/routes/teach", RULE, expect=403)
    assert "It asks for more" in page_of(owner)
    press(owner, "enable")
    owner.api.post("plugins/acme/routes/teach", RULE, expect=201)


@pytest.mark.parametrize(
    ("declare", "named"),
    [
        (lambda plugin: Plugin({"id": "Acme Inc", "apiVersion": 10}), "manifest.id must be"),
        (lambda plugin: Plugin({"id": "a", "api_version": 10}), "Missing field: manifest.apiVersion"),
        (lambda plugin: Plugin({"id": "a", "apiVersion": 11}), "needs apiVersion 11"),
        (lambda plugin: Plugin({"id": "a", "apiVersion": 10, "permissions": ["all"]}), "no permission all"),
        (lambda plugin: plugin.route("FETCH", "a"), "method is one of"),
        (lambda plugin: plugin.route("GET", "a/<id>"), "cannot be a name"),
        (lambda plugin: [plugin.webhook("a")(print) for _ in range(2)], "declared twice"),
        (lambda plugin: plugin.job("a", every=timedelta(seconds=5)), "once a minute"),
    ],
)
def test_a_bad_declaration_names_its_fault(plugin, declare, named):
    with pytest.raises(PluginError, match=named):
        declare(plugin)
