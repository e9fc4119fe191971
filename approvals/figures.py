"""How held calls end, how long that takes, and which rules hold them. The overview and the API both ask here."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, time
from itertools import chain
from math import ceil
from statistics import median

from django.db.models import Case, Count, F, Q, QuerySet, Value, When
from django.utils import timezone

from approvals.models import OTHERWISE_APPROVED, PLAINLY_APPROVED, STOP_ASKING, Approval, Origin, Status
from approvals.synthesis.regions import MIN_APPROVALS
from naturali.core import clock
from naturali.core.access import visible
from naturali.core.actor import Actor
from wiki.models import ProceduralRule
from wiki.selectors.rules import visible_rules, within_sight
from wiki.selectors.stats import last_days

MOST_TIMED = 1000  # neither database has a quick median, and this many settle one
_SLOW_SHARE = 0.9

_Tally = tuple[list[str], str, int]  # the rules that held some calls, a field of `Endings`, and how many


@dataclass(frozen=True, kw_only=True)
class Endings:
    """Each held call counts under one of these."""

    approved: int = 0  # as it was asked, whether or not it then ran
    edited: int = 0
    rejected: int = 0
    expired: int = 0  # nobody decided in time
    cancelled: int = 0
    lapsed: int = 0  # it needed no decision any more: a retry was let through, or its end user was erased
    waiting: int = 0

    @property
    def decided(self) -> int:
        return self.approved + self.edited + self.rejected

    @property
    def held(self) -> int:
        return self.decided + self.expired + self.cancelled + self.lapsed + self.waiting

    @property
    def expired_share(self) -> float | None:
        """Of the calls that were decided or ran out of time."""
        due = self.decided + self.expired
        return self.expired / due if due else None


@dataclass(frozen=True, kw_only=True)
class RuleWork(Endings):
    rule_id: str
    title: str  # empty if nothing is left of the rule
    is_deleted: bool
    proposal_id: str  # of the Stop asking? proposal that waits, if any

    @property
    def always_approved(self) -> bool:
        """On the evidence that Stop asking? needs, for which a cancelled call is an objection too."""
        return self.approved >= MIN_APPROVALS and not (self.edited or self.rejected or self.cancelled)


@dataclass(frozen=True)
class DecisionTime:
    """From the hold to the approval or rejection that settled it."""

    timed: int = 0
    median_seconds: float | None = None
    p90_seconds: float | None = None


@dataclass(frozen=True, kw_only=True)
class Figures(Endings):
    since: datetime
    decision_time: DecisionTime
    rules: list[RuleWork]  # most holds first


def approval_figures(actor: Actor, days: int) -> Figures:
    """Of the calls that were held in the last `days` days, today included."""
    since = timezone.make_aware(datetime.combine(last_days(days)[0], time.min))
    calls = visible(Approval, actor).filter(origin=Origin.TOOL_CALL, created_at__gte=since)
    total: Counter[str] = Counter()
    by_rule: dict[str, Counter[str]] = defaultdict(Counter)
    for rule_ids, ending, count in chain(_count_approved(calls), _count_others(calls)):
        total[ending] += count
        for rule_id in set(rule_ids):
            by_rule[rule_id][ending] += count
    return Figures(
        since=since, decision_time=_decision_time(calls, since), rules=_rule_work(actor, by_rule), **total
    )


def _count_approved(calls: QuerySet[Approval]) -> Iterator[_Tally]:
    """Most calls are, and an index alone counts most of those."""
    for rule_ids, count in calls.filter(PLAINLY_APPROVED).values_list("rule_ids").annotate(count=Count("*")):
        yield rule_ids, "approved", count
    groups = calls.filter(OTHERWISE_APPROVED).values_list("rule_ids")
    for rule_ids, count, edited in groups.annotate(count=Count("*"), edited=Count("edited_arguments")):
        yield rule_ids, "approved", count - edited
        yield rule_ids, "edited", edited


def _count_others(calls: QuerySet[Approval]) -> Iterable[_Tally]:
    never_ran = Q(status=Status.EXPIRED) & ~Q(resolved_by_name="")  # it keeps the reviewer who approved it
    ending = Case(
        When(status=Status.REJECTED, then=Value("rejected")),
        When(status=Status.CANCELLED, then=Value("cancelled")),
        When(never_ran & Q(edited_arguments__isnull=True), then=Value("approved")),
        When(never_ran, then=Value("edited")),
        When(status=Status.PENDING, expires_at__gt=clock.now(), then=Value("waiting")),
        When(Q(was_overtaken=True) | Q(resolved_at__lt=F("expires_at")), then=Value("lapsed")),
        default=Value("expired"),
    )
    # By name, so that the queue's index serves.
    others = calls.filter(status__in=[status for status in Status if status != Status.APPROVED])
    return others.annotate(ending=ending).values_list("rule_ids", "ending").annotate(count=Count("*"))


def _decision_time(calls: QuerySet[Approval], since: datetime) -> DecisionTime:
    """An approved call that then expired or was cancelled is left out, as it no longer says when it was approved."""
    decided = calls.filter(resolved_at__gte=since).exclude(status__in=[Status.EXPIRED, Status.CANCELLED])
    latest = decided.order_by("-resolved_at").values_list("created_at", "resolved_at")[:MOST_TIMED]
    seconds = sorted(max((end - start).total_seconds(), 0) for start, end in latest if end)
    if not seconds:
        return DecisionTime()
    slow = seconds[ceil(_SLOW_SHARE * len(seconds)) - 1]
    return DecisionTime(len(seconds), round(median(seconds), 1), round(slow, 1))


def _rule_work(actor: Actor, by_rule: dict[str, Counter[str]]) -> list[RuleWork]:
    rules = ProceduralRule.with_deleted.filter(within_sight(actor.project_id), pk__in=by_rule)
    titles = dict(rules.values_list("pk", "title"))
    remaining = set(visible_rules(actor).filter(pk__in=by_rule).values_list("pk", flat=True))
    proposals = Approval.objects.filter(project_id=actor.project_id, proposal_source=STOP_ASKING).waiting()
    proposal_ids = {
        proposal.changed_rule_id: proposal.id for proposal in proposals.only("origin", "rule_ids")
    }
    work = [
        RuleWork(
            rule_id=rule_id,
            title=titles.get(rule_id, ""),
            is_deleted=rule_id not in remaining,
            proposal_id=proposal_ids.get(rule_id, ""),
            **endings,
        )
        for rule_id, endings in by_rule.items()
    ]
    return sorted(work, key=lambda rule: (-rule.held, rule.title, rule.rule_id))
