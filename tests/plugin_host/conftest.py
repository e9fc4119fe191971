from contextlib import ExitStack
from functools import cache, partial

import pytest

from naturali.plugin import Plugin
from naturali.plugin_host import registry
from naturali.plugin_host.manifest import PERMISSIONS
from naturali.plugin_host.running import require_enabled
from naturali.plugin_host.services import switch_plugin


@pytest.fixture
def plugin():
    """It asks for everything. Declare its handlers, then `enable` it."""
    return Plugin({"id": "acme", "apiVersion": 10, "permissions": list(PERMISSIONS)})


@pytest.fixture
def install(monkeypatch):
    """On a server with no other plugin, whatever this environment has."""
    monkeypatch.setattr(registry, "_discover", cache(dict))
    with ExitStack() as installed:
        yield lambda plugin: installed.enter_context(registry.as_if_installed(plugin))


@pytest.fixture
def enable(install, actor):
    def enable(plugin, actor=actor):
        plugin_id = install(plugin).id
        switch_plugin(actor=actor, plugin_id=plugin_id, enabled=True)
        return require_enabled(actor.project_id, plugin_id)

    return enable


@pytest.fixture
def acme(enable, plugin):
    return enable(plugin)


@pytest.fixture
def ctx(acme, member):
    return acme.context(member.actor)


@pytest.fixture
def root(acme, superadmin):
    return acme.context(superadmin.actor)


@pytest.fixture
def job(acme):
    return acme.context(is_job=True)


@pytest.fixture
def add(ctx, agent):
    """A member's request adds a rule for the agent "Support"."""
    return partial(ctx.memory.rules.add, scope="agent", agent="Support", text="Ask for the order id.")


@pytest.fixture
def write_rule(api):
    """A person's rule."""
    return lambda action="Be kind.", **more: api.post(
        "rules", {"trigger": {"type": "always"}, "action": action, **more}
    )
