"""What a turn records of its rules: firings, their verdicts, and the step in its trace."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from naturali.core import sql
from naturali.turns.history import held_in
from naturali.turns.models import Decision, ToolCall
from naturali.turns.turn import Turn
from wiki.engine.following.verdicts import is_met, judge_turn, replaces
from wiki.engine.gate import HOLD, CallFiring
from wiki.engine.prompt import RULEBOOK, Prompt
from wiki.engine.replies import reads_each_text
from wiki.engine.ruleset import RuleSet
from wiki.engine.spec import RuleSpec, read_stored_rule
from wiki.kinds.check import FinishedTurn, Outcome, TurnCheck, all_said
from wiki.models import Firing, NamedList, Revision
from wiki.runtime.firings import describe_near_misses, new_firing
from wiki.selectors.firings import RULES_STEP, firings_under
from wiki.services.tallies import take_out

MAX_DROPPED_NAMED = 50
VERDICT_FIELDS = ("verdict", "decided_by", "evidence", "prevented")


def fire_on_call(turn: Turn, attempt: ToolCall, judged: Sequence[CallFiring]) -> list[Firing]:
    given, overridden = read_context(turn)
    stopped = attempt.decision in (Decision.BLOCK, Decision.HOLD)
    fired_before = set()
    if attempt.approval_id:
        fired_before = set(firings_under(attempt.approval_id).values_list("rule_id", flat=True))
    firings = []
    for found in judged:
        firing = new_firing(found.rule, found.matched)
        firing.injected = found.rule.id in given or (stopped and found.rule.gates)  # a refusal quotes it
        attach(firing, turn)
        firing.call = attempt
        firing.call_key = str(attempt.pk)
        firing.tool_call_id = attempt.call_id
        firing.approval_id = attempt.approval_id
        firing.is_repeat = found.rule.id in fired_before
        firing.overridden_by_id = overridden.get(found.rule.id)
        firing.held = found.effect == HOLD and attempt.decision == Decision.HOLD
        if found.outcome:
            decide(firing, _masked(turn, found.outcome))
            firing.prevented = stopped and found.outcome.passed is False and found.rule.mode != "observe"
        elif found.effect == HOLD:
            _decide_plain_hold(firing, attempt)
        firings.append(firing)
    return firings


def judge_finished_turn(turn: Turn, rules: RuleSet, firings: Sequence[Firing]) -> list[Firing]:
    """Apply the checks that wait for the turn's end, each as it stood when its rule fired.

    Returns the firings with a new verdict, which `finish_firings` saves.
    """
    due = [(firing, rule) for firing in firings if (rule := _rule_to_check(firing, turn, rules))]
    if not due:
        return []
    finished = FinishedTurn(
        turn.facts, all_said(turn.delivered_texts), turn.made_calls, held_in(turn.attempts)
    )
    decided = []
    for firing, rule in due:
        if is_met(rule, finished):
            Firing.objects.filter(pk=firing.pk).update(met_in=turn.id)
        if firing.verdict and reads_each_text(rule):
            continue  # judged text by text already
        outcome = judge_turn(rule, finished, turn.masker.reveal(turn.generation.output_text))
        if outcome and replaces(rule, firing.verdict, outcome) and _decide_anew(turn, firing, outcome, False):
            decided.append(firing)
    return decided


def save_verdict(turn: Turn, firing: Firing, outcome: Outcome, *, prevented: bool) -> None:
    """In the turn's transaction."""
    if _decide_anew(turn, firing, outcome, prevented):
        sql.update(firing, VERDICT_FIELDS)


def _decide_anew(turn: Turn, firing: Firing, outcome: Outcome, prevented: bool) -> bool:
    """False if a person's verdict stands. A firing of an earlier turn may have changed since it was read."""
    if firing.verdict:
        firing.refresh_from_db(
            fields=["tallied", "decided_by"], from_queryset=Firing.objects.select_for_update()
        )
    if firing.decided_by == Firing.Decider.PERSON:
        return False
    take_out(firing)
    decide(firing, _masked(turn, outcome))
    firing.prevented = prevented
    return True


def _masked(turn: Turn, outcome: Outcome) -> Outcome:
    return replace(outcome, evidence=turn.masker.mask_quoting(outcome.evidence))


def describe_step(firings: Sequence[Firing], prompt: Prompt, rules: Mapping[str, RuleSpec]) -> dict[str, Any]:
    """Ids and figures only, and nothing that the user said."""
    return {
        "firings": [firing.id for firing in firings],
        "in_context": [
            {"rule_id": id, "version": rules[id].version, "why": why}
            for id, why in prompt.given.items()
            if why != RULEBOOK
        ],
        # Only a count, as they are the same on every turn.
        "rulebook": sum(why == RULEBOOK for why in prompt.given.values()),
        "overridden": {id: winner.id for id, winner in prompt.overridden.items()},
        "near_misses": describe_near_misses(prompt),
        "dropped": [rule.id for rule in prompt.dropped[:MAX_DROPPED_NAMED]],
        "dropped_count": len(prompt.dropped),
    }


def attach(firing: Firing, turn: Turn) -> Firing:
    generation = turn.generation
    firing.project_id, firing.generation_id = turn.project_id, turn.id
    firing.live, firing.occurred_at = generation.is_live, generation.occurred_at
    firing.matched = turn.masker.mask_quoting(firing.matched)
    if generation.door_traits.is_past:
        firing.injected = False  # its agent was given nothing by us
    return firing


def read_context(turn: Turn) -> tuple[set[str], dict[str, str]]:
    """The rules in this turn's prompt, and those left out for another, as its first step recorded them."""
    step = turn.step_from_begin(RULES_STEP)
    given = {entry["rule_id"] for entry in step.get("in_context", ())}
    return given, step.get("overridden", {})


def decide(firing: Firing, outcome: Outcome, by: str = Firing.Decider.CHECK) -> None:
    firing.verdict, firing.evidence = outcome.verdict, outcome.evidence
    firing.decided_by = "" if outcome.passed is None else by


def _decide_plain_hold(firing: Firing, attempt: ToolCall) -> None:
    """A call that waits stays open until a person decides it."""
    if not firing.live:
        decide(firing, Outcome(None, "The call would wait for a person."))
    elif attempt.decision == Decision.UNGATED:
        decide(firing, Outcome(False, "The call was made without asking, so nobody approved it."))
    elif attempt.approval_id and attempt.decision in (Decision.ALLOW, Decision.HANDLED):
        decide(firing, Outcome(True, "A person had approved this call."), Firing.Decider.PERSON)


def _rule_to_check(firing: Firing, turn: Turn, rules: RuleSet) -> RuleSpec | None:
    is_settled = firing.verdict and firing.generation_id == turn.id and firing.since_turn is None
    if firing.overridden_by_id or is_settled:
        return None
    rule = rules.rules.get(firing.rule_id)
    if not rule or rule.version != firing.rule_version:
        revision = Revision.objects.filter(page_id=firing.rule_id, version=firing.rule_version).first()
        rule = (
            NamedList.objects.fill(revision.project_id, read_stored_rule(revision.rule)) if revision else None
        )
    return rule if rule and isinstance(rule.check, TurnCheck) else None
