from django.db import models

from naturali.core import clock
from naturali.core.models import NAME_LENGTH, EditableModel
from naturali.projects.models import Project


class PluginState(EditableModel):
    """What a project has decided about a plugin. There is no row until it first enables it."""

    id_prefix = "plug"

    plugin_id = models.CharField(max_length=NAME_LENGTH)
    enabled = models.BooleanField(default=False)
    granted = models.JSONField(default=list, blank=True)  # so that an upgrade cannot help itself to more
    periods = models.JSONField(default=dict, blank=True)  # for each scheduled job, the period it last ran in

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "plugin_id"], name="one_state_per_plugin")]

    def __str__(self) -> str:
        return self.plugin_id

    def jobs_due(self, periods: dict[str, int]) -> list[str]:
        """The scheduled jobs that have not run in these periods."""
        return sorted(name for name, period in periods.items() if self.periods.get(name) != period)


class PluginFailure(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    plugin_id = models.CharField(max_length=NAME_LENGTH)
    handler = models.CharField(max_length=NAME_LENGTH)  # in words: "job tidy"
    error = models.TextField()
    created_at = models.DateTimeField(default=clock.now)
