from typing import NamedTuple

from django.db import models
from django.db.models import Q

from memory.models.stores import MemoryStore
from naturali.core import clock
from naturali.core.ids import ID_LENGTH
from naturali.core.models import OWNER_LENGTH, EditableModel


class Owner(NamedTuple):
    """Whose a memory is. With neither part, it is the whole project's."""

    tenant: str = ""
    end_user: str = ""


class Owned(models.Model):
    tenant = models.CharField(max_length=OWNER_LENGTH, blank=True)
    end_user = models.CharField(max_length=OWNER_LENGTH, blank=True)
    # The id of the one conversation that may recall it, or of the turn if that had no conversation.
    private_to = models.CharField(max_length=ID_LENGTH, blank=True)

    class Meta:
        abstract = True

    @property
    def owner(self) -> Owner:
        return Owner(self.tenant, self.end_user)


class Memory(EditableModel, Owned):
    class SourceType(models.TextChoices):
        MANUAL = "manual"
        CONVERSATION = "conversation"

    id_prefix = "mem"

    store = models.ForeignKey(MemoryStore, models.CASCADE, related_name="memories", db_index=False)
    content = models.TextField()
    tags = models.JSONField(default=dict, blank=True)
    metadata = models.JSONField(null=True, blank=True)
    source_type = models.CharField(max_length=20, choices=SourceType, default=SourceType.MANUAL)
    source_id = models.CharField(max_length=OWNER_LENGTH, blank=True)
    # The conversation or turn, with no end user, that taught it. Empty once a person has stated it for everybody.
    anonymous_source = models.CharField(max_length=ID_LENGTH, blank=True)
    version = models.PositiveIntegerField(default=1)
    # When it was last stated. A skipped repeat moves it on, and an imported turn keeps its own time.
    asserted_at = models.DateTimeField(default=clock.now)
    invalidated_at = models.DateTimeField(null=True, blank=True)
    superseded_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="predecessors")
    needs_review = models.BooleanField(default=True)  # the search for conflicts has yet to see it

    class Meta:
        verbose_name_plural = "memories"
        indexes = [
            models.Index(fields=["store", "created_at"], name="memory_oldest"),
            models.Index(fields=["store", "end_user", "created_at"], name="memory_by_end_user"),
            models.Index(
                fields=["store", "created_at"], condition=Q(needs_review=True), name="memory_unreviewed"
            ),
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(superseded_by__isnull=True) | Q(invalidated_at__isnull=False),
                name="superseded_memory_is_invalid",
            )
        ]

    def __str__(self) -> str:
        return self.id  # the audit log keeps this, so it must not be the end user's words

    @property
    def is_live(self) -> bool:
        return self.invalidated_at is None
