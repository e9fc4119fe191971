from collections.abc import Iterable
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.decision import Outcome
from memory.models import MemoryRule, MemoryRuleRun
from memory.selectors import rules
from memory.services import rules as services
from naturali.api.fields import JsonObject, OptionalId, OptionalText, Tags, Text, Time
from naturali.api.serializers import Resource, Shape
from naturali.api.slots import long_request
from naturali.api.views import CrudApi, operation
from naturali.core.models import NAME_LENGTH

MAX_SOURCE_AGENTS = 1000


class MemoryRuleUpdateSerializer(Shape):
    # Plain text, so that the service refuses an unknown event with its own code.
    on = Text(help_text=" or ".join(MemoryRule.Event.values))
    source_agent_ids = serializers.ListField(
        child=Text(),
        max_length=MAX_SOURCE_AGENTS,
        required=False,
        allow_null=True,
        help_text="Agents whose turns it reads. null is every agent in the project.",
    )
    agent_id = OptionalId(help_text="Handler agent. Not with tool_id.")
    tool_id = OptionalId(help_text="Handler tool. Not with agent_id.")
    action = OptionalText(
        max_length=NAME_LENGTH,
        help_text="The operation of a tool handler. An HTTP tool gets it as the input `action`.",
    )
    preset_parameters = JsonObject(required=False, allow_null=True, help_text="Merged into a tool's input.")
    prompt = OptionalText(trim_whitespace=False, help_text="Replaces the built-in extractor's task.")
    ai_provider_id = OptionalId(help_text="Provider for the built-in extractor.")
    model = OptionalText(max_length=NAME_LENGTH, help_text="Model for the built-in extractor.")
    enabled = serializers.BooleanField(required=False)


class MemoryRuleSerializer(MemoryRuleUpdateSerializer):
    id = Text(read_only=True)
    memory_store_id = Text(source="store_id")
    project_id = Text(read_only=True)
    created_at = Time(read_only=True)
    updated_at = Time(read_only=True)


class MemoryRuleFilterSerializer(Shape):
    memory_store_id = Text(required=False)


class MemoryRuleRunSerializer(Resource):
    generation_id = Text()
    error = OptionalText()

    class Meta:
        model = MemoryRuleRun
        fields = [
            *("generation_id", "status", "attempts", "candidates", "created", "superseded", "skipped"),
            *("error", "created_at", "finished_at"),
        ]


class MemoryRuleRunFilterSerializer(Shape):
    status = serializers.ChoiceField(MemoryRuleRun.Status.values, required=False)


class MemoryRuleRetrySerializer(Shape):
    generation_id = Text(required=False, help_text="Only this turn. Without it, every failed run.")


class MemoryRuleRetriedSerializer(Shape):
    queued = serializers.IntegerField()


class MemoryRuleDryRunRequestSerializer(Shape):
    generation_id = Text()


class ProposedFactSerializer(Shape):
    content = Text()
    tags = Tags()
    outcome = serializers.ChoiceField([outcome.value for outcome in Outcome])
    reason = Text()


class MemoryRuleDryRunSerializer(Shape):
    facts = ProposedFactSerializer(many=True)
    dropped = serializers.ListField(child=Text(), help_text="Why each other candidate was left out.")
    error = OptionalText()


class MemoryRuleApi(CrudApi):
    noun = "memory rule"
    serializer_class = MemoryRuleSerializer
    update_shape = MemoryRuleUpdateSerializer
    filter_shape = MemoryRuleFilterSerializer

    def find_all(self, filters: dict[str, Any]) -> Iterable[MemoryRule]:
        return rules.list_memory_rules(self.actor, store_id=filters.get("memory_store_id", ""))

    def find(self, id: str) -> MemoryRule:
        return rules.access_memory_rule(self.actor, id)

    def add(self, fields: dict[str, Any]) -> MemoryRule:
        return services.create_memory_rule(actor=self.actor, store_id=fields.pop("store_id"), fields=fields)

    def change(self, id: str, fields: dict[str, Any]) -> MemoryRule:
        return services.update_memory_rule(actor=self.actor, rule_id=id, fields=fields)

    def remove(self, id: str) -> None:
        services.delete_memory_rule(actor=self.actor, rule_id=id)

    @operation(
        "listMemoryRuleRuns",
        "List the turns that a memory rule has read",
        query=MemoryRuleRunFilterSerializer,
        reply=MemoryRuleRunSerializer(many=True),
    )
    def runs(self, request: Request, memory_rule_id: str, **ids: str) -> Response:
        runs = rules.list_runs(self.actor, memory_rule_id, **self.query(MemoryRuleRunFilterSerializer))
        return self.page(runs, MemoryRuleRunSerializer)

    @operation(
        "retryMemoryRule",
        "Run a memory rule again where it failed",
        body=MemoryRuleRetrySerializer,
        reply={202: MemoryRuleRetriedSerializer},
    )
    def retry(self, request: Request, memory_rule_id: str, **ids: str) -> Response:
        body = self.body(MemoryRuleRetrySerializer)
        queued = services.retry_memory_rule(actor=self.actor, rule_id=memory_rule_id, **body)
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
            trial = services.dry_run_memory_rule(actor=self.actor, rule_id=memory_rule_id, fields={}, **body)
        facts = [vars(fact) | vars(decision) for fact, decision in trial.facts]
        return Response(MemoryRuleDryRunSerializer(vars(trial) | {"facts": facts}).data)
