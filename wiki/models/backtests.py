from datetime import timedelta

from django.db import models

from naturali.core import clock
from naturali.projects.models import Project

PATIENCE = timedelta(minutes=2)


class BacktestRun(models.Model):
    """A backtest of every active rule, which a job fills in. A project keeps only its latest."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    turns = models.PositiveIntegerField(default=0)
    turns_done = models.PositiveIntegerField(default=0)
    results = models.JSONField(default=dict)  # by rule id, a `wiki.selectors.backtests.RuleResult` as a list
    updated_at = models.DateTimeField(default=clock.now)
    finished_at = models.DateTimeField(null=True)

    @property
    def is_stalled(self) -> bool:
        return self.finished_at is None and clock.now() - self.updated_at > PATIENCE
