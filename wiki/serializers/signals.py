from rest_framework import serializers

from naturali.api.fields import Text
from naturali.api.serializers import Resource, Shape
from wiki.models import Signal


class SignalSerializer(Resource):
    rule_ids = serializers.ListField(child=Text(), help_text="The procedural rules that it is about.")
    trace_ids = serializers.ListField(child=Text(), help_text="Up to five examples.")

    class Meta:
        model = Signal
        fields = [
            *("id", "kind", "rule_ids", "summary", "status", "trace_ids"),
            *("created_at", "updated_at", "closed_at"),
        ]


class SignalUpdateSerializer(Shape):
    status = Text(help_text="open or dismissed. A signal closes by itself when its cause ends.")


class SignalFilterSerializer(Shape):
    status = serializers.ChoiceField(Signal.Status.values, required=False)
    kind = serializers.ChoiceField(Signal.Kind.values, required=False)


class CountsSerializer(Shape):
    fired = serializers.IntegerField()
    followed = serializers.IntegerField()
    ignored = serializers.IntegerField()
    unchecked = serializers.IntegerField()
    prevented = serializers.IntegerField()
    overridden = serializers.IntegerField()


class DayCountsSerializer(CountsSerializer):
    day = serializers.DateField()


class RuleStatsSerializer(CountsSerializer):
    by_day = DayCountsSerializer(many=True, help_text="The days on which the rule fired, oldest first.")
