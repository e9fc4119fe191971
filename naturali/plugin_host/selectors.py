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
        return self.enabled and not set(self.plugin.manifest.permissions) <= set(self.granted)


def list_plugins(actor: Actor) -> list[Listing]:
    granted = dict(visible(PluginState, actor).filter(enabled=True).values_list("plugin_id", "granted"))
    failures = list(visible(PluginFailure, actor).order_by("-id")) if actor.can(Can.ADMINISTER) else []
    return [
        Listing(plugin, id in granted, granted.get(id, []), [f for f in failures if f.plugin_id == id])
        for id, plugin in installed_plugins().items()
    ]
