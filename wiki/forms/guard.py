"""What `naturali.web.guard` needs to know of rules and pages, whose forms name what they showed by version."""

from typing import Any

from naturali.core.actor import Actor
from naturali.core.diffs import diff_text
from naturali.web.guard import TheirChange
from wiki.diffs import revision_texts
from wiki.models import Page, ProceduralRule
from wiki.selectors import list_revisions


def fields_at(subject: Page, version: int | None = None) -> dict[str, Any]:
    """What could be edited, as that version had it. The current version stands in for an unknown one."""
    revision = None
    if version is not None and version != subject.version:
        revision = subject.revisions.filter(version=version).first()
    place = {name: getattr(revision, name, "") or getattr(subject, name) for name in ("space_id", "status")}
    if isinstance(subject, ProceduralRule):
        return {**(revision.rule if revision else subject.definition), **place}
    source = revision or subject
    return {"title": source.title, "body": source.body, "type": source.type or subject.type, **place}


def last_editor(subject: Page) -> str:
    return subject.revisions.values_list("actor_name", flat=True).get(version=subject.version)


def changes_since(actor: Actor, subject: Page, version: int, contested: list[str]) -> TheirChange:
    revisions = list(list_revisions(actor, subject).filter(version__in=[version, subject.version]))
    texts = revision_texts(actor, revisions)
    return TheirChange(diff_text(texts[-1], texts[0]), contested)


def retirement(subject: Page) -> str:
    """Who superseded or deleted it, as a sentence. Empty if it can still be changed."""
    is_retired = subject.status in (Page.Status.SUPERSEDED, Page.Status.DELETED)
    return f"{last_editor(subject)} {subject.status} this {subject.type}." if is_retired else ""
