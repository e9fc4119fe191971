"""Keeping a held call's reviewers in step with the rules that hold it."""

from collections.abc import Sequence
from datetime import timedelta

from approvals.models import CALL_LIFETIME, Approval, Origin
from approvals.routing import standing_of
from approvals.services.records import announce_progress
from naturali.projects.selectors.team import Person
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


def route_retry(item: Approval, rule_ids: Sequence[str]) -> None:
    """The agent has made the waiting call again, and this time other rules may hold it."""
    if new_rule_ids := [rule_id for rule_id in rule_ids if rule_id not in item.rule_ids]:
        asked = standing_of(item).awaited
        route(item, new_rule_ids)
        _save_route(item, asked)


def reroute_waiting(rule_id: str) -> None:
    """Its waiting calls go to the people whom it now names. One that needed two approvals still does."""
    rule = ProceduralRule.objects.get(pk=rule_id)
    waiting = Approval.objects.waiting().filter(origin=Origin.TOOL_CALL, rule_ids__icontains=f'"{rule_id}"')
    if not rule.is_global:
        waiting = waiting.filter(project_id=rule.project_id)
    today = Review.read(rule.review or {})
    for item in waiting.order_by("created_at").select_for_update(no_key=True):
        asked = standing_of(item).awaited
        before = Review.read(item.reviews.pop(rule_id, {}))
        review = today.model_copy(update={"approvals": max(before.approvals, today.approvals)})
        if review.narrows:
            item.reviews[rule_id] = review.to_json()
        _save_route(item, asked)


def _save_route(item: Approval, asked: Sequence[Person]) -> None:
    """Those who were not `asked` before hear of it."""
    item.save(update_fields=["reviews", "rule_ids"])
    if any(person not in asked for person in standing_of(item).awaited):
        announce_progress(item)
