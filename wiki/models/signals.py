from django.db import models

from naturali.core.models import OWNER_LENGTH, EditableModel


class Signal(EditableModel):
    """A standing finding, such as a rule that fires but is ignored."""

    class Kind(models.TextChoices):
        IGNORED = "ignored", "Fires but is ignored"
        OVERRIDDEN = "always_overridden", "Always overridden"
        NEVER_FIRES = "never_fires", "Never fires"
        RECURRING_REJECTION = "recurring_rejection", "Rejected again and again"
        MEMORY_RULE_FAILING = "memory_rule_failing", "Memory rule keeps failing"
        CHECK_OFFERED = "check_offered", "Can now be checked"
        EMPTY_LIST = "empty_list", "Its list has no names"
        TOO_FEW_REVIEWERS = "too_few_reviewers", "Too few reviewers"

    class Status(models.TextChoices):
        OPEN = "open"
        DISMISSED = "dismissed"  # by a person; it stays quiet until its cause ends
        CLOSED = "closed"

    id_prefix = "sig"

    kind = models.CharField(max_length=30, choices=Kind)
    key = models.CharField(max_length=OWNER_LENGTH)  # what it is about: a rule's id, a recurrence's key, …
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    summary = models.TextField()
    rule_ids = models.JSONField(default=list, blank=True)
    trace_ids = models.JSONField(default=list, blank=True)  # examples
    details = models.JSONField(default=dict, blank=True)
    closed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [models.Index(fields=["project", "status", "-created_at"], name="signal_newest")]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "kind", "key"],
                condition=models.Q(closed_at__isnull=True),
                name="one_standing_signal_per_cause",
            )
        ]

    def __str__(self) -> str:
        return self.get_kind_display()
