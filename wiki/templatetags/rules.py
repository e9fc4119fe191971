from datetime import date
from typing import Any

from django import template
from django.urls import reverse
from django.utils import timezone

from wiki.adherence.charts import adherence_chart
from wiki.models import ProceduralRule, Revision, Signal
from wiki.selectors import stats
from wiki.selectors.rules import can_change
from wiki.selectors.signals import standing_signals

register = template.Library()
DAYS = 30
VERSIONS_SHOWN = 6

register.filter("can_change", can_change)


@register.simple_tag(takes_context=True)
def counted_turns(
    context: template.Context, figure: str = "", *, rule: str = "", since: date | None = None
) -> str:
    """The address of the traces behind a figure, such as "ignored". By default, of the last 30 days."""
    query = {
        "source": "live",
        "verdict": figure,
        "rule": rule,
        "since": str(since or stats.last_days(DAYS)[0]),
    }
    given = {name: value for name, value in query.items() if value}
    return reverse("traces:list", args=[context["project"].pk], query=given)


@register.inclusion_tag("wiki/signals/_rule_adherence.html", takes_context=True)
def rule_adherence(context: template.Context, rule: ProceduralRule, signals: bool = True) -> dict[str, Any]:
    """A card with the rule's figures in this project, by day and by version, and its open signals."""
    project = context["project"]
    days, by_day = stats.last_days(DAYS), stats.counts_by_day(project.pk, [rule.pk], DAYS)
    rewordings = rule.revisions.filter(change__in=[Revision.Change.EDITED, Revision.Change.RESTORED])
    saved_at = rewordings.order_by("version").values_list("created_at", "version")
    markers = {timezone.localdate(at): f"v{version}" for at, version in saved_at}
    by_version = stats.counts_by_version(project.pk, rule.pk)
    open_signals = standing_signals(project.pk).filter(key=rule.pk, status=Signal.Status.OPEN)
    return {
        "project": project,
        "rule": rule,
        "days": DAYS,
        "counts": stats.total(by_day),
        "chart": adherence_chart(days, by_day, markers),
        "versions": sorted(by_version.items(), reverse=True)[:VERSIONS_SHOWN],
        "signals": open_signals if signals else [],
    }
