"""Rules on the agent's texts within a turn: which are in force, and the one firing that each gets."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from naturali.core import sql
from naturali.turns.facts import Said
from naturali.turns.models import REPLY_STOPPED
from naturali.turns.turn import Turn
from wiki.engine.conflicts import rank
from wiki.engine.following.verdicts import replaces
from wiki.engine.gate import watches
from wiki.engine.replies import ReplyFiring, judge_text, judge_texts, listens_to_every_turn
from wiki.engine.ruleset import RuleSet
from wiki.engine.spec import RuleSpec
from wiki.kinds.check import Outcome
from wiki.kinds.trigger import TurnTrigger
from wiki.models import Firing
from wiki.runtime.firings import new_firing
from wiki.selectors.firings import firings_in_force
from wiki.services.firings import attach, read_context, save_verdict

_NOT_MADE = Outcome(None, "The call was not made, so the rule asked nothing of the reply.")
_GAVE_UP = "No reply passed, so the user got a neutral text."
_NOT_CHECKED = "It was sent without having passed the rule."
_WOULD_STOP = "It would have been stopped."
_SENT_ANYWAY = "Such a reply was stopped, but one was sent all the same."


@dataclass(frozen=True, slots=True)
class Judged:
    found: ReplyFiring
    firing: Firing | None  # None until the rule has one


def may_stop_replies(turn: Turn, rules: RuleSet) -> bool:
    blocking = {id: rule for id, rule in _rules_in_scope(turn, rules).items() if rule.stops_replies}
    if any(_may_yet_fire(rule, turn) for rule in blocking.values()):
        return True
    return bool(_in_force(blocking, _firings_of(blocking, turn)))


def judge_reply(turn: Turn, rules: RuleSet, said: Said) -> list[Judged]:
    """Highest priority first. Writes nothing."""
    in_scope, facts = _rules_in_scope(turn, rules), turn.facts
    in_force = _in_force(in_scope, _firings_of(in_scope, turn))
    judged = [Judged(found, firing) for rule, firing in in_force if (found := judge_text(rule, said, facts))]
    return sorted(judged, key=lambda each: -rank(each.found.rule))


def record_reply(turn: Turn, judged: Sequence[Judged]) -> list[str]:
    """Returns the ids of the firings. A verdict on a text that was let through stands until the turn ends."""
    was_stopped = any(each.found.stops for each in judged)
    ids = []
    for each in judged:
        found, firing = each.found, each.firing or _fire(turn, each.found)
        if found.outcome and not firing.prevented and not _stands(firing, found, turn):
            failed = found.passed is False and found.rule.mode != "observe"
            save_verdict(turn, firing, found.outcome, prevented=was_stopped and failed)
        ids.append(firing.id)
    return ids


def judge_delivered(turn: Turn, rules: RuleSet) -> None:
    """When the turn completes: what the user got, whether or not it was checked first."""
    in_scope = _rules_in_scope(turn, rules)
    if not in_scope:
        return
    firings, texts, facts = _firings_of(in_scope, turn), turn.delivered_texts, turn.facts
    gave_up = turn.generation.finish_reason == REPLY_STOPPED
    if gave_up:
        texts = [said for said in texts if not said.is_final]  # the last words were not the agent's
    for rule, firing in _in_force(in_scope, firings):
        found = judge_texts(rule, texts, facts)
        if firing and firing.prevented:
            _close_prevented(turn, firing, found, gave_up and _GAVE_UP not in firing.evidence)
        elif found and not (firing and _stands(firing, found, turn)):
            _close(turn, firing or _fire(turn, found), found)
    for firing in firings:
        if not firing.verdict and _follows_no_call(in_scope[firing.rule_id], firing):
            save_verdict(turn, firing, _NOT_MADE, prevented=False)


def _rules_in_scope(turn: Turn, rules: RuleSet) -> dict[str, RuleSpec]:
    if turn.generation.source == "memory_rule":
        return {}  # no user reads what its handler answers
    return {rule.id: rule for scope in rules.scopes_for(turn.facts) for rule in scope.reading_texts}


def _firings_of(rules: Mapping[str, RuleSpec], turn: Turn) -> list[Firing]:
    if not rules:
        return []  # which spares most turns the query
    turn.insert_kept(Firing)
    return [firing for firing in firings_in_force(turn) if firing.rule_id in rules]


def _in_force(
    rules: Mapping[str, RuleSpec], firings: Iterable[Firing]
) -> list[tuple[RuleSpec, Firing | None]]:
    """Each rule once, with its first firing. One that fired for another that overrides it still forbids."""
    first: dict[str, Firing] = {}
    for firing in firings:
        rule = rules[firing.rule_id]
        gave_way = rule.demands_of_replies and firing.overridden_by_id
        if not gave_way and not _follows_no_call(rule, firing):
            first.setdefault(rule.id, firing)
    return [(rule, first.get(id)) for id, rule in rules.items() if id in first or listens_to_every_turn(rule)]


def _follows_no_call(rule: RuleSpec, firing: Firing) -> bool:
    """What must be said after a call would be untrue after one that was held or blocked."""
    return rule.demands_of_replies and firing.call is not None and not firing.call.made


def _may_yet_fire(rule: RuleSpec, turn: Turn) -> bool:
    """Before the next text is judged. A caller with its own model asks only once, when the turn begins."""
    if listens_to_every_turn(rule):
        return True
    if turn.generation.door_traits.drives_model:
        is_on_offer = any(watches(rule, name) for name in turn.transcript.tool_names)
        return is_on_offer and not rule.demands_of_replies
    return rule.trigger.on_calls or (isinstance(rule.trigger, TurnTrigger) and rule.trigger.hears_events)


def _fire(turn: Turn, found: ReplyFiring) -> Firing:
    given, overridden = read_context(turn)
    firing = new_firing(found.rule, found.matched)
    firing.injected = found.rule.id in given
    firing.overridden_by_id = overridden.get(found.rule.id)
    sql.insert(attach(firing, turn))
    return firing


def _close(turn: Turn, firing: Firing, delivered: ReplyFiring) -> None:
    """Without a check, it stays open for the judge model."""
    if (outcome := delivered.outcome) is None:
        return
    if delivered.stops:
        why = _NOT_CHECKED if turn.generation.is_live else _WOULD_STOP
        outcome = replace(outcome, evidence=f"{outcome.evidence} {why}")
    save_verdict(turn, firing, outcome, prevented=False)


def _close_prevented(turn: Turn, firing: Firing, delivered: ReplyFiring | None, gave_up: bool) -> None:
    """As with a call, the verdict is on the attempt: a better one afterwards does not undo it."""
    if delivered and delivered.outcome and delivered.passed is False:
        save_verdict(
            turn, firing, Outcome(False, f"{delivered.outcome.evidence} {_SENT_ANYWAY}"), prevented=False
        )
    elif gave_up:
        save_verdict(turn, firing, Outcome(False, f"{firing.evidence} {_GAVE_UP}"), prevented=True)


def _stands(firing: Firing, found: ReplyFiring, turn: Turn) -> bool:
    """Whether the verdict from an earlier turn of the occasion outweighs this text."""
    is_earlier = firing.generation_id != turn.id
    return (
        is_earlier and found.outcome is not None and not replaces(found.rule, firing.verdict, found.outcome)
    )
