"""The only way that an id from outside becomes an object."""

from typing import TypeVar

from django.db.models import Model, QuerySet

from naturali.core.actor import Actor, Can
from naturali.core.errors import Invalid, NotFound

M = TypeVar("M", bound=Model)


def visible(model: type[M], actor: Actor, need: Can = Can.READ) -> QuerySet[M]:
    """The rows of the actor's project."""
    actor.require(need)
    return model._default_manager.filter(project_id=actor.project_id)


def access(model: type[M], actor: Actor, id: str, need: Can = Can.READ, *, lock: bool = False) -> M:
    """One row of the actor's project. Foreign and missing ids look the same."""
    rows = visible(model, actor, need)
    if lock:
        rows = rows.select_for_update(no_key=True)
    row = rows.filter(pk=id).first()
    if row is None:
        raise NotFound(_missing(model, id))
    return row


def refer(model: type[M], actor: Actor, id: str, *, field: str, code: str) -> M:
    """A row that a request body names: a bad id is the caller's mistake (400), not a missing page."""
    row = model._default_manager.filter(project_id=actor.project_id, pk=id).first()
    if row is None:
        raise Invalid(_missing(model, id), code=code, field=field)
    return row


def _missing(model: type[Model], id: str) -> str:
    return f"This project has no {model._meta.verbose_name} with the id {id[:64]}."
