"""When a rule, or a memory rule, deserves a person's attention."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from functools import cache

from django.db.models import Exists, OuterRef, QuerySet

from memory.models import MemoryRule, MemoryRuleRun
from naturali.core import clock
from naturali.turns.models import LIVE_DOORS, Generation
from wiki.engine.spec import Scope
from wiki.models import Firing, Page, ProceduralRule, RuleTally, Signal
from wiki.services.signals import MAX_EXAMPLES, Finding, standing_signals, sync_signals
from wiki.signals import stats
from wiki.signals.tallies import COUNTED, fold_firings

Kind = Signal.Kind
WINDOW = 10  # the latest firings that are looked at
STALE_AFTER = timedelta(days=30)
IGNORED_TO_OPEN, IGNORED_TO_STAY = 5, 4
OVERRIDDEN_TO_OPEN = 5
SILENT_FOR, SILENT_TURNS = timedelta(days=7), 30
MEMORY_RUNS, FAILURES_TO_OPEN = 5, 3


def review_new_firings(project_id: str) -> None:
    if changed := fold_firings(project_id):
        _review_rules(project_id, changed)
        sync_signals(project_id, Kind.NEVER_FIRES, [], among=changed)


def review_project(project_id: str) -> None:
    """Also what no firing announces: a rule was changed, time has passed, a memory rule failed."""
    changed = fold_firings(project_id)
    flagged = standing_signals(project_id).filter(kind__in=[Kind.IGNORED, Kind.OVERRIDDEN])
    _review_rules(project_id, changed | set(flagged.values_list("key", flat=True)))
    sync_signals(project_id, Kind.NEVER_FIRES, _silent_rules(project_id))
    sync_signals(project_id, Kind.MEMORY_RULE_FAILING, _failing_memory_rules(project_id))


def _watched_rules() -> QuerySet[ProceduralRule]:
    """A customer's own preference is not the team's to mend."""
    active = ProceduralRule.objects.filter(status=Page.Status.ACTIVE).defer("vectors", "body")
    return active.exclude(source__startswith="agent:", end_user__gt="")


def _review_rules(project_id: str, rule_ids: Collection[str]) -> None:
    rules = list(_watched_rules().filter(pk__in=rule_ids).exclude(mode="observe"))
    counts = stats.counts_by_rule(project_id, rule_ids, days=STALE_AFTER.days + 1)
    ignored = (_ignored(project_id, rule) for rule in rules if counts[rule.pk].ignored >= IGNORED_TO_STAY)
    beaten = (_overridden(project_id, r) for r in rules if counts[r.pk].overridden >= OVERRIDDEN_TO_OPEN)
    sync_signals(project_id, Kind.IGNORED, filter(None, ignored), among=rule_ids)
    sync_signals(project_id, Kind.OVERRIDDEN, filter(None, beaten), among=rule_ids)


def _latest(project_id: str, rule: ProceduralRule, **traits: object) -> list[Firing]:
    firings = Firing.objects.filter(COUNTED, rule=rule, project_id=project_id, **traits)
    recent = firings.filter(occurred_at__gte=clock.now() - STALE_AFTER).order_by("-occurred_at")
    return list(recent.select_related("generation")[:WINDOW])


def _ignored(project_id: str, rule: ProceduralRule) -> Finding | None:
    # One query for each verdict, as each can then stop after ten rows of an index.
    both = [f for v in ("followed", "ignored") for f in _latest(project_id, rule, verdict=v, injected=True)]
    latest = sorted(both, key=lambda firing: (firing.occurred_at, firing.created_at), reverse=True)[:WINDOW]
    # A rule that was reworded, or is now enforced, starts with a clean record.
    current = [firing for firing in latest if (firing.action, firing.mode) == (rule.action, rule.mode)]
    ignored = [firing for firing in current if firing.verdict == Firing.Verdict.IGNORED]
    if len(ignored) < IGNORED_TO_STAY:
        return None
    return Finding(
        rule.pk,
        f"“{rule}” was ignored in {len(ignored)} of its last {len(current)} firings.",
        rule_ids=[rule.pk],
        trace_ids=[firing.generation.trace_id for firing in ignored],
        opens=len(ignored) >= IGNORED_TO_OPEN,
    )


def _overridden(project_id: str, rule: ProceduralRule) -> Finding | None:
    latest = [firing for firing in _latest(project_id, rule) if firing.rule_version == rule.version]
    if len(latest) < OVERRIDDEN_TO_OPEN or not all(firing.overridden_by_id for firing in latest):
        return None
    winner_id = Counter(firing.overridden_by_id for firing in latest).most_common(1)[0][0]
    # After an edit to the winner, only a new firing can show that it still wins.
    winners = ProceduralRule.objects.filter(status=Page.Status.ACTIVE, updated_at__lte=latest[0].occurred_at)
    if (winner := winners.filter(pk=winner_id or "").first()) is None:
        return None
    return Finding(
        rule.pk,
        f"“{rule}” gave way to “{winner}” in its last {len(latest)} firings, so the agent never saw it.",
        rule_ids=[rule.pk, winner.pk],
        trace_ids=[firing.generation.trace_id for firing in latest],
    )


def _silent_rules(project_id: str) -> Iterator[Finding]:
    @cache
    def latest_turns(scope: Scope) -> list[tuple[datetime, str]]:
        return list(_turns_in(project_id, scope).values_list("occurred_at", "trace_id")[:SILENT_TURNS])

    settled = _watched_rules().filter(project_id=project_id, updated_at__lte=clock.now() - SILENT_FOR)
    for rule in settled.exclude(Exists(RuleTally.objects.filter(rule_id=OuterRef("pk")))):
        turns = [] if _forbids(rule) else latest_turns(rule.scope)
        if len(turns) == SILENT_TURNS and turns[-1][0] >= rule.updated_at:
            days = (clock.now() - rule.updated_at).days
            yield Finding(
                rule.pk,
                f"“{rule}” has never fired, {days} days after it was last saved.",
                rule_ids=[rule.pk],
                trace_ids=[trace_id for _, trace_id in turns[:MAX_EXAMPLES]],
            )


def _forbids(rule: ProceduralRule) -> bool:
    """Such a rule fires only when it is broken, so its silence is good news."""
    return bool(rule.check_json["type"] == "never") if rule.check_json else rule.mode == "block"


def _turns_in(project_id: str, scope: Scope) -> QuerySet[Generation]:
    filters = {
        "agent_id": scope.agent_id,
        "agent__role": scope.role,
        "tenant": scope.tenant,
        "end_user": scope.end_user,
    }
    turns = Generation.objects.filter(project_id=project_id, door__in=LIVE_DOORS)
    turns = turns.filter(occurred_at__gte=clock.now() - STALE_AFTER).exclude(status__in=Generation.OPEN)
    return turns.filter(**{name: value for name, value in filters.items() if value}).order_by("-occurred_at")


def _failing_memory_rules(project_id: str) -> Iterator[Finding]:
    rules = MemoryRule.objects.filter(project_id=project_id, enabled=True)
    for rule in rules.select_related("store", "agent", "tool"):
        runs = rule.runs.filter(created_at__gte=rule.updated_at).exclude(status=MemoryRuleRun.Status.PENDING)
        latest = list(
            runs.order_by("-created_at").values_list("status", "generation__trace_id")[:MEMORY_RUNS]
        )
        failed = [trace_id for status, trace_id in latest if status == MemoryRuleRun.Status.FAILED]
        if len(failed) >= FAILURES_TO_OPEN:
            summary = f"The memory rule “{rule}” failed on {len(failed)} of its last {len(latest)} turns."
            yield Finding(rule.pk, summary, trace_ids=failed)
