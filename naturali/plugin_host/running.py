"""Runs a plugin's handlers, so that what they throw is reported and goes no further."""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from naturali.core.actor import Actor
from naturali.core.errors import NotFound, ServiceError
from naturali.core.text import load_json
from naturali.jobs.outbox import enqueue
from naturali.plugin_host.ctx.context import Context
from naturali.plugin_host.ctx.session import Session
from naturali.plugin_host.errors import CRASHES, PluginError, as_refusal
from naturali.plugin_host.models import PluginState
from naturali.plugin_host.registry import Installed, installed_plugins
from naturali.plugin_host.services import record_failure

logger = logging.getLogger(__name__)
T = TypeVar("T")


class PluginFailed(ServiceError):
    default_code = "PLUGIN_FAILED"


@dataclass(frozen=True, slots=True)
class Enabled:
    """A plugin that is loaded, and enabled in one project."""

    plugin: Installed
    state: PluginState

    def session(self, caller: Actor | None = None, *, is_job: bool = False) -> Session:
        return Session(self.plugin.manifest, self.state, caller, is_job)

    def context(self, caller: Actor | None = None, *, is_job: bool = False) -> Context:
        return Context(self.session(caller, is_job=is_job), self.queue_job)

    def run_request(self, what: str, caller: Actor | None, handler: Callable[[Context], T]) -> T:
        """A refusal is its caller's business; anything else is the plugin's failure."""
        try:
            return handler(self.context(caller))
        except PluginError as error:
            raise as_refusal(error) from error
        except ServiceError:
            raise
        except CRASHES as error:
            raise self._report(what, error) from error

    def run_job(self, what: str, handler: Callable[[Context], object]) -> None:
        """A refusal would only come again, so only a crash has the outbox retry it."""
        try:
            handler(self.context(is_job=True))
        except PluginError as error:
            self._report(what, error)
        except CRASHES as error:
            raise self._report(what, error) from error

    def queue_job(self, name: str, arguments: dict[str, Any], key: str = "") -> None:
        if name not in self.plugin.handlers.jobs:
            raise PluginError(f"{self.plugin.id} declares no job {name}.", "not_found")
        try:
            arguments = load_json(json.dumps(arguments))
        except (TypeError, ValueError) as error:
            raise PluginError(f"A job's arguments must be JSON: {error}.") from None
        self.queue("plugins.run_job", name, arguments, key=key)

    def queue(self, job: str, *arguments: Any, key: str = "") -> None:
        """In a lane of its own, so that a plugin that hangs holds up nobody else."""
        project_id = self.state.project_id
        enqueue(
            job, project_id, self.plugin.id, *arguments, project_id=project_id, lane=self.state.pk, key=key
        )

    def _report(self, what: str, error: BaseException) -> PluginFailed:
        logger.error("The plugin %s failed in its %s", self.plugin.id, what, exc_info=error)
        record_failure(self.state, what, error)
        return PluginFailed(f"The plugin {self.plugin.id} failed. Admins see why under Settings → Plugins.")


def find_enabled(project_id: str, plugin_id: str) -> Enabled | None:
    states = PluginState.objects.select_related("project").filter(project_id=project_id, enabled=True)
    state = states.filter(plugin_id=plugin_id).first()
    if state is None:
        return None
    plugin = installed_plugins().get(plugin_id)
    if plugin is None or plugin.load_error:
        return None
    return Enabled(plugin, state)


def require_enabled(project_id: str, plugin_id: str) -> Enabled:
    if enabled := find_enabled(project_id, plugin_id):
        return enabled
    raise NotFound(f"No plugin {plugin_id[:64]} is running in this project. See Settings → Plugins.")


def run_callback(actor: Actor, plugin_id: str, name: str) -> str | None:
    enabled = require_enabled(actor.project_id, plugin_id)
    if callback := enabled.plugin.handlers.callbacks.get(name):
        return enabled.run_request(f"callback {name}", actor, callback.handler)
    raise NotFound(f"{plugin_id} has no callback {name[:64]}.")
