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
    if kind != "plugin":
        return
    enabled = find_enabled(rule.project_id, plugin_id)
    if enabled is None or not set(enabled.state.granted).issuperset(EVENT_PERMISSIONS):
        return
    [presented] = present_rules(enabled.session(is_job=True), [rule])
    data = {
        "name": name,
        "rule": asdict(presented) | {"created_at": rule.created_at.isoformat()},
        "origin": _origin_of(actor),
    }
    for position in range(len(enabled.plugin.handlers.events.get(name, []))):
        enabled.queue("plugins.deliver_event", position, data)


def _origin_of(actor: Actor) -> str:
    if actor.kind in ("plugin", "agent"):
        return actor.kind
    return "user"  # a key acts for a person
