"""A page's versions as texts that can be compared."""

from collections.abc import Sequence

from naturali.agents.models import Agent
from naturali.core.access import visible
from naturali.core.actor import Actor
from wiki.engine.spec import read_scope
from wiki.engine.wording import describe_scope
from wiki.models import Page, Revision, Space
from wiki.selectors import visible_rules


def revision_texts(actor: Actor, revisions: Sequence[Revision]) -> list[str]:
    """For revisions of one page, newest first."""
    rules = [revision.rule for revision in revisions if revision.rule]
    linked = {id for rule in rules for id in (*rule["conflicts_with"], *rule["compatible_with"])}
    names = dict(visible_rules(actor).filter(pk__in=linked).values_list("pk", "title"))
    names |= dict(visible(Agent, actor).values_list("pk", "name")) if rules else {}
    names |= dict(visible(Space, actor).values_list("pk", "name"))
    texts, place = [], []
    for revision in revisions:
        if revision.status:  # the oldest revisions do not tell, so they show no change of place
            place = _place(revision, names, is_home=revision.project_id == actor.project_id)
        texts.append("\n".join([*_content(revision, names), *place]))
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
    lines = [f"Title: {revision.title}", revision.body]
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
