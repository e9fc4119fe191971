"""What notes, documents and rules share: versions, revisions and the guard against lost edits."""

from typing import Any

from naturali.core.actor import Actor
from naturali.core.db import Fields, save_fields
from naturali.core.errors import Conflict
from naturali.core.models import NAME_LENGTH
from naturali.core.text import shorten
from naturali.projects.audit import record_event
from wiki.models import Page, ProceduralRule, Revision


def save_revision(actor: Actor, page: Page, change: Revision.Change, fields: Fields, **audit: Any) -> None:
    """Save the page as its next version, with the revision and the audit line."""
    save_fields(page, {**fields, "version": page.version + 1})
    definition = page.definition if isinstance(page, ProceduralRule) else None
    Revision.objects.create(
        project_id=page.project_id,
        page=page,
        version=page.version,
        change=change,
        title=page.title,
        body=page.body,
        rule=definition,
        status=page.status,
        type=page.type,
        space_id=page.space_id or "",
        actor_kind=actor.kind,
        actor_id=actor.id,
        actor_name=shorten(actor.name, NAME_LENGTH),
    )
    record_event(actor, f"{page._meta.verbose_name}.{change}", page, version=page.version, **audit)


def require_editable(page: Page, expected_version: int | None) -> None:
    if page.status == Page.Status.SUPERSEDED:
        message = f"This {page.type} has been superseded and can no longer be changed. Edit its successor."
        raise Conflict(message, code="PAGE_SUPERSEDED", superseded_by=page.superseded_by_id)
    require_version(page, expected_version)


def require_version(page: Page, expected_version: int | None) -> None:
    if expected_version not in (None, page.version):
        latest = page.revisions.get(version=page.version)
        message = (
            f"{latest.actor_name} changed this {page.type} in the meantime:"
            f" it is now at version {page.version}, not {expected_version}."
        )
        raise Conflict(message, code="VERSION_CONFLICT", current_version=page.version)


def changed_fields(page: Page, fields: Fields) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if getattr(page, name) != value}
