"""When a rule, or a memory rule, deserves a person's attention."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from memory.models import MemoryRule, MemoryRuleRun
from naturali.core import clock
from naturali.projects.selectors.team import reviewers_in
from naturali.turns.doors import LIVE_DOORS
from naturali.turns.models import Generation
from wiki.engine.list_words import ask_for_names
from wiki.engine.named_tools import tools_named_by
from wiki.engine.review import Review
from wiki.engine.spec import GATING_MODES, RuleSpec, Scope
from wiki.engine.wording import join_words
from wiki.models import Firing, Page, ProceduralRule, RuleTally, Signal
from wiki.panels import Panel, describe_shortage
from wiki.parsing.offered_checks import offer_check
from wiki.selectors import stats
from wiki.selectors.firings import COUNTED
from wiki.selectors.revisions import edits_of
from wiki.selectors.rules import within_sight
from wiki.selectors.scopes import in_scope
from wiki.selectors.tools import project_tools
from wiki.triggers.standing import Standing

Kind = Signal.Kind
WINDOW = 10  # the latest firings that are looked at
STALE_AFTER = timedelta(days=30)
IGNORED_TO_OPEN, IGNORED_TO_STAY = 5, 4
OVERRIDDEN_TO_OPEN = 5
SILENT_FOR, SILENT_TURNS = timedelta(days=7), 30
MEMORY_RUNS, FAILURES_TO_OPEN = 5, 3
MAX_EXAMPLES = 5


@dataclass(frozen=True, slots=True)
class Finding:
    """None of it may hold an end user's words: a signal outlives erasing them, and is sent out."""

    key: str
    summary: str
    rule_ids: Sequence[str] = ()
    trace_ids: Sequence[str] = ()
    details: dict[str, Any] = field(default_factory=dict)
    # False between the level that opens a signal and the lower one that closes it, so that it does not flap.
    opens: bool = True


def find_unheeded_rules(project_id: str, rule_ids: Collection[str]) -> dict[Kind, list[Finding]]:
    """Those of these rules that fire to no effect: the agent ignores them, or never sees them."""
    findings: dict[Kind, list[Finding]] = {Kind.IGNORED: [], Kind.OVERRIDDEN: []}
    # The tallies rule out most rules, whose firings then need not be read.
    counts = stats.counts_by_rule(project_id, rule_ids, days=STALE_AFTER.days + 1)
    for rule in _watched_rules(project_id).filter(pk__in=rule_ids).exclude(mode="observe"):
        if counts[rule.pk].ignored >= IGNORED_TO_STAY and (found := _ignored(project_id, rule)):
            findings[Kind.IGNORED].append(found)
        if counts[rule.pk].overridden >= OVERRIDDEN_TO_OPEN and (found := _overridden(project_id, rule)):
            findings[Kind.OVERRIDDEN].append(found)
    return findings


def _watched_rules(project_id: str) -> QuerySet[ProceduralRule]:
    """A customer's own preference is not the team's to mend."""
    active = ProceduralRule.objects.filter(within_sight(project_id), status=Page.Status.ACTIVE)
    return active.exclude(source__startswith="agent:", end_user__gt="").defer("vectors", "body")


def _latest(project_id: str, rule: ProceduralRule, **traits: object) -> list[Firing]:
    firings = Firing.objects.filter(COUNTED, rule=rule, project_id=project_id, **traits)
    recent = firings.filter(occurred_at__gte=clock.now() - STALE_AFTER).order_by("-occurred_at")
    return list(recent.select_related("generation")[:WINDOW])


def _ignored(project_id: str, rule: ProceduralRule) -> Finding | None:
    # One query for each verdict, as each can then stop after ten rows of an index.
    decided = _latest(project_id, rule, verdict="followed", injected=True)
    decided += _latest(project_id, rule, verdict="ignored", injected=True)
    decided.sort(key=lambda firing: (firing.occurred_at, firing.created_at), reverse=True)
    latest = decided[:WINDOW]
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
    since_version = edits_of(rule).values_list("version", flat=True)[0]
    latest = [firing for firing in _latest(project_id, rule) if firing.rule_version >= since_version]
    if len(latest) < OVERRIDDEN_TO_OPEN or not all(firing.overridden_by_id for firing in latest):
        return None
    [(winner_id, _)] = Counter(firing.overridden_by_id for firing in latest).most_common(1)
    # After an edit to the winner, only a new firing can show that it still wins.
    winner = ProceduralRule.objects.filter(status=Page.Status.ACTIVE, pk=winner_id or "").first()
    if winner is None or edits_of(winner).filter(created_at__gt=latest[0].occurred_at).exists():
        return None
    return Finding(
        rule.pk,
        f"“{rule}” gave way to “{winner}” in its last {len(latest)} firings, so the agent never saw it.",
        rule_ids=[rule.pk, winner.pk],
        trace_ids=[firing.generation.trace_id for firing in latest],
    )


def find_silent_rules(project_id: str) -> Iterator[Finding]:
    @cache
    def latest_turns(scope: Scope) -> list[Generation]:
        return list(_turns_in(project_id, scope).only("occurred_at", "trace_id")[:SILENT_TURNS])

    settled = _watched_rules(project_id).filter(
        project_id=project_id, updated_at__lte=clock.now() - SILENT_FOR
    )
    for rule in settled.exclude(Exists(RuleTally.objects.filter(rule_id=OuterRef("pk")))):
        if _is_meant_to_be_silent(rule.bare_spec):
            continue
        turns = latest_turns(rule.scope)
        had_its_chances = len(turns) == SILENT_TURNS and turns[-1].occurred_at >= rule.updated_at
        if had_its_chances:
            days = (clock.now() - rule.updated_at).days
            yield Finding(
                rule.pk,
                f"“{rule}” has never fired, {days} days after it was last saved.",
                rule_ids=[rule.pk],
                trace_ids=[turn.trace_id for turn in turns[:MAX_EXAMPLES]],
            )


def _is_meant_to_be_silent(rule: RuleSpec) -> bool:
    """A standing instruction never fires, and a ban only when it is broken."""
    if rule.trigger.never_fires:
        return True
    if rule.check:
        return rule.check.always_fails
    return rule.mode == "block"


def find_offered_checks(project_id: str) -> Iterator[Finding]:
    rules = _watched_rules(project_id).filter(project_id=project_id, trigger__type=Standing.type)
    tools = project_tools(project_id) if rules else []
    for rule in rules:
        if offer := offer_check(rule.bare_spec, tools):
            named = join_words(tools_named_by(offer.fields), "and")
            yield Finding(rule.pk, f"“{rule}” can be checked now that the project has {named}.", [rule.pk])


def find_gates_without_names(project_id: str) -> Iterator[Finding]:
    gates = _watched_rules(project_id).filter(project_id=project_id, mode__in=GATING_MODES)
    for rule in gates.filter(body__icontains="list"):
        if needed := [ask.question for ask in ask_for_names(rule.spec) if ask.is_needed]:
            yield Finding(rule.pk, f"“{rule}” is waiting for names. {needed[0]}", [rule.pk])


def find_rules_short_of_reviewers(project_id: str) -> Iterator[Finding]:
    rules = _watched_rules(project_id).filter(review__isnull=False)
    team = reviewers_in(project_id) if rules else []
    for rule in rules:
        if shortage := describe_shortage(Panel(Review.read(rule.review), team)):
            yield Finding(rule.pk, f"“{rule}” has too few reviewers. {shortage}", [rule.pk])


def _turns_in(project_id: str, scope: Scope) -> QuerySet[Generation]:
    turns = Generation.objects.filter(project_id=project_id, door__in=LIVE_DOORS)
    turns = turns.filter(occurred_at__gte=clock.now() - STALE_AFTER).exclude(status__in=Generation.OPEN)
    return in_scope(turns, scope).order_by("-occurred_at")


def find_failing_memory_rules(project_id: str) -> Iterator[Finding]:
    rules = MemoryRule.objects.filter(project_id=project_id, enabled=True)
    for rule in rules.select_related("store", "agent", "tool"):
        runs = rule.runs.filter(created_at__gte=rule.updated_at).exclude(status=MemoryRuleRun.Status.PENDING)
        outcomes = runs.order_by("-created_at").values_list("status", "generation__trace_id")
        latest = list(outcomes[:MEMORY_RUNS])
        failed = [trace_id for status, trace_id in latest if status == MemoryRuleRun.Status.FAILED]
        if len(failed) >= FAILURES_TO_OPEN:
            summary = f"The memory rule “{rule}” failed on {len(failed)} of its last {len(latest)} turns."
            yield Finding(rule.pk, summary, trace_ids=failed)
