from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from rest_framework.request import Request
from rest_framework.response import Response

from naturali.api.views import Api, CrudApi, operation
from naturali.core.access import access, visible
from naturali.core.actor import Can
from wiki.models import Signal
from wiki.selectors import stats
from wiki.selectors.rules import access_rule
from wiki.serializers.signals import (
    RuleStatsSerializer,
    SignalFilterSerializer,
    SignalSerializer,
    SignalUpdateSerializer,
)
from wiki.services.signals import set_signal_status


class SignalApi(CrudApi):
    noun = "signal"
    serializer_class = SignalSerializer
    update_shape = SignalUpdateSerializer
    filter_shape = SignalFilterSerializer

    def find_all(self, filters: dict[str, Any]) -> QuerySet[Signal]:
        return visible(Signal, self.actor).filter(**filters).order_by("-created_at")

    def find(self, id: str) -> Signal:
        return access(Signal, self.actor, id)

    def change(self, id: str, fields: dict[str, Any]) -> Signal:
        if not fields:
            return access(Signal, self.actor, id, Can.MANAGE)
        return set_signal_status(actor=self.actor, signal_id=id, status=fields["status"])


class RuleStatsApi(Api):
    @operation("getRuleStats", "Count a rule's firings and verdicts in live turns", reply=RuleStatsSerializer)
    def show(self, request: Request, project_id: str, rule_id: str) -> Response:
        rule = access_rule(self.actor, rule_id)
        days = stats.counts_by_day(project_id, [rule.pk], days=None)
        by_day = [{"day": day, **asdict(days[day])} for day in sorted(days)]
        return Response(RuleStatsSerializer({**asdict(stats.total(days)), "by_day": by_day}).data)
