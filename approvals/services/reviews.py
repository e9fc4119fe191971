"""Keeping a held call's reviewers in step with the rules that hold it."""

from collections.abc import Sequence
from datetime import timedelta

from approvals.models import CALL_LIFETIME, Approval, Origin
from wiki.engine.review import Review
from wiki.models import ProceduralRule


def route(item: Approval, rule_ids: Sequence[str]) -> timedelta:
    """Ask the reviewers of these rules too, and return the shortest wait that they allow. The caller saves."""
    stored = dict(ProceduralRule.objects.filter(pk__in=rule_ids).values_list("pk", "review"))
    reviews = {rule_id: Review.read(stored.get(rule_id) or {}) for rule_id in rule_ids}
    for rule_id, review in reviews.items():
        if review.narrows and rule_id not in item.reviews:
            item.reviews[rule_id] = review.to_json()
            item.rule_ids = list(dict.fromkeys([*item.rule_ids, rule_id]))
    return min((review.wait or CALL_LIFETIME for review in reviews.values()), default=CALL_LIFETIME)


def reroute_waiting(rule_id: str) -> None:
    """Its waiting calls go to the people whom it now names. One that needed two approvals still does."""
    rule = ProceduralRule.objects.get(pk=rule_id)
    waiting = Approval.objects.waiting().filter(origin=Origin.TOOL_CALL, rule_ids__icontains=f'"{rule_id}"')
    if not rule.is_global:
        waiting = waiting.filter(project_id=rule.project_id)
    today = Review.read(rule.review or {})
    for item in waiting.order_by("created_at").select_for_update(no_key=True):
        before = Review.read(item.reviews.pop(rule_id, {}))
        review = today.model_copy(update={"approvals": max(before.approvals, today.approvals)})
        if review.narrows:
            item.reviews[rule_id] = review.to_json()
        item.save(update_fields=["reviews"])
