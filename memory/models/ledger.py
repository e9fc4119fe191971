from django.db import models

from memory.models.memories import Memory, Owned
from memory.models.stores import MemoryStore
from naturali.core.ids import ID_LENGTH
from naturali.core.models import NAME_LENGTH, ProjectModel
from naturali.turns.models import Generation


class Assertion(ProjectModel, Owned):
    """One line of the ledger. Only undoing marks a line, and only erasing an end user blanks it."""

    class Outcome(models.TextChoices):
        CREATED = "created"
        SUPERSEDED = "superseded"
        SKIPPED = "skipped"
        RETRACTED = "retracted"
        EDITED = "edited"
        RESTORED = "restored"
        REVERTED = "reverted"  # an undo took back a date, a tag or a link, and left the memory's state alone

    class Mechanism(models.TextChoices):
        API = "api", "API or page"
        TOOL = "tool", "write_memory tool"
        RULE = "rule", "Memory rule"
        CONFLICT = "conflict", "Settled conflict"

    id_prefix = "massert"

    store = models.ForeignKey(MemoryStore, models.CASCADE, related_name="assertions", db_index=False)
    memory = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="assertions")
    superseded_memory = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="+")
    content = models.TextField(blank=True)  # as submitted
    stated_at = models.DateTimeField(null=True)  # of a line that states a fact
    anonymous_source = models.CharField(max_length=ID_LENGTH, blank=True)
    added_tags = models.JSONField(default=dict)  # to a memory that was there already
    outcome = models.CharField(max_length=10, choices=Outcome)
    reason = models.TextField(blank=True)
    similarity = models.FloatField(null=True)
    declared = models.BooleanField(default=False)  # the writer named the memory to replace
    mechanism = models.CharField(max_length=10, choices=Mechanism)
    rule_id = models.CharField(max_length=ID_LENGTH, blank=True)  # no foreign key: the ledger outlives rules
    generation = models.ForeignKey(Generation, models.SET_NULL, null=True, related_name="memory_assertions")
    principal_type = models.CharField(max_length=10)
    principal_id = models.CharField(max_length=NAME_LENGTH)
    principal_name = models.CharField(max_length=NAME_LENGTH)
    undone_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["created_at"]
        indexes = [
            models.Index(fields=["store", "-created_at"], name="assertion_newest"),
            models.Index(fields=["project", "outcome", "created_at"], name="assertion_by_outcome"),
            models.Index(fields=["rule_id", "-created_at"], name="assertion_by_rule"),
        ]
