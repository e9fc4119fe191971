from django.db import transaction

from naturali.core import clock
from naturali.jobs.registry import job
from naturali.site.plugins.definition import SHORTEST_PERIOD
from naturali.site.plugins.models import PluginState
from naturali.site.plugins.registry import Installed, installed_plugins
from naturali.site.plugins.running import Enabled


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
