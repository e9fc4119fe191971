from datetime import datetime
from typing import Any

from django.db import transaction

from naturali.core import clock
from naturali.jobs.registry import Queue, job
from naturali.plugin_host.definition import SHORTEST_PERIOD
from naturali.plugin_host.models import PluginState
from naturali.plugin_host.registry import Installed, installed_plugins
from naturali.plugin_host.running import Enabled, find_enabled
from naturali.plugin_host.values import Rule, RuleEvent

RETRIES = 2


# Twice in the shortest period, so that a late tick does not miss one.
@job("plugins.queue_scheduled", every=SHORTEST_PERIOD / 2, retries=0)
def queue_scheduled() -> None:
    """Periods are counted from the epoch and kept in the database, so a restart does not reset them."""
    for state in list(PluginState.objects.filter(enabled=True)):
        plugin = installed_plugins().get(state.plugin_id)
        if plugin and not (periods := _periods_of(plugin)).items() <= state.periods.items():
            _queue_due(plugin, state.pk, periods)


def _periods_of(plugin: Installed) -> dict[str, int]:
    now, jobs = clock.now().timestamp(), plugin.handlers.jobs
    return {name: int(now // each.every.total_seconds()) for name, each in jobs.items() if each.every}


@transaction.atomic
def _queue_due(plugin: Installed, state_id: str, periods: dict[str, int]) -> None:
    for state in PluginState.objects.select_for_update(no_key=True).filter(pk=state_id):
        for name, _ in sorted(periods.items() - state.periods.items()):
            Enabled(plugin, state).queue_job(name, {}, key=f"{plugin.id}:{name}")
        state.periods = periods
        state.save(update_fields=["periods"])


@job("plugins.run_job", queue=Queue.HANDLERS, retries=RETRIES)
def run_job(project_id: str, plugin_id: str, name: str, arguments: dict[str, Any]) -> None:
    enabled = find_enabled(project_id, plugin_id)
    if enabled and (declared := enabled.plugin.handlers.jobs.get(name)):
        enabled.work(f"job {name}", lambda ctx: declared.handler(ctx, **arguments))


@job("plugins.deliver_event", queue=Queue.HANDLERS, retries=RETRIES)
def deliver_event(project_id: str, plugin_id: str, position: int, data: dict[str, Any]) -> None:
    """To the handler at this position, so that one that fails does not have the others run again."""
    rule = Rule(**data["rule"] | {"created_at": datetime.fromisoformat(data["rule"]["created_at"])})
    event = RuleEvent(data["name"], rule, data["origin"])
    enabled = find_enabled(project_id, plugin_id)
    if enabled and position < len(handlers := enabled.plugin.handlers.events.get(event.name, [])):
        enabled.work(f"handler of {event.name}", lambda ctx: handlers[position](ctx, event))
