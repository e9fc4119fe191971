from django.db import models

from naturali.core import clock
from naturali.core.ids import ID_LENGTH
from naturali.core.models import OWNER_LENGTH


class OutboxEntry(models.Model):
    """Work still to be done. The row is deleted when its job succeeds."""

    class Status(models.TextChoices):
        PENDING = "pending"
        RUNNING = "running"
        FAILED = "failed"

    name = models.CharField(max_length=200)
    args = models.JSONField(default=list)
    project_id = models.CharField(max_length=ID_LENGTH, blank=True)  # whose share of the workers it uses
    lane = models.CharField(max_length=ID_LENGTH, blank=True)  # divides that share further
    key = models.CharField(max_length=OWNER_LENGTH, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True)
    error_kind = models.TextField(blank=True)  # as much of `error` as cannot quote anybody
    created_at = models.DateTimeField(default=clock.now)
    run_at = models.DateTimeField(default=clock.now)
    # When the sweep hands it to a worker again: the end of its lease, or of the time a message may take.
    sweep_at = models.DateTimeField(default=clock.now)

    class Meta:
        verbose_name_plural = "outbox entries"
        indexes = [models.Index(fields=["status", "sweep_at"], name="outbox_sweep")]
        constraints = [
            models.UniqueConstraint(
                fields=["name", "project_id", "key"],
                condition=models.Q(status="pending", attempts=0) & ~models.Q(key=""),
                name="one_waiting_entry_per_key",
            )
        ]
