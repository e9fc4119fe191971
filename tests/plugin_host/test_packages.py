"""Plugins as installed packages, found through their entry points."""

import html
import runpy
import shlex
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

import pytest

from naturali.agents.services.agents import create_agent
from naturali.plugin.testing import Host
from naturali.plugin_host import example, registry
from tests.support.turns import Play

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "docs" / "examples" / "acme-support"
POLICY = "Never answer a refund request without the order id."
GOOD = "from naturali.plugin import Plugin\nplugin = Plugin({'id': 'good', 'apiVersion': 10})"


@pytest.fixture
def packages(tmp_path, monkeypatch):
    """A folder on the path of a process that has yet to look for plugins, and finds none elsewhere."""

    def in_folder(group):
        return [entry for entry in entry_points(group=group) if entry.dist.locate_file("") == tmp_path]

    monkeypatch.setattr(registry, "entry_points", in_folder)
    monkeypatch.syspath_prepend(tmp_path)
    registry._discover.cache_clear()
    yield tmp_path
    registry._discover.cache_clear()
    for module in tmp_path.glob("*.py"):
        sys.modules.pop(module.stem, None)


def write_package(folder, module, plugin_id, source):
    (folder / f"{module}.py").write_text(source)
    (info := folder / f"{module}-1.0.dist-info").mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[naturali.plugins]\n{plugin_id} = {module}:plugin\n")


def test_the_example_installs_and_its_rule_reaches_prompt_and_trace(
    packages, owner, member, run_jobs, caplog
):
    offline = [
        "--no-build-isolation",
        "--no-deps",
        "--no-index",
        "--no-cache-dir",
        "--disable-pip-version-check",
    ]
    pages, command = f"/p/{owner.project.id}", example.install_command()
    assert command in html.unescape(owner.client.get(f"{pages}/settings/plugins").text)
    subprocess.run([*shlex.split(command), "-q", *offline, "--target", packages], check=True)
    registry._discover.cache_clear()  # the restart
    assert "Teaches support agents" in owner.client.get(f"{pages}/settings/plugins").text
    owner.client.post(f"{pages}/settings/plugins/acme-support/enable")
    agent = create_agent(actor=owner.actor, fields={"name": "support.bot"})

    rule = member.api.post("plugins/acme-support/routes/teach")
    expected = {"agent": "support.bot", "kind": "decision", "source": "plugin:acme-support", "mine": True}
    assert expected.items() <= rule.items()
    turn = Play(owner.actor, agent, "I want a refund")
    assert POLICY in turn.instructions
    trace = member.client.get(f"{pages}/traces/{turn.reply().trace_id}").text
    assert POLICY in trace
    assert POLICY in member.client.get(f"{pages}/rules/{rule['id']}/edit").text

    member.api.delete(f"rules/{rule['id']}")
    run_jobs()
    assert f"Somebody removed our rule: {POLICY}" in caplog.messages
    assert POLICY not in Play(owner.actor, agent, "I want a refund").instructions


def test_the_demo_offers_the_example_without_an_installation(packages, owner, agent):
    example.offer_example()
    del sys.modules["acme_support"]
    card = f"/p/{owner.project.id}/settings/plugins/acme-support"
    assert "Teaches support agents" in owner.client.post(f"{card}/enable", follow=True).text
    assert "now asks" in owner.client.post(f"{card}/callbacks/teach-all", follow=True).text
    assert "already has" in owner.client.post(f"{card}/callbacks/teach-all", follow=True).text
    assert POLICY in Play(owner.actor, agent, "Hello").instructions


def test_a_plugin_that_fails_to_load_takes_nothing_else_down(packages, owner):
    broken = {
        "missing": ("import not_installed", "No module named"),
        "exits": ("raise SystemExit(1)", "SystemExit: 1"),
        "nothing": ("plugin = {}", "is not a naturali.plugin.Plugin"),
        "posing": (GOOD, "must be named good"),
        "setup": (f"{GOOD}\nplugin.setup(lambda ctx: 1 / 0)", "ZeroDivisionError"),
        "twice": (GOOD.replace("good", "twice"), "Two installed packages"),
    }
    for id, (source, _) in broken.items():
        write_package(packages, f"sample_{id}", id, source)
    write_package(packages, "sample_again", "twice", broken["twice"][0])
    write_package(packages, "sample_good", "good", GOOD)

    page = owner.client.get(f"/p/{owner.project.id}/settings/plugins").text
    for id, (_, error) in broken.items():
        assert error in page
        assert error in owner.api.patch(f"plugins/{id}", {"enabled": True}, expect=409)["error"]["message"]
    assert owner.api.patch("plugins/good", {"enabled": True})["enabled"]


def test_the_examples_own_test_passes_with_the_kit(db, install, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    tests = runpy.run_path(EXAMPLE / "test_acme_support.py")
    del sys.modules["acme_support"]
    tests["test_a_member_teaches_the_agent_and_a_viewer_cannot"](db)
    assert "acme-support" not in registry.installed_plugins()


def test_the_kit_runs_jobs_and_fails_the_test_if_a_handler_throws(db, plugin):
    origins = []
    plugin.setup(
        lambda ctx: ctx.events.on("memory_rule_removed", lambda ctx, event: origins.append(event.origin))
    )
    plugin.webhook("hook")(lambda ctx, request: ctx.jobs.enqueue("crash"))
    plugin.job("crash")(lambda ctx: 1 / 0)
    with Host(plugin) as host:
        host.context("job").agents.create(name="Own")
        host.remove_rule(host.context().memory.rules.add(scope="agent", agent="Own", text="Hi.").id)
        host.run_jobs()
        assert (origins, host.webhook("hook").status) == (["user"], 204)
        with pytest.raises(AssertionError, match="The job crash raised ZeroDivisionError"):
            host.run_jobs()


@pytest.mark.parametrize("name", ["acme_support.py", "pyproject.toml", "test_acme_support.py"])
def test_the_guide_shows_the_example_as_it_is(name):
    assert (EXAMPLE / name).read_text() in (ROOT / "docs" / "plugins.md").read_text()
