from django.db.models import QuerySet

from memory.models import MemoryRule, MemoryRuleRun, MemoryStore
from memory.selectors.stores import access_store
from naturali.core.access import access, visible
from naturali.core.actor import Actor


def list_memory_rules(actor: Actor, *, store_id: str = "") -> QuerySet[MemoryRule]:
    rules = visible(MemoryRule, actor).prefetch_related("source_agents").order_by("-created_at")
    if store_id:
        rules = rules.filter(store=access_store(actor, store_id))
    return rules


def access_memory_rule(actor: Actor, rule_id: str) -> MemoryRule:
    return access(MemoryRule, actor, rule_id)


def list_runs(actor: Actor, rule_id: str, *, status: str = "") -> QuerySet[MemoryRuleRun]:
    runs = access_memory_rule(actor, rule_id).runs.order_by("-created_at")
    if status:
        runs = runs.filter(status=status)
    return runs


def rule_names(store: MemoryStore) -> dict[str, str]:
    return {rule.pk: rule.handler_name for rule in store.rules.select_related("agent", "tool")}
