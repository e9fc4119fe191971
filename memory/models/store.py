from typing import NamedTuple

from django.db import models
from django.db.models import Q

from naturali.core import clock
from naturali.core.ids import ID_LENGTH
from naturali.core.models import NAME_LENGTH, OWNER_LENGTH, EditableModel, ProjectModel
from naturali.turns.models import Generation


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


class MemoryStore(EditableModel):
    id_prefix = "mstore"

    name = models.CharField(max_length=NAME_LENGTH)
    description = models.TextField(blank=True)
    tags = models.JSONField(default=dict, blank=True)
    duplicate_threshold = models.FloatField(null=True, blank=True)
    supersede_threshold = models.FloatField(null=True, blank=True)
    require_end_user = models.BooleanField(default=False)
    share_anonymous_turns = models.BooleanField(default=False)
    review_lease = models.DateTimeField(null=True, blank=True)  # until then, one job looks for conflicts

    def __str__(self) -> str:
        return self.name

    def private_to(self, anonymous_source: str) -> str:
        """What a fact from this source is private to here, if anything."""
        return "" if self.share_anonymous_turns else anonymous_source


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


class MemoryConflict(ProjectModel):
    """Two live memories of one owner that may not both hold. If either is retired, an open one is deleted."""

    class Status(models.TextChoices):
        OPEN = "open"
        RESOLVED = "resolved"

    class Kind(models.TextChoices):
        CONTRADICTION = "contradiction", "May contradict each other"
        DUPLICATE = "duplicate", "May say the same"

    class Keep(models.TextChoices):
        NEWER = "newer"
        OLDER = "older"
        BOTH = "both"

    id_prefix = "mconf"

    store = models.ForeignKey(MemoryStore, models.CASCADE, related_name="conflicts")
    older = models.ForeignKey(Memory, models.CASCADE, related_name="+", db_index=False)
    newer = models.ForeignKey(Memory, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.CONTRADICTION)
    reason = models.TextField()
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    kept = models.CharField(max_length=10, choices=Keep, blank=True)
    resolved_by_name = models.CharField(max_length=NAME_LENGTH, blank=True)
    resolved_at = models.DateTimeField(null=True)
    undone_at = models.DateTimeField(null=True)  # the write behind one side was undone after the choice
    assertion = models.OneToOneField(Assertion, models.SET_NULL, null=True, related_name="conflict")

    class Meta:
        indexes = [models.Index(fields=["project", "status", "-created_at"], name="conflict_newest")]
        constraints = [models.UniqueConstraint(fields=["older", "newer"], name="pair_is_listed_once")]

    def __str__(self) -> str:
        return self.id

    @property
    def memory_ids(self) -> list[str]:
        return [self.older_id, self.newer_id]

    @property
    def kept_memory_id(self) -> str | None:
        return {"older": self.older_id, "newer": self.newer_id}.get(self.kept)
