from typing import Any

from django.db.models import Model

from naturali.core.actor import Actor
from naturali.core.models import NAME_LENGTH
from naturali.core.text import shorten
from naturali.projects.models import AuditEvent


def record_event(actor: Actor, action: str, target: Model, **data: Any) -> None:
    """Log a change, in its transaction. Keep secrets and end users' words out of `data` and `str(target)`."""
    AuditEvent.objects.create(
        project_id=actor.project_id,
        action=action,
        actor_kind=actor.kind,
        actor_id=actor.id,
        actor_name=shorten(actor.name, NAME_LENGTH),
        target_id=str(target.pk),
        target_name=shorten(str(target), NAME_LENGTH),
        data=data,
    )
