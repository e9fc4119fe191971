from django.db import transaction

from naturali.core.actor import Actor, Can
from naturali.core.db import save_fields
from naturali.core.errors import Conflict
from naturali.core.models import NAME_LENGTH
from naturali.core.text import shorten
from naturali.plugin_host.errors import describe_error
from naturali.plugin_host.models import PluginFailure, PluginState
from naturali.plugin_host.registry import find_plugin
from naturali.projects.audit import record_event
from naturali.projects.masking import mask_in_project

KEPT_FAILURES = 5


@transaction.atomic
def switch_plugin(*, actor: Actor, plugin_id: str, enabled: bool) -> None:
    """Enabling grants what the manifest asks for now. Either way its rules and agents stay."""
    actor.require(Can.ADMINISTER)
    plugin = find_plugin(plugin_id)
    if enabled and plugin.load_error:
        raise Conflict(f"{plugin_id} could not be loaded: {plugin.load_error}", code="PLUGIN_NOT_LOADED")
    granted = list(plugin.manifest.permissions) if enabled else []
    states = PluginState.objects.select_for_update(no_key=True)
    state, _ = states.get_or_create(project_id=actor.project_id, plugin_id=plugin_id)
    if (state.enabled, state.granted) != (enabled, granted):
        save_fields(state, {"enabled": enabled, "granted": granted})
        action = "plugin.enabled" if enabled else "plugin.disabled"
        record_event(actor, action, state, permissions=", ".join(granted))


def claim_due_jobs(state_id: str, periods: dict[str, int]) -> list[str]:
    """Within the transaction that queues them: the scheduled jobs that have not run in these periods."""
    state = PluginState.objects.select_for_update(no_key=True).filter(pk=state_id).first()
    if state is None:
        return []
    due = state.jobs_due(periods)
    state.periods = periods
    state.save(update_fields=["periods"])
    return due


def clear_failures(*, actor: Actor, plugin_id: str) -> None:
    actor.require(Can.ADMINISTER)
    PluginFailure.objects.filter(project_id=actor.project_id, plugin_id=plugin_id).delete()


def forget_failures(project_id: str) -> None:
    """For erasing an end user: an error may quote anybody."""
    PluginFailure.objects.filter(project_id=project_id).delete()


@transaction.atomic
def record_failure(state: PluginState, handler: str, error: BaseException) -> None:
    owner = {"project_id": state.project_id, "plugin_id": state.plugin_id}
    PluginFailure.objects.create(
        **owner,
        handler=shorten(handler, NAME_LENGTH),
        error=mask_in_project(state.project_id, describe_error(error)),
    )
    older = PluginFailure.objects.filter(**owner).order_by("-id")[KEPT_FAILURES:]
    PluginFailure.objects.filter(pk__in=older.values("pk")).delete()
