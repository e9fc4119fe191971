"""The only way that an id from outside becomes an object.

A key that is limited to agents reaches only their rows: those with such an `agent_id`, or those that the
model's own `of_agents` selects. It reaches no row of a model that has neither.
"""

from typing import TypeVar

from django.db.models import Model, QuerySet

from naturali.core.actor import Actor, Can
from naturali.core.errors import Invalid, NotFound

M = TypeVar("M", bound=Model)


def visible(model: type[M], actor: Actor, need: Can = Can.READ) -> QuerySet[M]:
    """The rows of the actor's project, and of its agents if it is limited to some."""
    actor.require(need)
    return _within_reach(model, actor)


def access(
    model: type[M], actor: Actor, id: str, need: Can = Can.READ, *, lock: bool = False, related: str = ""
) -> M:
    """One row of the actor's project. Foreign and missing ids look the same."""
    rows = visible(model, actor, need)
    if related:
        rows = rows.select_related(related)
    if lock:
        rows = rows.select_for_update(no_key=True)
    row = rows.filter(pk=id).first()
    if row is None:
        raise NotFound(describe_missing(actor, str(model._meta.verbose_name), id))
    return row


def refer(model: type[M], actor: Actor, id: str, *, field: str, code: str) -> M:
    """A row that a request body names: a bad id is the caller's mistake (400), not a missing page."""
    row = _within_reach(model, actor).filter(pk=id).first()
    if row is None:
        raise Invalid(describe_missing(actor, str(model._meta.verbose_name), id), code=code, field=field)
    return row


def describe_missing(actor: Actor, noun: str, id: str) -> str:
    if actor.agent_ids is None:
        return f"This project has no {noun} with the id {id[:64]}."
    return f"This key is limited to certain agents, and reaches no {noun} with the id {id[:64]}."


def _within_reach(model: type[M], actor: Actor) -> QuerySet[M]:
    rows = model._default_manager.filter(project_id=actor.project_id)
    if actor.agent_ids is None:
        return rows
    if of_agents := getattr(model, "of_agents", None):
        return rows.filter(of_agents(actor.agent_ids))
    if hasattr(model, "agent_id"):
        return rows.filter(agent_id__in=actor.agent_ids)
    return rows.none()
