"""The only way that an id from outside becomes an object."""

from typing import TypeVar, cast

from django.db.models import Model, QuerySet

from naturali.core.actor import Actor, Can
from naturali.core.errors import Invalid, NotFound
from naturali.core.prepared import prepared

M = TypeVar("M", bound=Model)


def visible(model: type[M], actor: Actor, need: Can = Can.READ) -> QuerySet[M]:
    """The rows of the actor's project."""
    actor.require(need)
    return model._default_manager.filter(project_id=actor.project_id)


def access(model: type[M], actor: Actor, id: str, need: Can = Can.READ, *, lock: bool = False) -> M:
    """One row of the actor's project. Foreign and missing ids look the same."""
    actor.require(need)
    for row in _find(model, actor.project_id, id, lock):
        return cast(M, row)
    raise NotFound(_missing(model, id))


def refer(model: type[M], actor: Actor, id: str, *, field: str, code: str) -> M:
    """A row that a request body names: a bad id is the caller's mistake (400), not a missing page."""
    for row in _find(model, actor.project_id, id, False):
        return cast(M, row)
    raise Invalid(_missing(model, id), code=code, field=field)


@prepared
def _find(model: type[Model], project_id: str, id: str, lock: bool) -> QuerySet[Model]:
    rows = model._default_manager.filter(project_id=project_id, pk=id)
    return rows.select_for_update(no_key=True) if lock else rows


def _missing(model: type[Model], id: str) -> str:
    return f"This project has no {model._meta.verbose_name} with the id {id[:64]}."
