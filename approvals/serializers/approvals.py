"""An item as the API and webhooks show it."""

from datetime import datetime
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from approvals.models import Approval, Origin, Status
from approvals.routing import Standing, Team, standing_of
from naturali.api.fields import JsonObject, OptionalText, Text, Time
from naturali.api.serializers import Shape
from naturali.turns.models import Outcome
from wiki.serializers.rule_fields import RuleObject


class ProposedActionSerializer(Shape):
    tool_id = OptionalText()
    action = Text(source="tool_name", help_text="The tool's name.")
    arguments = serializers.JSONField()


class _StoredTime(Time):
    """JSON holds it as text."""

    def to_representation(self, value: Any) -> str:
        return super().to_representation(datetime.fromisoformat(value))


class SignOffSerializer(Shape):
    by = Text(help_text="The id of a person or a key.")
    name = Text()
    at = _StoredTime()
    edited = serializers.BooleanField(help_text="Whether these arguments are theirs.")
    reason = OptionalText()


class NoteSerializer(Shape):
    by = Text()
    name = Text()
    at = _StoredTime()
    text = Text()


class ProgressSerializer(Shape):
    given = serializers.IntegerField()
    needed = serializers.IntegerField(help_text="In all, those given included.")
    waits_for = OptionalText(help_text="In words, such as `another admin`.")
    awaited_user_ids = serializers.SerializerMethodField(help_text="Whose approval would count now.")

    def get_awaited_user_ids(self, standing: Standing) -> list[str]:
        return [person.id for person in standing.awaited]


class ApprovalSerializer(Shape):
    _team: Team | None = None  # read once for a whole list

    id = Text()
    project_id = Text()
    origin = serializers.ChoiceField(Origin.choices)
    status = serializers.ChoiceField(Status.choices)
    proposed_action = serializers.SerializerMethodField()
    proposed_rule = RuleObject(allow_null=True)
    reasoning = OptionalText()
    rule_ids = serializers.ListField(child=Text())
    dedup_key = Text()
    previous_item_id = OptionalText()
    generation_id = OptionalText()
    agent_id = OptionalText()
    conversation_id = OptionalText()
    tool_call_id = OptionalText()
    end_user = OptionalText()
    tenant = OptionalText()
    metadata = JsonObject(allow_null=True)
    review = serializers.SerializerMethodField(help_text="While it waits: how far its approval has come.")
    approvals = serializers.SerializerMethodField(help_text="Of a call: those that count.")
    pending_arguments = JsonObject(allow_null=True, help_text="An edit that lacks its other approvals.")
    edited_by_name = OptionalText()
    notes = NoteSerializer(many=True)
    resolved_by = OptionalText(help_text="Of several who approved, the last.")
    resolution_reason = OptionalText()
    edited_arguments = JsonObject(allow_null=True)
    edited_rule = RuleObject(allow_null=True, help_text="The fields accepted in place of the proposed ones.")
    saved_rule_id = OptionalText()
    outcome = OptionalText(help_text=f"One of {', '.join(Outcome.values)}.")
    result = serializers.JSONField(allow_null=True)
    created_at = Time()
    expires_at = Time()
    resolved_at = Time(allow_null=True)
    released_at = Time(allow_null=True)
    told_at = Time(allow_null=True, help_text="When the agent heard how it ended.")

    @extend_schema_field(ProposedActionSerializer(allow_null=True))
    def get_proposed_action(self, item: Approval) -> dict[str, Any] | None:
        if item.is_proposal:
            return None
        return dict(ProposedActionSerializer(item).data)

    @extend_schema_field(ProgressSerializer(allow_null=True))
    def get_review(self, item: Approval) -> dict[str, Any] | None:
        if item.status != Status.PENDING:
            return None
        return dict(ProgressSerializer(self._standing_of(item)).data)

    @extend_schema_field(SignOffSerializer(many=True))
    def get_approvals(self, item: Approval) -> list[Any]:
        counted = self._standing_of(item).counted if item.status == Status.PENDING else item.sign_offs
        return list(SignOffSerializer(counted, many=True).data)

    def _standing_of(self, item: Approval) -> Standing:
        self._team = self._team or Team(item.project_id)
        return standing_of(item, self._team)
