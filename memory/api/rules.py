from collections.abc import Iterable
from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from memory.models import MemoryRule
from memory.selectors.rules import access_memory_rule, list_memory_rules, list_runs
from memory.serializers.rules import (
    MemoryRuleDryRunRequestSerializer,
    MemoryRuleDryRunSerializer,
    MemoryRuleFilterSerializer,
    MemoryRuleRetriedSerializer,
    MemoryRuleRetrySerializer,
    MemoryRuleRunFilterSerializer,
    MemoryRuleRunSerializer,
    MemoryRuleSerializer,
    MemoryRuleUpdateSerializer,
)
from memory.services.rules import (
    create_memory_rule,
    delete_memory_rule,
    dry_run_memory_rule,
    retry_memory_rule,
    update_memory_rule,
)
from naturali.api.slots import long_request
from naturali.api.views import CrudApi, operation


class MemoryRuleApi(CrudApi):
    noun = "memory rule"
    serializer_class = MemoryRuleSerializer
    update_shape = MemoryRuleUpdateSerializer
    filter_shape = MemoryRuleFilterSerializer

    def find_all(self, filters: dict[str, Any]) -> Iterable[MemoryRule]:
        return list_memory_rules(self.actor, store_id=filters.get("memory_store_id", ""))

    def find(self, id: str) -> MemoryRule:
        return access_memory_rule(self.actor, id)

    def add(self, fields: dict[str, Any]) -> MemoryRule:
        return create_memory_rule(actor=self.actor, store_id=fields.pop("store_id"), fields=fields)

    def change(self, id: str, fields: dict[str, Any]) -> MemoryRule:
        return update_memory_rule(actor=self.actor, rule_id=id, fields=fields)

    def remove(self, id: str) -> None:
        delete_memory_rule(actor=self.actor, rule_id=id)

    @operation(
        "listMemoryRuleRuns",
        "List the turns that a memory rule has read",
        query=MemoryRuleRunFilterSerializer,
        reply=MemoryRuleRunSerializer(many=True),
    )
    def runs(self, request: Request, memory_rule_id: str, **ids: str) -> Response:
        runs = list_runs(self.actor, memory_rule_id, **self.query(MemoryRuleRunFilterSerializer))
        return self.page(runs, MemoryRuleRunSerializer)

    @operation(
        "retryMemoryRule",
        "Run a memory rule again where it failed",
        body=MemoryRuleRetrySerializer,
        reply={202: MemoryRuleRetriedSerializer},
    )
    def retry(self, request: Request, memory_rule_id: str, **ids: str) -> Response:
        body = self.body(MemoryRuleRetrySerializer)
        queued = retry_memory_rule(actor=self.actor, rule_id=memory_rule_id, **body)
        return Response({"queued": queued}, status=202)

    @operation(
        "dryRunMemoryRule",
        "See what a memory rule would write from a past turn",
        body=MemoryRuleDryRunRequestSerializer,
        reply=MemoryRuleDryRunSerializer,
    )
    def dry_run(self, request: Request, memory_rule_id: str, **ids: str) -> Response:
        body = self.body(MemoryRuleDryRunRequestSerializer)
        with long_request():
            trial = dry_run_memory_rule(actor=self.actor, rule_id=memory_rule_id, fields={}, **body)
        facts = [
            {
                "content": fact.content,
                "tags": fact.tags,
                "outcome": decision.outcome,
                "reason": decision.reason,
            }
            for fact, decision in trial.facts
        ]
        reply = {"facts": facts, "dropped": trial.dropped, "error": trial.error}
        return Response(MemoryRuleDryRunSerializer(reply).data)
