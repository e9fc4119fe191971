from datetime import datetime
from typing import Any

from django.db import transaction

from naturali.core import clock
from naturali.jobs.registry import Queue, job
from naturali.plugin_host.definition import SHORTEST_PERIOD
from naturali.plugin_host.models import PluginState
from naturali.plugin_host.registry import Installed, installed_plugins
from naturali.plugin_host.running import Enabled, find_enabled
from naturali.plugin_host.services import claim_due_jobs
from naturali.plugin_host.values import Rule, RuleEvent

RETRIES = 2


# Twice in the shortest period, so that a late tick does not miss one.
@job("plugins.queue_scheduled", every=SHORTEST_PERIOD / 2, retries=0)
def queue_scheduled() -> None:
    """Periods are counted from the epoch and kept in the database, so a restart does not reset them."""
    for state in list(PluginState.objects.filter(enabled=True)):
        if plugin := installed_plugins().get(state.plugin_id):
            _queue_due_jobs(Enabled(plugin, state))


def _queue_due_jobs(enabled: Enabled) -> None:
    periods = _current_periods(enabled.plugin)
    if not enabled.state.jobs_due(periods):  # as on most ticks, which then take no lock
        return
    with transaction.atomic():
        for name in claim_due_jobs(enabled.state.pk, periods):
            enabled.queue_job(name, {}, key=f"{enabled.plugin.id}:{name}")


def _current_periods(plugin: Installed) -> dict[str, int]:
    now = clock.now().timestamp()
    periods = {}
    for name, declared in plugin.handlers.jobs.items():
        if declared.every:
            periods[name] = int(now // declared.every.total_seconds())
    return periods


@job("plugins.run_job", queue=Queue.HANDLERS, retries=RETRIES)
def run_job(project_id: str, plugin_id: str, name: str, arguments: dict[str, Any]) -> None:
    enabled = find_enabled(project_id, plugin_id)
    if enabled is None:
        return
    if declared := enabled.plugin.handlers.jobs.get(name):
        enabled.run_job(f"job {name}", lambda ctx: declared.handler(ctx, **arguments))


@job("plugins.deliver_event", queue=Queue.HANDLERS, retries=RETRIES)
def deliver_event(project_id: str, plugin_id: str, position: int, data: dict[str, Any]) -> None:
    """To the handler at this position, so that one that fails does not have the others run again."""
    enabled = find_enabled(project_id, plugin_id)
    if enabled is None:
        return
    event = _read_event(data)
    handlers = enabled.plugin.handlers.events.get(event.name, [])
    if position < len(handlers):
        enabled.run_job(f"handler of {event.name}", lambda ctx: handlers[position](ctx, event))


def _read_event(data: dict[str, Any]) -> RuleEvent:
    fields = dict(data["rule"])
    fields["created_at"] = datetime.fromisoformat(fields["created_at"])
    return RuleEvent(data["name"], Rule(**fields), data["origin"])
