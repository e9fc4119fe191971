"""Verdicts that no check can give: those left to the judge model, and people's."""

import zlib
from collections.abc import Sequence
from functools import partial

from django.db import transaction
from django.db.models import Q, QuerySet

from naturali.agents.selectors import judge_sample_rate
from naturali.core import sql
from naturali.core.access import access
from naturali.core.actor import Actor, Can
from naturali.core.errors import Conflict, Invalid
from naturali.core.models import NAME_LENGTH
from naturali.core.text import clean_text, shorten
from naturali.jobs.outbox import enqueue
from naturali.projects.audit import record_event
from naturali.telemetry import tracing
from naturali.turns.gaps import gap_named
from naturali.turns.masking import masker_of
from naturali.turns.models import ToolCall
from naturali.turns.turn import Turn
from wiki.engine.ruleset import RuleSet
from wiki.kinds.check import TurnCheck
from wiki.models import Firing
from wiki.selectors.firings import firings_under
from wiki.services.firings import VERDICT_FIELDS
from wiki.services.tallies import take_out
from wiki.spans import describe_verdict

Verdict, Decider = Firing.Verdict, Firing.Decider
NOTE_LENGTH = 1000


def record_verdicts(
    firings: QuerySet[Firing], verdict: str, evidence: str, *, decided_by: str = "", person: str = ""
) -> None:
    """The one way that a verdict changes once its turn is over. Call it in a transaction."""
    locked = firings.select_related("generation").select_for_update(of=["self"])
    for firing in locked.order_by("rule_id", "pk"):
        take_out(firing)
        firing.verdict, firing.decided_by, firing.corrected_by = verdict, decided_by, person
        firing.evidence = "" if firing.generation.erased_at else evidence  # it may quote the turn
        firing.save(update_fields=["verdict", "decided_by", "corrected_by", "evidence"])
        if not firing.generation.is_open:  # or its own span will have the verdict
            tracing.export(firing.generation.trace_context, partial(describe_verdict, firing))


def finish_firings(turn: Turn, in_force: Sequence[Firing], decided: Sequence[Firing]) -> None:
    """In the completing transaction: save what the checks `decided`. The rest is unchecked until judged."""
    carried = [firing for firing in in_force if firing.generation_id != turn.id and firing.verdict]
    left = [firing for firing in in_force if not firing.verdict]
    if turn.generation.is_live:
        left = [firing for firing in left if not firing.held]  # a person will decide those
    judgeable = [firing for firing in left if not firing.overridden_by_id]
    obstacle = _why_not_judged(turn) if judgeable else ""
    for firing in left:
        firing.verdict = Verdict.UNCHECKED
    for firing in judgeable:
        firing.evidence = obstacle
    sql.update_each([*decided, *left], VERDICT_FIELDS)
    _judge_again(turn, carried)
    if judgeable and not obstacle:
        enqueue("wiki.judge_firings", turn.id, [each.pk for each in judgeable], project_id=turn.project_id)


def reopen_firings(turn: Turn, rules: RuleSet) -> None:
    """Take back the verdicts that were given because the turn seemed to be over. A person's stands."""
    judged_at_the_end = [id for id, rule in rules.rules.items() if isinstance(rule.check, TurnCheck)]
    firings = Firing.objects.filter(generation_id=turn.id)
    firings.update(occurred_at=turn.generation.occurred_at)
    early = firings.filter(Q(call=None, rule_id__in=list(rules.rules)) | Q(rule_id__in=judged_at_the_end))
    early.exclude(decided_by=Decider.PERSON).update(verdict="", decided_by="", evidence="", met_in="")


def _judge_again(turn: Turn, carried: Sequence[Firing]) -> None:
    """The judge model reads each turn of an occasion until it can tell."""
    unchecked = [firing for firing in carried if firing.verdict == Verdict.UNCHECKED]
    if not unchecked:
        return
    is_unclear = Q(decided_by=Decider.JUDGE) | Q(decided_by="", evidence="", overridden_by=None)
    unclear = Firing.objects.filter(
        is_unclear, pk__in=[each.pk for each in unchecked], verdict=Verdict.UNCHECKED
    )
    if ids := list(unclear.values_list("pk", flat=True)):
        unclear.update(decided_by="", evidence="")
        enqueue("wiki.judge_firings", turn.id, ids, project_id=turn.project_id)


def _why_not_judged(turn: Turn) -> str:
    generation = turn.generation
    if gap := gap_named(generation.gap):
        return gap.reason
    if generation.door_traits.is_observed:
        return "The rule has no check, and observed turns are not sent to the judge model."
    if not generation.is_live:
        return "Imports and replays are not sent to the judge model."
    sample_rate = turn.found[judge_sample_rate(turn.project_id)]
    if sample_rate is None:
        return "The rule has no check, and the project has no default AI provider to judge it."
    # Ids are random, so this is a fair draw, and the same one however often it is made.
    if zlib.crc32(generation.id.encode()) / 2**32 >= sample_rate:
        return "This turn is not in the sample that the judge model reads."
    return ""


@transaction.atomic(savepoint=False)
def follow_decided_hold(attempt: ToolCall, *, actor: Actor, outcome: str) -> None:
    """A rule that only asks for approval has been followed once a person decides, whichever way."""
    waiting = Firing.objects.filter(generation_id=attempt.generation_id, call=attempt, held=True, verdict="")
    name = shorten(actor.name, NAME_LENGTH)
    evidence = f"The call waited for a person, and {name} {outcome} it."
    record_verdicts(waiting, Verdict.FOLLOWED, evidence, decided_by=Decider.PERSON, person=name)


@transaction.atomic(savepoint=False)
def close_undecided_hold(approval_id: str, why: str) -> None:
    """The request ended without a person's decision, so there is no verdict to wait for."""
    record_verdicts(firings_under(approval_id).filter(held=True, verdict=""), Verdict.UNCHECKED, why)


@transaction.atomic(savepoint=False)
def note_release(approval_id: str) -> None:
    """A held call that has been handed out to run was not prevented after all."""
    stopped = firings_under(approval_id).filter(prevented=True).select_for_update()
    for firing in stopped.order_by("rule_id", "pk"):
        take_out(firing)
        firing.prevented = False
        firing.save(update_fields=["prevented"])


@transaction.atomic
def correct_verdict(*, actor: Actor, firing_id: str, verdict: str, note: str = "") -> Firing:
    """A person's verdict stands: neither a check nor the judge model replaces it."""
    firing = access(Firing, actor, firing_id, Can.REVIEW)
    note = clean_text(note).strip()
    if verdict not in Verdict.values:
        raise Invalid(f"Choose one of these verdicts: {', '.join(Verdict.values)}.", field="verdict")
    if len(note) > NOTE_LENGTH:
        raise Invalid(f"The note has {len(note):,} characters; the limit is {NOTE_LENGTH:,}.", field="note")
    if firing.generation.is_open:
        raise Conflict("This turn is still running. Correct its verdicts when it has finished.")
    note = masker_of(firing.generation).mask(note)
    row, name = Firing.objects.filter(pk=firing.pk), shorten(actor.name, NAME_LENGTH)
    record_verdicts(row, verdict, note or _kept_evidence(firing), decided_by=Decider.PERSON, person=name)
    record_event(actor, "rule.verdict_corrected", firing.rule, before=firing.verdict, after=verdict)
    return row.get()


def _kept_evidence(firing: Firing) -> str:
    """A correction without a note keeps what the check or the judge found, and says whose finding it is."""
    if firing.decided_by in (Decider.CHECK, Decider.JUDGE):
        return f"The {firing.decided_by} had said “{firing.verdict}”: {firing.evidence}"
    if firing.decided_by == Decider.PERSON:
        return firing.evidence
    return ""
