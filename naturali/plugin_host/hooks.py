from naturali.core.actor import Actor
from naturali.core.erasure import Erasure
from naturali.core.hooks import Hooks
from naturali.plugin_host import events, services


class PluginHooks(Hooks):
    def after_rule_is_added(self, actor: Actor, rule_id: str) -> None:
        events.announce("memory_rule_added", actor, rule_id)

    def before_rule_is_removed(self, actor: Actor, rule_id: str) -> None:
        events.announce("memory_rule_removed", actor, rule_id)

    def erase_end_user(self, erasure: Erasure) -> None:
        services.forget_failures(erasure.project_id)
