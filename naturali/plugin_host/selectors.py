from collections import defaultdict
from dataclasses import dataclass

from naturali.core.access import visible
from naturali.core.actor import Actor, Can
from naturali.plugin_host.manifest import PERMISSIONS, Permission
from naturali.plugin_host.models import PluginFailure, PluginState
from naturali.plugin_host.registry import Installed, installed_plugins


@dataclass(frozen=True, slots=True)
class Listing:
    """An installed plugin, as one project sees it."""

    plugin: Installed
    enabled: bool
    granted: list[str]
    failures: list[PluginFailure]  # newest first, and for admins only

    @property
    def permissions(self) -> list[Permission]:
        return [each for name, each in PERMISSIONS.items() if name in self.plugin.manifest.permissions]

    @property
    def asks_for_more(self) -> bool:
        return self.enabled and not set(self.granted).issuperset(self.plugin.manifest.permissions)


def list_plugins(actor: Actor) -> list[Listing]:
    granted = dict(visible(PluginState, actor).filter(enabled=True).values_list("plugin_id", "granted"))
    failures = defaultdict(list)
    if actor.can(Can.ADMINISTER):
        for failure in visible(PluginFailure, actor).order_by("-id"):
            failures[failure.plugin_id].append(failure)
    return [
        Listing(plugin, enabled=id in granted, granted=granted.get(id, []), failures=failures[id])
        for id, plugin in installed_plugins().items()
    ]
