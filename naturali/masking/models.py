from datetime import UTC, datetime
from typing import Any

from django.db import models

from naturali.masking.masker import Values, seal

NOTHING_KEPT = {"kept_values": "", "kept_since": None}


class KeepsValues(models.Model):
    """A row that keeps the real values behind its stand-ins for a while."""

    kept_values = models.TextField(blank=True, db_default="", default="", editable=False)  # encrypted
    kept_since = models.DateTimeField(null=True, blank=True, editable=False)  # the oldest of them

    class Meta:
        abstract = True


def columns_keeping(values: Values) -> dict[str, Any]:
    if not values:
        return dict(NOTHING_KEPT)
    oldest = min(kept.since for kept in values.values())
    return {"kept_values": seal(values), "kept_since": datetime.fromtimestamp(oldest, UTC)}


def index_for_sweep(name: str) -> models.Index:
    return models.Index(fields=["kept_since"], condition=models.Q(kept_since__isnull=False), name=name)
