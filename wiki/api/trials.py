"""Trying rules on a message and on past turns."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from naturali.agents.models import Agent
from naturali.api.fields import JsonObject, OptionalId, OptionalText, Owner, Text, Time
from naturali.api.serializers import Shape
from naturali.api.views import Api, operation
from naturali.core.access import refer
from naturali.core.actor import Actor, Can
from naturali.core.errors import Invalid
from naturali.turns.facts import TurnFacts
from wiki.engine.spec import RuleSpec
from wiki.runtime.backtest import DEFAULT_LIMIT, backtest_rule
from wiki.runtime.firings import describe_near_misses, unsaved_firings
from wiki.runtime.trials import match_message
from wiki.selectors import access_rule
from wiki.serializers.firings import FiringSerializer
from wiki.services.drafts import prepare_rule

MAX_LIMIT = 100_000


class MatchRequestSerializer(Shape):
    message = Text()
    agent_id = OptionalId()
    end_user = Owner()
    tenant = Owner()
    events = serializers.ListField(child=Text(), required=False, allow_null=True)
    tool_names = serializers.ListField(
        child=Text(), required=False, allow_null=True, help_text="Tools on offer, besides the agent's own."
    )


class NearMissSerializer(Shape):
    rule_id = Text()
    score = serializers.FloatField()
    threshold = serializers.FloatField()
    in_context = serializers.BooleanField()
    rival_id = OptionalId(help_text="The rule that took this one's firing.")
    reason = Text()


class MatchSerializer(Shape):
    firings = FiringSerializer(many=True)
    instructions = Text()
    context = Text(help_text="That end user's own preferences, for a user message.")  # type: ignore[assignment]
    near_misses = NearMissSerializer(many=True)
    warning = OptionalText(help_text="Why some semantic rules could not be judged.")


class BacktestRequestSerializer(Shape):
    rule = JsonObject(required=False, allow_null=True, help_text="A rule's fields, its `text`, or both.")
    rule_id = OptionalId()
    agent_id = OptionalId()
    since = Time(required=False, allow_null=True)
    limit = serializers.IntegerField(default=DEFAULT_LIMIT, min_value=1, max_value=MAX_LIMIT)


class FindingSerializer(Shape):
    generation_id = Text(source="turn.id")
    trace_id = Text(source="turn.trace_id")
    external_id = OptionalText(source="turn.external_id")
    message_index = serializers.IntegerField()
    verdict = Text()
    evidence = Text()
    effect = Text(help_text="What the gate would have done: allow, hold or block.")


class BacktestSerializer(Shape):
    turns = serializers.IntegerField()
    fired = serializers.IntegerField()
    followed = serializers.IntegerField()
    ignored = serializers.IntegerField()
    stopped = serializers.IntegerField(help_text="Calls that would have been held or blocked.")
    approval_ids = serializers.ListField(
        child=Text(), help_text="Of the stopped calls that went to a reviewer."
    )
    unjudged_turns = serializers.IntegerField(help_text="Turns that could not be matched by meaning.")
    summary = Text()
    findings = FindingSerializer(many=True)


class TrialApi(Api):
    @operation("matchRules", "Match rules", body=MatchRequestSerializer, reply=MatchSerializer)
    def match(self, request: Request, **ids: str) -> Response:
        """The rules that a turn with this message would fire. Nothing is recorded."""
        self.actor.require(Can.READ)
        match, prompt = match_message(
            self.actor.project_id, _facts(self.actor, self.body(MatchRequestSerializer))
        )
        reply = {
            "firings": unsaved_firings(match, prompt),
            "instructions": prompt.text,
            "context": prompt.notes,
            "near_misses": describe_near_misses(prompt),
            "warning": match.problem,
        }
        return Response(MatchSerializer(reply).data)

    @operation("backtestRule", "Backtest rule", body=BacktestRequestSerializer, reply=BacktestSerializer)
    def backtest(self, request: Request, **ids: str) -> Response:
        """What a saved rule or a draft would have done on past turns, newest first."""
        self.actor.require(Can.READ)
        body = self.body(BacktestRequestSerializer)
        rule, agent = _rule(self.actor, body), _agent(self.actor, body)
        result = backtest_rule(
            self.actor.project_id,
            rule,
            agent_id=agent.id if agent else "",
            since=body.get("since"),
            limit=body["limit"],
        )
        return Response(BacktestSerializer(result).data)


def _agent(actor: Actor, body: dict[str, Any]) -> Agent | None:
    id = body.get("agent_id")
    return refer(Agent, actor, id, field="agent_id", code="AGENT_NOT_FOUND") if id else None


def _facts(actor: Actor, body: dict[str, Any]) -> TurnFacts:
    agent = _agent(actor, body)
    bound = list(agent.tools.values_list("name", flat=True)) if agent else []
    return TurnFacts(
        message=body["message"],
        agent_id=agent.id if agent else "",
        agent_role=agent.role if agent else "",
        tenant=body.get("tenant", ""),
        end_user=body.get("end_user", ""),
        events=body.get("events") or (),
        tool_names=[*bound, *(body.get("tool_names") or ())],
    )


def _rule(actor: Actor, body: dict[str, Any]) -> RuleSpec:
    fields, id = body.get("rule"), body.get("rule_id")
    if fields and id:
        raise Invalid("Send either rule or rule_id, not both.")
    if id:
        return access_rule(actor, id).spec
    if not fields:
        raise Invalid("Send a rule to try, or the rule_id of a saved one.", missingFields=["rule"])
    try:
        return prepare_rule(actor, fields)
    except Invalid as error:
        for name in {"unknownFields", "missingFields"} & error.meta.keys():
            error.meta[name] = [f"rule.{path}" for path in error.meta[name]]
        raise
