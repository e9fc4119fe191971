from collections.abc import Sequence
from typing import Any

from django import template

from approvals.briefing.looked_up import looked_up_before
from approvals.briefing.precedents import precedents_of
from approvals.briefing.rule_fields import places_read
from approvals.models import Approval, Status
from wiki.models import ProceduralRule

register = template.Library()


@register.inclusion_tag("approvals/_looked_up.html")
def looked_up(item: Approval, rules: Sequence[ProceduralRule]) -> dict[str, Any]:
    if item.is_proposal or item.erased_at:
        return {}
    if item.attempt is None or item.attempt.generation.erased_at:
        return {"trace_is_gone": True}
    return {"found": looked_up_before(item.attempt, places_read(rules))}


@register.inclusion_tag("approvals/_precedents.html")
def precedents(item: Approval, rules: Sequence[ProceduralRule]) -> dict[str, Any]:
    if item.is_proposal or item.status != Status.PENDING:
        return {}
    return {"item": item, "found": precedents_of(item, places_read(rules))}
