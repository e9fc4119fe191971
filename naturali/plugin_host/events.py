"""Tells a plugin of its own rules. The outbox row commits with the change, or not at all."""

from dataclasses import asdict

from naturali.core.actor import Actor
from naturali.plugin_host.ctx.rules import present_rules
from naturali.plugin_host.definition import EVENT_PERMISSIONS
from naturali.plugin_host.running import find_enabled
from naturali.plugin_host.values import EventName
from wiki.models import ProceduralRule


def announce(name: EventName, actor: Actor, rule_id: str) -> None:
    rule = ProceduralRule.with_deleted.get(pk=rule_id)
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
        enabled.queue("plugins.deliver_event", position, data)
