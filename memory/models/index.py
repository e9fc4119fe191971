"""What search reads. It holds only what may be found: live memories and current wiki pages."""

from django.db import models
from django.db.models import Q

from memory.models.fields import VectorField
from memory.models.memories import Memory, Owned
from memory.models.stores import MemoryStore
from naturali.core import clock
from naturali.core.ids import ID_LENGTH
from naturali.core.models import NAME_LENGTH
from naturali.projects.models import Project


class OwnerPartition(Owned):
    """One owner's or one conversation's part of a store, or the wiki pages of one scope.

    Search never looks beyond the partitions it was given, and writers to a partition take turns by locking its row.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    # Null for the wiki's partitions.
    store = models.ForeignKey(MemoryStore, models.CASCADE, null=True, related_name="partitions")
    agent_id = models.CharField(max_length=ID_LENGTH, blank=True)
    agent_role = models.CharField(max_length=NAME_LENGTH, blank=True)
    size = models.PositiveIntegerField(default=0)  # how many passages it holds

    class Meta:
        indexes = [
            models.Index(fields=["project", "end_user", "tenant", "private_to"], name="partition_by_owner")
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["store", "end_user", "tenant", "private_to"], name="one_partition_per_owner"
            ),
            models.UniqueConstraint(
                fields=["project", "end_user", "tenant", "agent_id", "agent_role"],
                condition=Q(store__isnull=True),
                name="one_partition_per_wiki_scope",
            ),
        ]


class Passage(models.Model):
    """A memory, or a few sentences of a page. Rows are replaced, never updated, so caches only append.

    On SQLite, triggers copy `terms` to FTS5. A migration that rebuilds this table must create them again.
    """

    partition = models.ForeignKey(OwnerPartition, models.CASCADE, related_name="passages")
    memory = models.OneToOneField(Memory, models.CASCADE, null=True, related_name="passage")
    page_id = models.CharField(max_length=ID_LENGTH, blank=True, db_index=True)
    title = models.TextField(blank=True)
    text = models.TextField()
    digest = models.BigIntegerField(db_index=True)  # finds a repeat even while there is no embedder
    terms = models.TextField()
    embedder = models.CharField(max_length=NAME_LENGTH, blank=True, db_index=True)  # empty: no vector yet
    vector = VectorField(null=True)
    created_at = models.DateTimeField(default=clock.now)
