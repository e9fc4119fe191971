"""A page's versions: what each held, who made it, and its text for comparing."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from naturali.agents.models import Agent
from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.errors import NotFound
from naturali.projects.selectors.team import Person, reviewers_in
from wiki.engine.examples import LISTS
from wiki.engine.review import Review
from wiki.engine.rule_words import describe_scope
from wiki.engine.spec import read_scope
from wiki.engine.wording import quote
from wiki.models import Page, ProceduralRule, Revision, Space
from wiki.panels import describe_review
from wiki.parsing.rules import render_rule
from wiki.selectors.rules import visible_rules


def list_revisions(actor: Actor, page: Page) -> QuerySet[Revision]:
    """Newest first. Other projects see a global rule only as it has been while global."""
    revisions = page.revisions.order_by("-version")
    if page.project_id == actor.project_id:
        return revisions
    return revisions.filter(rule__scope__global=True)


def list_milestones(actor: Actor, page: Page) -> QuerySet[Revision]:
    """Newest first, with a run of one person's answers as its last version."""
    taught = Revision.Change.TAUGHT
    taught_next = Revision.objects.filter(
        page_id=page.pk, version=OuterRef("version") + 1, change=taught, actor_id=OuterRef("actor_id")
    )
    return list_revisions(actor, page).exclude(Exists(taught_next) & Q(change=taught))


def edits_of(page: Page) -> QuerySet[Revision]:
    """Newest first, without the versions that only took in answers: those start no new record."""
    return page.revisions.exclude(change=Revision.Change.TAUGHT).order_by("-version")


def find_revision(page: Page, version: int) -> Revision:
    revision = page.revisions.filter(version=version).first()
    if revision is None:
        raise NotFound(f"This {page.type} has no version {version}.")
    return revision


def fields_at(subject: Page, version: int | None = None) -> dict[str, Any]:
    """What could be edited, as that version had it. The current version stands in for an unknown one."""
    revision = None
    if version is not None and version != subject.version:
        revision = subject.revisions.filter(version=version).first()
    source = revision or subject
    # The oldest revisions do not tell the space, the status or the type.
    place = {"space_id": source.space_id or subject.space_id, "status": source.status or subject.status}
    if isinstance(subject, ProceduralRule):
        definition = revision.rule if revision else subject.definition
        return {**definition, **place}
    return {"title": source.title, "body": source.body, "type": source.type or subject.type, **place}


def last_editor(subject: Page) -> str:
    return subject.revisions.values_list("actor_name", flat=True).get(version=subject.version)


def retirement(subject: Page) -> str:
    """Who superseded or deleted it, as a sentence. Empty if it can still be changed."""
    if subject.status in Page.CURRENT:
        return ""
    return f"{last_editor(subject)} {subject.status} this {subject.type}."


def revision_texts(actor: Actor, revisions: Sequence[Revision]) -> list[str]:
    """For revisions of one page, newest first."""
    rules = [revision.rule for revision in revisions if revision.rule]
    linked = {id for rule in rules for id in (*rule["conflicts_with"], *rule["compatible_with"])}
    names = dict(visible_rules(actor).filter(pk__in=linked).values_list("pk", "title"))
    names.update(visible(Space, actor).values_list("pk", "name"))
    if rules:
        names.update(visible(Agent, actor).values_list("pk", "name"))
    team = reviewers_in(actor.project_id) if any(rule["review"] for rule in rules) else []
    texts, place = [], []
    for revision in revisions:
        # The oldest revisions do not tell, so they show no change of place. A list has none.
        if revision.status and revision.type != Page.Type.LIST:
            place = _place(revision, names, is_home=revision.project_id == actor.project_id)
        texts.append("\n".join([*_content(revision, names), *_deciders(revision, team), *place]))
    return texts


def _place(revision: Revision, names: dict[str, str], is_home: bool) -> list[str]:
    lines = [f"Status: {revision.status}"]
    if revision.type != Page.Type.RULE:
        lines.append(f"Type: {revision.type}")
    if is_home and revision.space_id:
        lines.append(f"Space: {names.get(revision.space_id, '(deleted)')}")
    return lines


def _content(revision: Revision, names: dict[str, str]) -> list[str]:
    """The body, with what it does not show. `names` has those of agents and linked rules, by id."""
    lines = [f"Title: {revision.title}", *_body(revision)]
    if rule := revision.rule:
        scope = read_scope(rule["scope"])
        lines += [
            f"Applies to: {describe_scope(scope, names.get(scope.agent_id, '(deleted)'))}",
            f"Kind: {rule['kind']}",
            f"Tier: {rule['tier']}",
            *(f"Conflicts with: {names.get(id, '(deleted)')}" for id in rule["conflicts_with"]),
            *(f"Compatible with: {names.get(id, '(deleted)')}" for id in rule["compatible_with"]),
        ]
    return lines


def _deciders(revision: Revision, team: Sequence[Person]) -> list[str]:
    if not (revision.rule and revision.rule["review"]):
        return []
    return [f"Decided by: {describe_review(Review.read(revision.rule['review']), team)}"]


def _body(revision: Revision) -> list[str]:
    """Each example on a line of its own, or one more among forty could not be found."""
    rule = revision.rule
    if not rule or not any(rule["trigger"].get(name) for name in LISTS.values()):
        return [revision.body]
    trigger = rule["trigger"]
    return [
        render_rule(rule | {"trigger": trigger | {"examples": [], "counter_examples": []}}),
        *(f"Fires on: {quote(text)}" for text in trigger["examples"]),
        *(f"Not on: {quote(text)}" for text in trigger["counter_examples"]),
    ]
