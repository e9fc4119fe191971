from typing import Any

from django import template
from django.utils import timezone

from wiki.models import ProceduralRule, Revision, Signal
from wiki.signals import stats
from wiki.signals.charts import adherence_chart
from wiki.signals.services import standing_signals

register = template.Library()
DAYS = 30
VERSIONS_SHOWN = 6


@register.inclusion_tag("signals/_rule_adherence.html", takes_context=True)
def rule_adherence(context: template.Context, rule: ProceduralRule, signals: bool = True) -> dict[str, Any]:
    """A card with the rule's figures in this project, by day and by version, and its open signals."""
    project = context["project"]
    days, by_day = stats.last_days(DAYS), stats.counts_by_day(project.pk, [rule.pk], DAYS)
    rewordings = rule.revisions.filter(change__in=[Revision.Change.EDITED, Revision.Change.RESTORED])
    marks = rewordings.order_by("version").values_list("created_at", "version")
    by_version = stats.counts_by_version(project.pk, rule.pk)
    return {
        "project": project,
        "rule": rule,
        "days": DAYS,
        "counts": stats.total(by_day),
        "chart": adherence_chart(
            days, by_day, {timezone.localdate(at): f"v{version}" for at, version in marks}
        ),
        "versions": sorted(by_version.items(), reverse=True)[:VERSIONS_SHOWN],
        "signals": signals and standing_signals(project.pk).filter(key=rule.pk, status=Signal.Status.OPEN),
    }
