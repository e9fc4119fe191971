"""Parsing, importing and exporting, for pages and the API alike."""

from collections.abc import Collection
from typing import Any

from naturali.agents.models import Agent
from naturali.agents.selectors import default_provider
from naturali.core.access import visible
from naturali.core.actor import Actor, Can
from naturali.core.text import require_text
from wiki.models import Page, ProceduralRule, Space
from wiki.parsing import Parsed
from wiki.selectors import project_tools
from wiki.services.drafts import MAX_TEXT_LENGTH
from wiki.transfer.files import read_file
from wiki.transfer.importing import Import
from wiki.transfer.understanding import parse_with_model
from wiki.transfer.yaml_files import write_yaml

_DEFAULTS = {"priority": "normal", "kind": "pitfall", "tier": "normal", "status": "active"}


def understand_rule(actor: Actor, text: str) -> Parsed:
    """Parse, with the project's model where the parser has doubts. A viewer spends no tokens."""
    actor.require(Can.READ)
    text = require_text(text, field="text", limit=MAX_TEXT_LENGTH)
    provider = default_provider(actor.project_id) if actor.can(Can.REVIEW) else None
    return parse_with_model(text, project_tools(actor.project_id), provider)


def import_rules(
    *,
    actor: Actor,
    content: str,
    filename: str = "",
    space_id: str | None = None,
    dry_run: bool = False,
    include_retired: bool = False,
    keep: Collection[int] | None = None,
    enforce: Collection[int] = (),
) -> Import:
    """`keep` and `enforce` are positions from a preview: the rules to add, and to give their suggested mode.

    Each rule is its own transaction, so a long file holds up no turn. Importing again adds what is missing.
    """
    actor.require(Can.MANAGE)
    job = Import(
        actor, read_file(filename, content, project_tools(actor.project_id)), space_id, include_retired
    )
    job.plan(keep, enforce)
    if not dry_run:
        job.save()
    return job


def export_rules(actor: Actor) -> str:
    """The project's active and inactive rules, oldest first, as YAML that `import_rules` reads."""
    agents = dict(visible(Agent, actor).values_list("pk", "name"))
    rules = visible(ProceduralRule, actor).exclude(status=Page.Status.SUPERSEDED)
    rules = rules.select_related("space").defer("vectors").order_by("created_at", "pk")
    spaces = dict.fromkeys(rule.space for rule in rules if rule.space)
    return write_yaml(
        [_exported(rule, agents.get(rule.agent_id)) for rule in rules],
        [_exported_space(space, agents.get(space.agent_id)) for space in spaces if not _is_plain(space)],
    )


def _is_plain(space: Space) -> bool:
    """Such is the space that an import makes for a name alone."""
    return space.type == Space.Type.PROCEDURAL and not space.scope.to_json()


def _exported_space(space: Space, agent: str | None) -> dict[str, Any]:
    return _pruned(
        {"name": space.name, "type": str(space.type), "scope": space.scope.to_json(), "agent": agent}
    )


def _exported(rule: ProceduralRule, agent: str | None) -> dict[str, Any]:
    fields = {"id": rule.id, "space": rule.space and rule.space.name, **rule.definition}
    fields |= {
        "agent": agent,
        "status": rule.status,
        "source": rule.source if rule.spec.customer_note else None,
    }
    return {name: value for name, value in _pruned(fields).items() if value != _DEFAULTS.get(name)}


def _pruned(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _pruned(value) if name in ("trigger", "check") else value
        for name, value in fields.items()
        if value not in (None, [])
    }
