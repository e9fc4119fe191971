"""The plugins that are installed on this server. Each process loads them once, on first use."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from naturali.core.errors import NotFound
from naturali.plugin_host.definition import Handlers, Plugin, start
from naturali.plugin_host.errors import CRASHES, PluginError, describe_error
from naturali.plugin_host.manifest import Manifest

logger = logging.getLogger(__name__)

GROUP = "naturali.plugins"
_loading = threading.RLock()


@dataclass(frozen=True, slots=True)
class Installed:
    manifest: Manifest
    handlers: Handlers = field(default_factory=Handlers)
    version: str = ""
    summary: str = ""
    load_error: str = ""  # if set, it has no permissions and no handlers

    @property
    def id(self) -> str:
        return self.manifest.id


def installed_plugins() -> dict[str, Installed]:
    with _loading:
        return _discover()


def find_plugin(plugin_id: str) -> Installed:
    if plugin := installed_plugins().get(plugin_id):
        return plugin
    raise NotFound(f"No plugin with the id {plugin_id[:64]} is installed.")


def add_plugin(entry: EntryPoint, *, version: str, summary: str) -> None:
    """One that no package announces. An installed plugin of the same id stays."""
    with _loading:
        plugins = _discover()
        if entry.name not in plugins:
            plugins[entry.name] = replace(_load(entry), version=version, summary=summary)


@contextmanager
def as_if_installed(plugin: Plugin) -> Iterator[Installed]:
    """For the test kit."""
    plugins = installed_plugins()
    added = Installed(*start(plugin))
    before = dict(plugins)
    plugins[added.id] = added
    try:
        yield added
    finally:
        plugins.clear()
        plugins.update(before)


@cache
def _discover() -> dict[str, Installed]:
    plugins: dict[str, Installed] = {}
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
        if entry.name in plugins:  # neither may have the other's rules and permissions
            plugin = _broken(entry, "Two installed packages use this id. Uninstall one of them.")
        else:
            plugin = _load(entry)
        about = entry.dist.metadata.json if entry.dist else {}
        plugins[entry.name] = replace(
            plugin, version=str(about.get("version", "")), summary=str(about.get("summary", ""))
        )
    return plugins


def _load(entry: EntryPoint) -> Installed:
    try:
        plugin = entry.load()
        if not isinstance(plugin, Plugin):
            raise PluginError(f"Its entry point, {entry.value}, is not a naturali.plugin.Plugin.")
        loaded = Installed(*start(plugin))
        if loaded.id != entry.name:
            raise PluginError(f"Its entry point must be named {loaded.id}, like the id in its manifest.")
    except CRASHES as error:
        logger.exception("The plugin %s could not be loaded", entry.name)
        if isinstance(error, PluginError):
            return _broken(entry, str(error))
        return _broken(entry, describe_error(error))
    return loaded


def _broken(entry: EntryPoint, error: str) -> Installed:
    return Installed(Manifest(entry.name, 0, ()), load_error=error)
