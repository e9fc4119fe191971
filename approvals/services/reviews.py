"""Keeping a held call's reviewers in step with the rules that hold it, and with the team."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import QuerySet

from approvals.models import CALL_LIFETIME, Approval, Note, Origin, Status
from approvals.routing import Team, standing_of
from approvals.services.records import announce_progress
from naturali.core import clock
from naturali.core.actor import Actor
from naturali.projects.audit import record_event
from naturali.projects.selectors.team import Person
from naturali.turns.models import Decision
from naturali.turns.stages import Ruling
from wiki.engine.review import Review
from wiki.models import ProceduralRule

_REOPENED = "This was approved, but before it could run, another rule came to hold it."


def route_new(item: Approval) -> None:
    """For a call that is being filed: whom its rules ask, and how long they let it wait."""
    reviews = _reviews_of(item.rule_ids)
    item.reviews = {rule_id: review.to_json() for rule_id, review in reviews.items() if review.narrows}
    item.expires_at = item.created_at + _shortest_wait(reviews)


def add_holding_rules(item: Approval, today: Ruling) -> bool:
    """An edit, or what has happened since, may bring in rules that ask for more. If so, the caller saves."""
    if today.decision != Decision.HOLD:
        return False
    unasked = _reviews_of([rule_id for rule_id in today.rule_ids if rule_id not in item.reviews])
    added = {rule_id: review for rule_id, review in unasked.items() if review.narrows}
    for rule_id, review in added.items():
        _ask(item, rule_id, review)
        if review.wait:
            item.expires_at = min(item.expires_at, clock.now() + review.wait)
    if added:
        item.reasoning = _with_lines(item.reasoning, today.reason)
        item.check_evidence = _with_lines(item.check_evidence, today.evidence)
    return bool(added)


def route_retry(item: Approval, today: Ruling) -> None:
    """The agent has made the waiting call again."""
    if set(today.rule_ids) <= set(item.rule_ids):
        return
    asked = standing_of(item).awaited
    if add_holding_rules(item, today):
        _save_route(item, asked)


def reopen_if_held_anew(item: Approval, today: Ruling) -> bool:
    """An approved call waits again if a rule now holds it whose reviewers have not approved.

    Three calls may each fit a budget when they are approved, and only the first when they run.
    """
    if today.decision != Decision.HOLD:
        return False
    locked = Approval.objects.releasable().select_for_update(no_key=True).filter(pk=item.pk).first()
    if locked is None:
        return False
    if not add_holding_rules(locked, today) or standing_of(locked).is_settled:
        return False
    _reopen(locked)
    item.refresh_from_db()
    return True


def reroute_waiting(rule_id: str, successor_id: str) -> None:
    """The rule's waiting calls go to those whom it, or its successor, now names. Two approvals stay two."""
    rule = ProceduralRule.objects.get(pk=successor_id or rule_id)
    held = _waiting_calls().filter(rule_ids__icontains=f'"{rule_id}"')
    if not rule.is_global:
        held = held.filter(project_id=rule.project_id)
    today = Review.read(rule.review or {})
    for item in held.select_for_update(no_key=True):
        asked = standing_of(item).awaited
        before = Review.read(item.reviews.pop(rule_id, {}))
        review = today.model_copy(update={"approvals": max(before.approvals, today.approvals)})
        if review.narrows:
            _ask(item, rule.id, review)
        _save_route(item, asked)


def ask_in_place_of(project_id: str, user_id: str) -> None:
    """Someone has left or has another role. Those who now have to step in hear of the calls that wait."""
    team = Team(project_id)
    person = team.find(user_id)
    for item in _waiting_calls().filter(project_id=project_id).exclude(reviews={}):
        standing = standing_of(item, team)
        if person and any(panel.admits(person) for panel in standing.panels):
            continue
        has_lapsed = any(each["by"] == user_id for each in item.sign_offs)
        if has_lapsed or any(panel.empty_places for panel in standing.panels):
            announce_progress(item)


def _waiting_calls() -> QuerySet[Approval]:
    """Oldest first, the order in which they are locked."""
    return Approval.objects.waiting().filter(origin=Origin.TOOL_CALL).order_by("created_at")


def _reviews_of(rule_ids: Sequence[str]) -> dict[str, Review]:
    stored = dict(ProceduralRule.objects.filter(pk__in=rule_ids).values_list("pk", "review"))
    return {rule_id: Review.read(stored.get(rule_id) or {}) for rule_id in rule_ids}


def _shortest_wait(reviews: dict[str, Review]) -> timedelta:
    return min((review.wait or CALL_LIFETIME for review in reviews.values()), default=CALL_LIFETIME)


def _ask(item: Approval, rule_id: str, review: Review) -> None:
    item.reviews[rule_id] = review.to_json()
    item.rule_ids = list(dict.fromkeys([*item.rule_ids, rule_id]))


def _with_lines(text: str, more: str) -> str:
    return "\n".join(dict.fromkeys([*text.splitlines(), *more.splitlines()]))


def _save_route(item: Approval, asked: Sequence[Person]) -> None:
    """Those who were not `asked` before hear of it."""
    item.save(update_fields=["reviews", "rule_ids", "reasoning", "check_evidence", "expires_at"])
    if any(person not in asked for person in standing_of(item).awaited):
        announce_progress(item)


def _reopen(item: Approval) -> None:
    """The approvals that it has, and their arguments, stand."""
    naturali = Actor.system(item.project_id)
    item.status = Status.PENDING
    item.expires_at = clock.now() + _shortest_wait(_reviews_of(item.rule_ids))
    item.pending_arguments, item.edited_arguments = item.edited_arguments, None
    item.resolved_by = item.resolved_by_name = item.resolution_reason = ""
    item.resolved_at = item.told_at = item.reminded_at = None
    item.notes.append(Note(by=naturali.id, name=naturali.name, at=clock.now().isoformat(), text=_REOPENED))
    item.save()
    record_event(naturali, "approval.reopened", item)
    announce_progress(item)
