"""Tells a plugin of its own rules. The outbox row commits with the change, or not at all."""

from dataclasses import asdict
from typing import Any

from django.dispatch import receiver

from naturali.core.actor import Actor
from naturali.site.plugins.ctx.rules import present_rules
from naturali.site.plugins.definition import EVENT_PERMISSIONS
from naturali.site.plugins.running import deliver_event, find_enabled
from naturali.site.plugins.shapes import EventName
from wiki import hooks
from wiki.models import ProceduralRule


@receiver(hooks.rule_added)
def announce_added(rule: ProceduralRule, actor: Actor, **signal: Any) -> None:
    _announce("memory_rule_added", rule, actor)


@receiver(hooks.rule_removed)
def announce_removed(rule: ProceduralRule, actor: Actor, **signal: Any) -> None:
    _announce("memory_rule_removed", rule, actor)


def _announce(name: EventName, rule: ProceduralRule, actor: Actor) -> None:
    kind, _, plugin_id = rule.source.partition(":")
    enabled = find_enabled(rule.project_id, plugin_id) if kind == "plugin" else None
    if enabled is None or not set(EVENT_PERMISSIONS) <= set(enabled.state.granted):
        return
    [as_it_is] = present_rules(enabled.session(is_job=True), [rule])
    data = {
        "name": name,
        "rule": asdict(as_it_is) | {"created_at": rule.created_at.isoformat()},
        "origin": actor.kind if actor.kind in ("plugin", "agent") else "user",  # a key acts for a person
    }
    for position in range(len(enabled.plugin.handlers.events.get(name, []))):
        enabled.queue(deliver_event, position, data)
