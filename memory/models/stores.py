from django.db import models

from naturali.core.models import NAME_LENGTH, EditableModel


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
