"""Deleting the parts that nothing points at any more. Whoever removes a pointer calls `release_parts`."""

from collections.abc import Iterable
from datetime import timedelta
from functools import cache
from uuid import UUID

from django.db import transaction
from django.db.models import ManyToOneRel

from naturali.jobs.outbox import enqueue
from naturali.turns.models import Part
from naturali.turns.parts import sql

RETRY_AFTER = timedelta(seconds=5)


@transaction.atomic(savepoint=False)
def release_parts(project_id: str, roots: Iterable[UUID | None]) -> None:
    """After the pointers to these have gone, in the same transaction. It works down, a level at a time."""
    level = {root.hex for root in roots if root}
    busy: set[str] = set()
    while level:
        locked = sql.lock(project_id, level)
        busy |= level - locked
        level = sql.delete_unless_used(project_id, locked, _pointers())
    # Another transaction is about to use these, or to release them too. Which of them stay depends on how it ends.
    if busy := busy - sql.find_missing(busy):
        enqueue("turns.release_parts", project_id, sorted(busy), project_id=project_id, delay=RETRY_AFTER)


@cache
def _pointers() -> list[sql.Column]:
    """Every foreign key to a part, so that a new one cannot be forgotten here."""
    relations = [
        field for field in Part._meta.get_fields(include_hidden=True) if isinstance(field, ManyToOneRel)
    ]
    return [(each.field.model._meta.db_table, str(each.field.column)) for each in relations]
