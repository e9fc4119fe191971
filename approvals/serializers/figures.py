from rest_framework import serializers

from approvals.figures import MOST_TIMED
from approvals.synthesis.regions import MIN_APPROVALS
from naturali.api.fields import OptionalText, Text, Time
from naturali.api.serializers import Shape


class FiguresPeriodSerializer(Shape):
    days = serializers.IntegerField(
        default=14,
        min_value=1,
        max_value=366,
        help_text="Count the calls held in this many days, with today.",
    )


class EndingsSerializer(Shape):
    held = serializers.IntegerField(help_text="The sum of the seven counts that follow.")
    approved = serializers.IntegerField(help_text="Unedited, whether or not the call then ran.")
    edited = serializers.IntegerField(help_text="Approved with other arguments.")
    rejected = serializers.IntegerField()
    expired = serializers.IntegerField(help_text="Nobody decided in time.")
    cancelled = serializers.IntegerField()
    lapsed = serializers.IntegerField(help_text="Ended early and undecided, as when a retry was let through.")
    waiting = serializers.IntegerField()
    expired_share = serializers.FloatField(allow_null=True, help_text="Of those decided or expired, 0 to 1.")


class RuleWorkSerializer(EndingsSerializer):
    rule_id = Text()
    title = OptionalText()
    is_deleted = serializers.BooleanField()
    always_approved = serializers.BooleanField(
        help_text=f"At least {MIN_APPROVALS} were approved, and none was edited, rejected or cancelled."
    )
    proposal_id = OptionalText(help_text="The Stop asking? proposal that waits for this rule.")


class DecisionTimeSerializer(Shape):
    timed = serializers.IntegerField(help_text=f"How many decisions: the latest, up to {MOST_TIMED:,}.")
    median_seconds = serializers.FloatField(allow_null=True)
    p90_seconds = serializers.FloatField(allow_null=True, help_text="Nine in ten took no longer.")


class ApprovalFiguresSerializer(EndingsSerializer):
    since = Time()
    decision_time = DecisionTimeSerializer()
    rules = RuleWorkSerializer(
        many=True, help_text="Most holds first. A call counts for each rule that held it."
    )
